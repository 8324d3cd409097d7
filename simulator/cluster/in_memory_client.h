#pragma once

#include <optional>
#include <string_view>

#include "colocation/actions.h"
#include "hpa/actions.h"
#include "scheduler/actions.h"
#include "simulator/cluster/in_memory_cluster.h"
#include "vpa/actions.h"

namespace headroom::simulator {

// One call, as whatever carries it sees it.
struct Request {
  std::string_view name;  // Of the call, such as "bind". Those that only read begin with "get_".
  kube::ObjectKey object;
  std::string node;  // To bind to, nominate or provision on. Or the volume to prebind.
  int32_t replicas = 0;
  Shared<kube::PodShape> size;
  kube::Reference target;  // Of a scale.
};

// Carries a request to the cluster. It may call `serve`, which carries the request out, and then calls
// `answer`, with an error if the caller is to get that in place of the outcome. Each may come at any time.
using Answer = std::function<void(const std::optional<Error>&)>;
using Transport = std::function<void(const Request&, const Task& serve, const Answer& answer)>;

// Every controller's Actions on an InMemoryCluster, with the API server's preconditions.
class InMemoryClient final : public hpa::Actions, public vpa::Actions, public scheduler::Actions {
 public:
  // With no transport, each call is answered at once.
  explicit InMemoryClient(InMemoryCluster& cluster, Transport transport = nullptr)
      : cluster_(cluster), transport_(std::move(transport)) {}

  // Off, the statuses of autoscalers and pods, the journals and the histories are accepted and dropped.
  bool keeps_records = true;

  template <class T, class Serve>
  void call(const Request& request, const Callback<T>& done, Serve serve) {
    if (!transport_) return done(serve());
    const auto outcome = std::make_shared<Result<T>>();
    transport_(
        request, [outcome, carry_out = std::move(serve)] { *outcome = carry_out(); },
        [outcome, done](const std::optional<Error>& error) { done(error ? fail(*error) : *outcome); });
  }

  colocation::Actions& for_colocation() { return lending_; }
  history::Storage<history::Blob> secret_storage();

  void get_scale(const std::string& ns, const kube::Reference& target, Callback<kube::Scale> done) override;
  void set_scale(const kube::Reference& target, const kube::Scale& seen, int32_t replicas,
                 Callback<> done) override;
  void set_status(const kube::Autoscaler& autoscaler, const std::string& version,
                  const kube::AutoscalerStatus& status, Callback<std::string> done) override;
  void set_journal(const kube::Autoscaler& autoscaler, const std::string& version, const std::string& journal,
                   Callback<std::string> done) override;
  void save_history(const kube::LoadHistory& history, const kube::Reference& workload,
                    const std::string& workload_uid, Callback<std::string> done) override;

  void set_status(const kube::ObjectKey& vpa, const std::string& version, const kube::VerticalStatus& status,
                  Callback<std::string> done) override;
  void set_annotations(const kube::ObjectKey& vpa, const std::string& version,
                       const kube::Rationale& rationale, const std::string& safeguards,
                       Callback<std::string> done) override;
  void resize(const kube::Pod& pod, const kube::PodShape& size, Callback<> done) override;
  void evict(const kube::Pod& pod, Callback<> done) override;
  void get_history(const kube::ObjectKey& vpa, Callback<std::optional<kube::UsageHistory>> done) override;
  void get_checkpoint(const kube::ObjectKey& vpa, const std::string& container,
                      Callback<std::optional<vpa::UsageStats>> done) override;
  void get_lease_renewal(const kube::ObjectKey& lease, Callback<std::optional<Time>> done) override;
  void save_history(const kube::UsageHistory& history, const std::vector<Owner>& owners,
                    Callback<std::string> done) override;

  void bind(const kube::Pod& pod, const std::string& node, Callback<> done) override;
  void set_unschedulable(const kube::Pod& pod, const kube::Condition& condition,
                         const std::string& nominated_node, Callback<> done) override;
  void preempt(const kube::Pod& victim, const kube::Condition& condition, Callback<> done) override;
  void prebind(const kube::Volume& volume, const kube::VolumeClaim& claim, Callback<> done) override;
  void provision(const kube::VolumeClaim& claim, const std::string& node, Callback<> done) override;

 private:
  // Apart, since its evict() is not the VPA's.
  struct Lending final : colocation::Actions {
    explicit Lending(InMemoryClient& whole) : client(whole) {}
    void publish(const kube::Node& node, std::optional<Resources> lent, Callback<> done) override;
    void evict(const kube::Pod& pod, Callback<> done) override;

    InMemoryClient& client;
  };

  template <class T, class Change>
  void patch(const Request& request, kube::Store<T>& store, const std::string& version,
             const Callback<std::string>& done, Change change);

  // A call's precondition: the pod has the UID of the one that was seen, or its resource version too.
  enum class Same : uint8_t { Pod, Version };
  void on_pod(const Request& request, const kube::Pod& seen, Same same, const Callback<>& done,
              const std::function<Result<>(const kube::Pod&)>& act);
  Result<> evict_within_budgets(const kube::Pod& pod);

  InMemoryCluster& cluster_;
  Transport transport_;
  Lending lending_{*this};
};

}  // namespace headroom::simulator
