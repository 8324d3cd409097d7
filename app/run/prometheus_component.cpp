#include "app/prometheus_flags.h"
#include "app/run/component.h"

namespace headroom::app {
namespace {

// The one connection to Prometheus that the other components share.
class PrometheusComponent final : public Component {
 public:
  explicit PrometheusComponent(const RunOptions& run) : run_(run) {}

  void add_flags(Flags& flags) override { add_prometheus_flags(flags, flags_); }

  Result<> prepare(Services& services) override {
    if (flags_.address.empty()) return {};
    const Result<metrics::PrometheusConfig> config = prometheus_config(flags_, run_.cluster);
    if (!config) return fail(config.error());
    services.prometheus = &client_.emplace(services.loop, *config);
    return {};
  }

  std::vector<Permission> permissions() const override { return {}; }

  void start(Services& /*services*/) override {}

 private:
  const RunOptions& run_;
  PrometheusFlags flags_;
  std::optional<metrics::Prometheus> client_;
};

}  // namespace

std::unique_ptr<Component> prometheus_component(const RunOptions& options) {
  return std::make_unique<PrometheusComponent>(options);
}

}  // namespace headroom::app
