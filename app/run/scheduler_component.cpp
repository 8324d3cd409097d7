#include "app/run/component.h"
#include "base/log.h"
#include "kube/client/event_writer.h"
#include "kube/objects/storage.h"
#include "scheduler/api_actions.h"
#include "scheduler/scheduler.h"

namespace headroom::app {
namespace {

// A dry run leaves it out, since placing pods is all that it does.
class SchedulerComponent final : public Component {
 public:
  SchedulerComponent(const Runtime& runtime, Controllers& controllers)
      : Component(runtime), controllers_(controllers) {}

  Result<> prepare() override {
    Result<scheduler::Config> config =
        run_.scheduler_config.empty() ? scheduler::default_config(run_.scheduler_name)
                                      : scheduler::read_config(run_.scheduler_config, run_.scheduler_name);
    if (!config) return fail(config.error());
    config_ = std::move(*config);
    for (const std::string& note : config_.notes) log::info(note, {{"file", run_.scheduler_config}});
    runtime_.caches.follow(kube::kPods);
    if (run_.dry_run) return {};
    runtime_.caches.follow_placement();
    runtime_.caches.follow(kube::kDisruptionBudgets);
    return {};
  }

  std::vector<inputs::Permission> permissions() const override {
    if (run_.dry_run) return {};
    return {{"create", kube::kPods, "binding"}, {"patch", kube::kPods, "status"}, {"delete", kube::kPods},
            {"patch", kube::kVolumes},          {"patch", kube::kVolumeClaims},   {"create", kube::kEvents}};
  }

  void start() override {
    if (run_.dry_run) return;
    actions_.emplace(runtime_.client);
    events_.emplace(runtime_.loop, runtime_.client, config_.profiles.front().name);
    controllers_.start_scheduler(*actions_, *events_, config_);
  }

 private:
  Controllers& controllers_;
  scheduler::Config config_;
  std::optional<scheduler::ApiActions> actions_;
  std::optional<kube::EventWriter> events_;
};

}  // namespace

std::unique_ptr<Component> scheduler_component(const Runtime& runtime, Controllers& controllers) {
  return std::make_unique<SchedulerComponent>(runtime, controllers);
}

}  // namespace headroom::app
