#include "operations/pause/other_controllers.h"

#include <algorithm>

#include "base/text/text.h"

namespace headroom::operations {
namespace {

struct Steps {
  std::vector<std::string> hold;
  std::vector<std::string> undo;

  std::string text() const {
    return fmt::format("This holds it:\n    {}\n  and this undoes that:\n    {}\n", join(hold, "\n    "),
                       join(undo, "\n    "));
  }
};

std::string patch(const std::string& object, const std::string& where, const std::string& spec) {
  return fmt::format("kubectl patch {}{} --type=merge -p {}", object, where,
                     shell_word("{\"spec\":" + spec + "}"));
}

Steps for_keda(const kube::Autoscaler& hpa, std::optional<int32_t> pin, const std::string& where) {
  const std::string annotate =
      fmt::format("kubectl annotate scaledobject/{}{} autoscaling.keda.sh/paused{}",
                  shell_word(hpa.meta.controller->name), where, pin ? "-replicas" : "");
  return {{fmt::format("{}={} --overwrite", annotate, pin ? std::to_string(*pin) : "true")},
          {annotate + "-"}};
}

// A range cannot be zero. The stock controller leaves a workload at zero alone, if its minimum is above that.
Steps for_stock(const kube::Autoscaler& hpa, int32_t count, const std::string& where) {
  const kube::AutoscalerSpec& spec = hpa.spec;
  const auto range = [&](int32_t least, int32_t most) {
    return patch("hpa/" + hpa.meta.key.name, where,
                 fmt::format(R"({{"minReplicas":{},"maxReplicas":{}}})", least, most));
  };
  const auto scale = [&](int32_t replicas) {
    return fmt::format("kubectl scale {}{} --replicas={}",
                       shell_word(lowercase(spec.target.kind) + "/" + spec.target.name), where, replicas);
  };
  Steps steps;
  if (count > 0 || spec.min_replicas == 0) {
    const int32_t held = std::max(count, 1);
    steps = {{range(held, held)}, {range(spec.min_replicas, spec.max_replicas)}};
  }
  if (count == 0 || hpa.status.current_replicas == 0) steps.hold.push_back(scale(count));
  if (count == 0) steps.undo.push_back(scale(std::max({hpa.status.current_replicas, spec.min_replicas, 1})));
  return steps;
}

}  // namespace

std::string steps_for_another(const kube::Autoscaler& hpa, std::optional<int32_t> pin,
                              const std::string& where) {
  const std::string& name = hpa.meta.key.name;
  if (belongs_to_keda(hpa))
    return fmt::format("hpa/{} belongs to KEDA, so Headroom cannot pause it. {}", name,
                       for_keda(hpa, pin, where).text());
  const std::string head = fmt::format("hpa/{} is scaled by {}, so Headroom cannot pause it. ", name,
                                       one_line(hpa.foreign_write.value_or(kube::ForeignWrite()).manager));
  const int32_t present = std::max(hpa.status.current_replicas, hpa.status.desired_replicas);
  // A status that has never been filled in says zero too.
  if (!pin && present == 0) return head + "Give --replicas=N to get the patch that holds it.\n";
  return head + for_stock(hpa, pin.value_or(present), where).text() +
         "  A GitOps sync undoes it too, so suspend that first, or make the change in Git.\n";
}

std::string steps_for_stock_vpa(const kube::VerticalAutoscaler& vpa, const std::string& where) {
  const auto set_mode = [&](kube::UpdateMode mode) {
    return patch("verticalpodautoscaler/" + vpa.meta.key.name, where,
                 fmt::format(R"({{"updatePolicy":{{"updateMode":"{}"}}}})", kube::kUpdateModes[mode]));
  };
  return "  The stock VPA's updater, if it runs here, takes no notice of that. " +
         Steps{{set_mode(kube::UpdateMode::Initial)}, {set_mode(vpa.spec.mode)}}.text();
}

}  // namespace headroom::operations
