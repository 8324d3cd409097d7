#pragma once

#include "base/async/ticker.h"
#include "kube/client/reflector.h"

namespace headroom::kube {

// Keeps the caBundle current wherever an object of one of those kinds sends the API server to our Service.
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
