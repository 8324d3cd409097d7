#pragma once

// colocation/api/ is colocation's side of the API server: its writes, its heartbeat Lease, and the cleanup
// after it is turned off.

#include "base/async/lifetime.h"
#include "colocation/actions.h"
#include "kube/client/client.h"

namespace headroom::colocation {

class ApiActions final : public ObjectActions {
 public:
  explicit ApiActions(kube::Client& client) : client_(client) {}

  void publish(const kube::Node& node, std::optional<Resources> lent, Callback<> done) override;
  void evict(const kube::Pod& pod, Callback<> done) override;
  void fall_back(const Fallback& fallback, Callback<> done) override;
  void create_class(const kube::PriorityClass& priority_class, Callback<> done) override;
  void create_placeholder(const Placeholder& placeholder, const Config& config,
                          const kube::ObjectMeta& config_map, Callback<> done) override;
  void copy_config(const ConfigObject& config_map, Callback<> done) override;
  void remove(const kube::ApiResource& kind, const kube::ObjectMeta& object, Callback<> done) override;

  // Creates the Lease, or changes it.
  void renew_heartbeat(const kube::ObjectKey& lease, Duration duration, Callback<> done);

  // The ClusterRole of that name, and its binding.
  void remove_role(const std::string& name, Callback<> done);

 private:
  void send(kube::ApiRequest request, const nlohmann::json& body, Callback<> done);

  kube::Client& client_;
  Lifetime lifetime_;
};

}  // namespace headroom::colocation
