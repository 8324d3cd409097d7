#include "app/recommend/write/matching.h"

#include <algorithm>

#include "base/json_writer.h"
#include "base/text.h"

namespace headroom::app::recommend {
namespace {

template <class Decode>
auto decoded(const Json& json, Decode decode) {
  return decode_json(to_text(json), decode);
}

std::string names_of(const std::vector<Manifest>& manifests, const std::vector<size_t>& some) {
  std::vector<std::string> names;
  names.reserve(some.size());
  for (const size_t each : some) names.push_back(manifests[each].name());
  return join(names, " and ");
}

// Objects with no namespace share one only if they are applied together.
bool are_neighbours(const Manifest& a, const Manifest& b) {
  const auto applied_by = [](const Manifest& each) {
    const std::string& file = each.origin.address.file;
    return each.stages.empty() ? file.substr(0, file.rfind('/'))
                               : each.stages.back().kustomization.address.file;
  };
  return a.key().ns == b.key().ns && (!a.key().ns.empty() || applied_by(a) == applied_by(b));
}

// Kustomize renames a target along with its workload.
bool scales(const Manifest& autoscaler, const Manifest& workload) {
  const std::string name = text_at(*autoscaler.object, "/spec/scaleTargetRef/name");
  return text_at(*autoscaler.object, "/spec/scaleTargetRef/kind") == workload.key().kind &&
         (name == workload.key().name ||
          std::ranges::count(workload.former_keys, name, &WorkloadKey::name) > 0);
}

kube::Autoscaler decode_any_version(JsonView json) {
  kube::Autoscaler autoscaler = kube::decode_autoscaler(json, kube::AutoscalerKind::Hpa);
  const JsonView first_version = json["spec"]["targetCPUUtilizationPercentage"];
  if (first_version && !autoscaler.spec.metrics.empty())
    autoscaler.spec.metrics.front().target.utilization = first_version.int32();
  return autoscaler;
}

Result<> add_neighbour(const Manifest& other, const Manifest& workload, vpa::WorkloadFacts& facts) {
  const WorkloadKey key = other.key();
  if (key.kind == kube::kLimitRanges.kind) {
    return decoded(*other.object, kube::decode_limit_range).map([&](kube::LimitRange range) {
      std::erase_if(facts.limit_ranges, [&](const auto& known) { return known->meta.key.name == key.name; });
      facts.limit_ranges.push_back(std::make_shared<kube::LimitRange>(std::move(range)));
    });
  }
  if (facts.autoscaler || !scales(other, workload)) return {};
  return decoded(*other.object, decode_any_version).map([&](kube::Autoscaler autoscaler) {
    facts.autoscaler = std::make_shared<kube::Autoscaler>(std::move(autoscaler));
  });
}

}  // namespace

Result<size_t> find_manifest(const std::vector<Manifest>& manifests, const WorkloadKey& key,
                             const std::set<WorkloadKey>& seen) {
  std::vector<size_t> exact;
  std::vector<size_t> loose;
  std::vector<size_t> elsewhere;
  for (size_t i = 0; i < manifests.size(); ++i) {
    const WorkloadKey its = manifests[i].key();
    if (its.name != key.name || lowercase(its.kind) != lowercase(key.kind)) continue;
    if (its.ns.empty() || key.ns.empty())
      loose.push_back(i);
    else
      (its.ns == key.ns ? exact : elsewhere).push_back(i);
  }
  const std::vector<size_t>& likely = exact.empty() ? loose : exact;
  if (likely.size() > 1)
    return fail("it could be {}; give --write only one of them", names_of(manifests, likely));
  if (likely.empty() && !elsewhere.empty())
    return fail("{} is for another namespace", names_of(manifests, elsewhere));
  if (likely.empty()) return fail("no manifest has that kind and name");
  const auto namesake = std::ranges::find_if(seen, [&](const WorkloadKey& other) {
    return other.name == key.name && other.kind == key.kind && other.ns != key.ns;
  });
  if (exact.empty() && namesake != seen.end())
    return fail("{} has no namespace, and could as well be {}; choose with -n", names_of(manifests, likely),
                namesake->text());
  return likely.front();
}

// Without quotes, YAML reads `off` as false.
bool has_opted_out(const Manifest& manifest) {
  return std::ranges::any_of(
      std::array{std::string(), manifest.pod_template()}, [&](const std::string& owner) {
        const Json& annotations = json_at(*manifest.object, owner + "/metadata/annotations");
        const auto value = annotations.find(kOptOutAnnotation);
        return value != annotations.end() && (*value == "off" || *value == false);
      });
}

Result<vpa::WorkloadFacts> facts_from(const Manifest& manifest, const std::vector<Manifest>& all,
                                      vpa::WorkloadFacts facts) {
  const Json& spec = json_at(*manifest.object, manifest.pod_template() + "/spec");
  const Result<kube::Pod> pod = decoded({{"spec", spec}}, kube::decode_pod);
  if (!pod) return fail("{}: {}", manifest.name(), pod.error().message);
  facts.pod = *pod->shape;
  for (const Manifest& other : all) {
    if (!other.mentions.empty() || !are_neighbours(other, manifest)) continue;
    if (const Result<> added = add_neighbour(other, manifest, facts); !added)
      return fail("{}: {}", other.name(), added.error().message);
  }
  return facts;
}

}  // namespace headroom::app::recommend
