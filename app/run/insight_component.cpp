#include "app/run/component.h"
#include "insight/api.h"

namespace headroom::app {
namespace {

// The first of the parts that --components=insight stands for, which the others build on.
class InsightComponent final : public Component {
 public:
  void add_flags(Flags& /*flags*/) override {}

  Result<> prepare(Services& services) override {
    services.caches.follow_autoscalers();
    services.caches.follow_placement();
    services.insight_api = &api_;
    return {};
  }

  std::vector<Permission> permissions() const override { return {}; }

  void start(Services& /*services*/) override {}

 private:
  insight::Api api_;
};

}  // namespace

std::unique_ptr<Component> insight_component(const RunOptions& /*options*/) {
  return std::make_unique<InsightComponent>();
}

}  // namespace headroom::app
