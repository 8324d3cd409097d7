#include "metrics-adapter/prometheus/past/workload_pods.h"

#include <algorithm>
#include <array>

#include "base/log.h"
#include "base/text/text.h"
#include "metrics-adapter/prometheus/past/queries.h"
#include "metrics-adapter/prometheus/promql.h"

namespace headroom::metrics {
namespace {

struct OwnedKind {
  std::string_view kind;
  std::string_view label;  // That holds an object's name.
};

constexpr OwnedKind kPod{"pod", "pod"};
constexpr std::array<OwnedKind, 3> kControllers{
    {{"replicaset", "replicaset"}, {"job", "job_name"}, {"replicationcontroller", "replicationcontroller"}}};

std::string query_for(const OwnedKind& owned, const PrometheusConfig& config, const std::string& ns,
                      const std::string& names, const std::string& owner_names, const std::string& span) {
  std::vector<std::string> parts;
  for (const auto& [label, pattern] : {std::pair(owned.label, names), {"owner_name", owner_names}}) {
    if (pattern.empty()) continue;
    parts.push_back(fmt::format("max_over_time(kube_{}_owner{{{}}}[{}])", owned.kind,
                                matchers_in(config, ns, fmt::format("{}=~{}", label, promql::quote(pattern))),
                                span));
  }
  return fmt::format("max by (namespace, {}, owner_kind, owner_name, owner_is_controller) ({})", owned.label,
                     join(parts, " or "));
}

constexpr int kLongestChain = 5;

bool is_built_in(const std::string& kind) {
  static const std::set<std::string> kinds{
      "cronjob",    "daemonset", "deployment", "job", "pod", "replicaset", "replicationcontroller",
      "statefulset"};
  return kinds.contains(kind);
}

// A Deployment's hash never starts with 2, and the minute in the name of a CronJob's Job may.
bool has_minute_for_hash(const std::string& pod) {
  const std::vector<std::string_view> parts = split(pod, '-');
  if (parts.size() < 3) return false;
  const std::string_view middle = parts[parts.size() - 2];
  return middle.size() == 8 && middle.front() == '2' && std::ranges::all_of(middle, is_digit);
}

}  // namespace

std::string Owners::of_controllers(const PrometheusConfig& config, const std::string& ns,
                                   const std::string& names, const std::string& owner_names,
                                   const std::string& span) {
  std::vector<std::string> parts;
  parts.reserve(kControllers.size());
  for (const OwnedKind& owned : kControllers)
    parts.push_back(query_for(owned, config, ns, names, owner_names, span));
  return join(parts, " or ");
}

std::string Owners::of_pods(const PrometheusConfig& config, const std::string& ns, const std::string& names,
                            const std::string& owner_names, const std::string& span) {
  return query_for(kPod, config, ns, names, owner_names, span);
}

void Owners::add(const Prometheus::Answer& answer) {
  for (const auto& [labels, points] : answer) {
    const auto* const found = std::ranges::find_if(
        kControllers, [&own = labels](const OwnedKind& owned) { return own.contains(owned.label); });
    const OwnedKind& owned = found == kControllers.end() ? kPod : *found;
    const std::string ns = label_of(labels, "namespace");
    std::set<kube::WorkloadId>& controllers =
        records_[{ns, std::string(owned.kind), label_of(labels, owned.label)}];
    const kube::WorkloadId owner{ns, label_of(labels, "owner_kind"), label_of(labels, "owner_name")};
    // A static pod's owner is its node.
    const bool is_none = owner.name.empty() || owner.name == "<none>" || owner.kind == "node";
    if (!is_none && label_of(labels, "owner_is_controller") != "false") controllers.insert(owner);
  }
}

Owners::Ancestors Owners::ancestors_of(const kube::WorkloadId& object) const {
  Ancestors ancestors;
  std::vector<kube::WorkloadId>& found = ancestors.recorded;
  for (size_t next = 0; next <= found.size(); ++next) {
    const kube::WorkloadId child = next == 0 ? object : found[next - 1];
    const auto record = records_.find(child);
    if (record == records_.end()) {
      if (!ancestors.guessed) ancestors.guessed = owner_by_name(child);
      continue;
    }
    for (const kube::WorkloadId& owner : record->second) {
      if (std::ranges::count(found, owner) == 0) found.push_back(owner);
    }
  }
  return ancestors;
}

std::optional<kube::WorkloadId> owner_by_name(const kube::WorkloadId& object) {
  constexpr size_t kDigitsOfMinute = 8;  // A CronJob's Job ends in its scheduled minute since 1970.
  const size_t dash = object.name.rfind('-');
  if (dash == std::string::npos) return std::nullopt;
  const std::string stem = object.name.substr(0, dash);
  const std::string_view end = std::string_view(object.name).substr(dash + 1);
  const bool is_number = !end.empty() && std::ranges::all_of(end, is_digit);
  if (object.kind == "replicaset" && end.size() >= 6 &&
      end.find_first_not_of(promql::kGeneratedCharacters) == std::string_view::npos)
    return kube::WorkloadId{object.ns, "deployment", stem};
  if (object.kind == "job" && is_number && end.size() >= kDigitsOfMinute)
    return kube::WorkloadId{object.ns, "cronjob", stem};
  if (object.kind == "replicationcontroller" && is_number)
    return kube::WorkloadId{object.ns, "deploymentconfig", stem};
  return std::nullopt;
}

void log_notes(const PastQuery& query, const Notes& notes) {
  for (const std::string& note : notes) {
    log::warning("the history in Prometheus is incomplete",
                 {{"workload", fmt::format("{}/{}/{}", query.ns, query.workload.kind, query.workload.name)},
                  {"note", note}});
  }
}

WorkloadPods::WorkloadPods(Prometheus& prometheus, const PastQuery& query)
    : prometheus_(prometheus),
      from_(query.from),
      to_(query.to),
      workload_{query.ns, lowercase(query.workload.kind), lowercase(query.workload.name)},
      is_custom_(!is_built_in(workload_.kind)) {
  add_root(workload_);
  if (!is_custom_) return;
  for (const kube::Reference& controller : query.controllers)
    add_root({query.ns, lowercase(controller.kind), controller.name});
}

void WorkloadPods::find(Prometheus& prometheus, const PastQuery& query,
                        Callback<std::shared_ptr<WorkloadPods>> done) {
  const auto pods = std::make_shared<WorkloadPods>(prometheus, query);
  check_one_cluster(prometheus, query.ns, [pods, then = std::move(done)](const Result<>& one) {
    if (!one) return then(fail(one.error()));
    if (pods->workload_.kind == "pod") return then(pods);
    pods->read_controllers(kLongestChain, [pods, then] { then(pods); });
  });
}

void WorkloadPods::ask(decltype(Owners::of_pods)* write, const std::string& names,
                       const std::set<std::string>& owner_names, const std::string& what, const Task& then) {
  const Join join([then](const Result<>& /*optional*/) { then(); });
  const auto query = [this, write, names, owners = promql::covering(owner_names)](const std::string& span) {
    return write(prometheus_.config(), workload_.ns, names, owners, span);
  };
  query_spans(prometheus_, query, from_, to_,
              optional_branch(join, notes_, what, [this](const auto& answer) { owners_.add(answer); }));
  join.seal();
}

// Asks for the owners from the workload down, so that its cost does not grow with the namespace.
void WorkloadPods::read_controllers(int rounds, const Task& done) {
  std::set<std::string> fresh = recorded_names(/*of_pods=*/false);
  std::erase_if(fresh, [&](const std::string& name) { return !asked_.insert(name).second; });
  if (fresh.empty() || rounds == 0) return read_pods(done);
  // Those that are named after it may be another's.
  std::vector<std::string> alike;
  for (const kube::WorkloadId& root : roots_) alike.push_back(promql::literally(root.name) + "(-[^-]+)?");
  const bool has_new_roots = std::exchange(roots_asked_, alike.size()) != alike.size();
  ask(Owners::of_controllers, has_new_roots ? join(alike, "|") : "", fresh,
      "the owners of ReplicaSets and Jobs", [this, rounds, done] {
        climb_from_controllers();
        read_controllers(rounds - 1, done);
      });
}

// From a present ReplicaSet of an operator's Deployment to the earlier ones.
void WorkloadPods::climb_from_controllers() {
  for (const kube::WorkloadId& root : std::set(roots_)) {
    if (root == workload_) continue;
    for (const kube::WorkloadId& above : owners_.ancestors_of(root).recorded) {
      if (above == workload_) break;
      if (above.kind == "deployment" || above.kind == "cronjob") add_root(above);
    }
  }
}

void WorkloadPods::read_pods(const Task& done) {
  ask(Owners::of_pods, name_pattern_, asked_, "the owners of pods", [this, done] {
    accepts_namesakes_ = is_custom_ && recorded_names(/*of_pods=*/true).empty();
    done();
  });
}

void WorkloadPods::add_root(const kube::WorkloadId& root) {
  if (!roots_.insert(root).second) return;
  name_pattern_ += (name_pattern_.empty() ? "" : "|") + promql::pod_name_pattern({"", root.kind, root.name});
  const Result<Pattern> compiled = Pattern::compile("^(?:" + name_pattern_ + ")$");
  names_ = compiled ? std::optional(*compiled) : std::nullopt;
}

bool WorkloadPods::is_named_as_own(const std::string& pod) const {
  return names_ && names_->found_in(pod) &&
         (workload_.kind == "cronjob" || workload_.kind == "job" || workload_.kind == "pod" ||
          !has_minute_for_hash(pod));
}

WorkloadPods::Match WorkloadPods::match(const kube::WorkloadId& object) const {
  if (roots_.contains(object)) return Match::ByRecord;
  if (!owners_.records().contains(object)) return is_named_as_own(object.name) ? Match::ByName : Match::None;
  const Owners::Ancestors ancestors = owners_.ancestors_of(object);
  if (std::ranges::any_of(ancestors.recorded,
                          [&](const kube::WorkloadId& above) { return roots_.contains(above); }))
    return Match::ByRecord;
  const std::optional<kube::WorkloadId>& guessed = ancestors.guessed;
  // A custom kind, such as a Rollout, names its ReplicaSets as a Deployment does.
  const bool is_guessed =
      guessed && (roots_.contains(*guessed) ||
                  (is_custom_ && guessed->kind == "deployment" && guessed->name == workload_.name));
  // An operator often gives its StatefulSet or Deployment the name of its own resource.
  const bool has_namesake = accepts_namesakes_ && !ancestors.recorded.empty() &&
                            ancestors.recorded.back().name == workload_.name &&
                            is_built_in(ancestors.recorded.back().kind);
  return is_guessed || has_namesake ? Match::ByName : Match::None;
}

std::set<std::string> WorkloadPods::recorded_names(bool of_pods) const {
  std::set<std::string> names;
  for (const kube::WorkloadId& root : roots_) {
    if (!of_pods) names.insert(root.name);
  }
  for (const auto& [object, controllers] : owners_.records()) {
    if ((object.kind == "pod") == of_pods && match(object) != Match::None) names.insert(object.name);
  }
  return names;
}

std::string WorkloadPods::pattern() const {
  std::set<std::string> others = recorded_names(/*of_pods=*/true);
  std::erase_if(others, [&](const std::string& pod) { return names_ && names_->found_in(pod); });
  return others.empty() ? name_pattern_ : name_pattern_ + "|" + promql::covering(others);
}

bool WorkloadPods::includes(const std::string& pod) {
  const Match how = match({workload_.ns, "pod", pod});
  if (how == Match::ByName)
    notes_.insert(
        "some pods were matched by name alone, as kube-state-metrics has no record of their owners");
  return how != Match::None;
}

}  // namespace headroom::metrics
