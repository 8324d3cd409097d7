#include "metrics-adapter/prometheus/past/workload_pods.h"

#include <algorithm>

#include "base/log.h"
#include "base/text/text.h"
#include "metrics-adapter/prometheus/past/queries.h"
#include "metrics-adapter/prometheus/promql.h"

namespace headroom::metrics {
namespace {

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

void log_notes(const PastQuery& query, const Notes& notes) {
  for (const std::string& note : notes) {
    log::warning("the history in Prometheus is incomplete",
                 {{"workload", fmt::format("{}/{}/{}", query.ns, query.workload.kind, query.workload.name)},
                  {"note", note}});
  }
}

// Asks for the owners from the workload down, so that its cost does not grow with the namespace.
class WorkloadPods::Search : public std::enable_shared_from_this<Search> {
 public:
  Search(Prometheus& prometheus, const PastQuery& query, Callback<std::shared_ptr<WorkloadPods>> done)
      : prometheus_(prometheus),
        query_(query),
        pods_(std::make_shared<WorkloadPods>(query)),
        done_(std::move(done)) {}

  void start() {
    check_one_cluster(prometheus_, query_.ns, [self = shared_from_this()](const Result<>& one) {
      if (!one) {
        self->done_(fail(one.error()));
      } else if (self->pods_->workload_.kind == "pod") {
        self->done_(self->pods_);
      } else {
        self->read_controllers(kLongestChain);
      }
    });
  }

 private:
  void ask(decltype(Owners::of_pods)* write, const std::string& names,
           const std::set<std::string>& owner_names, const std::string& what, const Task& then) {
    const Join join([self = shared_from_this(), then](const Result<>& /*optional*/) { then(); });
    query_spans(
        prometheus_,
        [this, write, names, owners = promql::covering(owner_names)](const std::string& span) {
          return write(prometheus_.config(), query_.ns, names, owners, span);
        },
        query_.from, query_.to, optional_branch(join, pods_->notes_, what, [this](const auto& answer) {
          pods_->owners_.add(answer);
        }));
    join.seal();
  }

  void read_controllers(int rounds) {
    std::set<std::string> fresh = pods_->recorded_names(/*of_pods=*/false);
    std::erase_if(fresh, [&](const std::string& name) { return !asked_.insert(name).second; });
    if (fresh.empty() || rounds == 0) {
      read_pods();
      return;
    }
    // Those that are named after it may be another's.
    std::vector<std::string> alike;
    for (const kube::WorkloadId& root : pods_->roots_)
      alike.push_back(promql::literally(root.name) + "(-[^-]+)?");
    const bool has_new_roots = std::exchange(roots_asked_, alike.size()) != alike.size();
    ask(Owners::of_controllers, has_new_roots ? join(alike, "|") : "", fresh,
        "the owners of ReplicaSets and Jobs", [this, rounds] {
          climb_from_controllers();
          read_controllers(rounds - 1);
        });
  }

  // From a present ReplicaSet of an operator's Deployment to the earlier ones.
  void climb_from_controllers() {
    for (const kube::WorkloadId& root : std::set(pods_->roots_)) {
      if (root == pods_->workload_) continue;
      for (const kube::WorkloadId& above : pods_->owners_.ancestors_of(root).recorded) {
        if (above == pods_->workload_) break;
        if (above.kind == "deployment" || above.kind == "cronjob") pods_->add_root(above);
      }
    }
  }

  void read_pods() {
    ask(Owners::of_pods, pods_->name_pattern_, asked_, "the owners of pods", [this] {
      pods_->accepts_namesakes_ = pods_->is_custom_ && pods_->recorded_names(/*of_pods=*/true).empty();
      done_(pods_);
    });
  }

  Prometheus& prometheus_;
  PastQuery query_;
  std::shared_ptr<WorkloadPods> pods_;
  Callback<std::shared_ptr<WorkloadPods>> done_;
  std::set<std::string> asked_;
  size_t roots_asked_ = 0;
};

void WorkloadPods::find(Prometheus& prometheus, const PastQuery& query,
                        Callback<std::shared_ptr<WorkloadPods>> done) {
  std::make_shared<Search>(prometheus, query, std::move(done))->start();
}

WorkloadPods::WorkloadPods(const PastQuery& query)
    : workload_{query.ns, lowercase(query.workload.kind), lowercase(query.workload.name)},
      is_custom_(!is_built_in(workload_.kind)) {
  add_root(workload_);
  if (!is_custom_) return;
  for (const kube::Reference& controller : query.controllers)
    add_root({query.ns, lowercase(controller.kind), controller.name});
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

// An operator often gives its StatefulSet or Deployment the name of its own resource.
bool WorkloadPods::has_namesake_above(const Owners::Ancestors& ancestors) const {
  return accepts_namesakes_ && !ancestors.recorded.empty() &&
         ancestors.recorded.back().name == workload_.name && is_built_in(ancestors.recorded.back().kind);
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
  return is_guessed || has_namesake_above(ancestors) ? Match::ByName : Match::None;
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
