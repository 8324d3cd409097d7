#include "app/run/component.h"
#include "kube/client/event_writer.h"
#include "scheduler/api_actions.h"
#include "scheduler/scheduler.h"

namespace headroom::app {
namespace {

// A dry run leaves it out, since placing pods is all that it does.
class SchedulerComponent final : public Component {
 public:
  explicit SchedulerComponent(const RunOptions& run) : run_(run) {}

  void add_flags(Flags& flags) override {
    flags.group("Scheduling");
    flags.name("--scheduler-name", name_, "Place the pods that have this schedulerName");
  }

  Result<> prepare(Services& services) override {
    services.caches.follow_pods();
    if (!run_.dry_run) services.caches.follow_nodes();
    return {};
  }

  std::vector<Permission> permissions() const override {
    if (run_.dry_run) return {};
    return {{"create", kube::kPods, "binding"}, {"patch", kube::kPods, "status"}, {"create", kube::kEvents}};
  }

  void start(Services& services) override {
    if (run_.dry_run) return;
    actions_.emplace(services.client);
    events_.emplace(services.loop, services.client, name_);
    // Half of a list would show free room that is taken.
    const auto may_place = [&services] { return services.leading() && services.caches.synced(); };
    scheduler_.emplace(scheduler::World{services.loop, services.caches.cluster(), *actions_, *events_,
                                        services.telemetry, may_place},
                       name_);
  }

  void on_leading() override { on_synced(); }

  void on_synced() override {
    if (scheduler_) scheduler_->run_soon();
  }

 private:
  const RunOptions& run_;
  std::string name_ = "headroom";
  std::optional<scheduler::ApiActions> actions_;
  std::optional<kube::EventWriter> events_;
  std::optional<scheduler::Scheduler> scheduler_;
};

}  // namespace

std::unique_ptr<Component> scheduler_component(const RunOptions& options) {
  return std::make_unique<SchedulerComponent>(options);
}

}  // namespace headroom::app
