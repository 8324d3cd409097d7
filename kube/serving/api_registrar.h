#pragma once

#include "base/async/ticker.h"
#include "kube/client/reflector.h"
#include "kube/objects/pod.h"

// Keeps the objects that send the API server to our Service: APIServices, and every caBundle.
namespace headroom::kube {

// An API group that Headroom can serve behind the API server.
struct ServedApi {
  std::string name;  // As --register-apis has it.
  std::string group;
  std::vector<std::string> versions;  // The preferred one first.

  std::string api_service(const std::string& version) const { return version + "." + group; }

  // The ClusterRole that allows its APIServices, and owns them. They are garbage collected when it goes.
  std::string owner() const { return "headroom-api-" + name; }

  // On each pod that was started to serve it.
  std::string pod_label() const { return "headroom.dev/serves-" + name; }
};

// From a list of resource, custom, external and insight.
Result<std::vector<ServedApi>> parse_served_apis(const std::string& names);

// The APIService, without an owner or a caBundle.
nlohmann::json encode_api_service(const ServedApi& api, const std::string& version, const ObjectKey& service,
                                  int port);

// Registers each API once every pod behind the Service answers it, since an APIService that gets no answer
// stops the deletion of every namespace. It leaves alone one that leads to another program, or that a Helm
// release holds.
class ApiRegistrar {
 public:
  // The client must not be one whose writes wait for the Lease.
  ApiRegistrar(Loop& loop, Client& client, Telemetry& telemetry, const Store<Pod>& pods, ObjectKey service,
               int port, std::vector<ServedApi> apis);

 private:
  struct Registration {
    ObjectMeta meta;
    ObjectKey service;
    int port = 0;
    bool has_owner = false;
    bool is_helms = false;  // With an owner, it would be garbage collected after a rollback.
  };

  bool replicas_answer(const ServedApi& api) const;
  void register_missing();
  void write(const ServedApi& api, const std::string& version, bool is_ours);
  void report(const std::string& name, const std::string& obstacle);

  Loop& loop_;
  Client& client_;
  const Store<Pod>& pods_;
  ObjectKey service_;
  int port_;
  std::vector<ServedApi> apis_;
  std::map<std::string, Duration> retry_at_;  // These two by the APIService's name.
  std::map<std::string, std::string> obstacles_;
  Store<Registration> registrations_;
  Reflector reflector_;
  Ticker ticker_;
};

// Keeps the caBundle current wherever an object of that kind sends the API server to our Service.
// It leaves all others alone.
class CaBundleInjector {
 public:
  CaBundleInjector(Loop& loop, Client& client, Telemetry& telemetry, const ApiResource& kind,
                   ObjectKey service);

  // Nothing is written until this is called.
  void publish(const std::string& bundle);

  bool has_callers() const;

 private:
  struct Caller {
    ObjectMeta meta;
    std::map<std::string, std::string> bundles;  // In base64, by JSON pointer.
  };

  static Caller decode_caller(JsonView object, const ObjectKey& service);
  void update(const Caller& caller);
  void update_all();

  Client& client_;
  ApiResource kind_;
  ObjectKey service_;
  std::string encoded_bundle_;
  std::set<ObjectKey> failed_;
  Store<Caller> callers_;
  Reflector reflector_;
  Ticker retries_;
};

}  // namespace headroom::kube
