#include "kube/cluster/indexes.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "base/check.h"
#include "kube/cluster/owners.h"

namespace headroom::kube {
namespace {

constexpr auto kPodName = [](const PodPtr& pod) -> const std::string& { return pod->meta.key.name; };

const std::string* label_of(const PodPtr& pod, const std::string& key) {
  if (!pod) return nullptr;
  const auto label = pod->meta.labels->find(key);
  return label == pod->meta.labels->end() ? nullptr : &label->second;
}

// Either pod may be null.
template <class ValueIndex>
void replace(ValueIndex& index, const std::string& key, const PodPtr& before, const PodPtr& after) {
  const std::string* from = label_of(before, key);
  const std::string* to = label_of(after, key);
  if (from != nullptr && (to == nullptr || *to != *from)) {
    index[*from].erase(before);
    if (index[*from].empty()) index.erase(*from);
  }
  if (to != nullptr) index[*to].put(after);
}

WorkloadId own_id(const Pod& pod) {
  return {pod.meta.key.ns, kPods.kind, pod.meta.key.name};
}

using Autoscalers = WorkloadIndex::Autoscalers;

auto precedence_of(const AutoscalerPtr& autoscaler) {
  return std::tuple(autoscaler->kind != AutoscalerKind::Hpa, std::string_view(autoscaler->meta.key.name));
}

auto precedence_of(const VpaPtr& vpa) {
  return std::tuple(vpa->spec.mode == UpdateMode::Off || vpa->meta.deleting, vpa->meta.created,
                    std::string_view(vpa->meta.key.name));
}

template <class Ptr>
void insert_by_precedence(std::vector<Ptr>& list, const Ptr& object) {
  const auto rank = [](const Ptr& each) { return precedence_of(each); };
  list.insert(std::ranges::upper_bound(list, rank(object), {}, rank), object);
}

template <class T, class Ptr>
void index_by_target(Store<T>& store, std::map<WorkloadId, Autoscalers>& index,
                     std::vector<Ptr> Autoscalers::* list) {
  store.observe([&index, list](const Ptr& before, const Ptr& after) {
    if (after) insert_by_precedence(index[target_of(*after)].*list, after);
    if (!before) return;
    const auto entry = index.find(target_of(*before));
    std::erase(entry->second.*list, before);
    if (entry->second.horizontal.empty() && entry->second.vertical.empty()) index.erase(entry);
  });
}

}  // namespace

void PodList::put(const PodPtr& pod) {
  const auto place = std::ranges::lower_bound(pods_, pod->meta.key.name, {}, kPodName);
  if (place != pods_.end() && (*place)->meta.key.name == pod->meta.key.name) {
    *place = pod;
  } else {
    pods_.insert(place, pod);
  }
}

void PodList::erase(const PodPtr& pod) {
  const auto place = std::ranges::lower_bound(pods_, pod->meta.key.name, {}, kPodName);
  CHECK(place != pods_.end() && *place == pod);
  pods_.erase(place);
}

LabelIndex::LabelIndex(Store<Pod>& pods) : pods_(pods) {
  pods.observe([this](const PodPtr& before, const PodPtr& after) { update(before, after); });
}

std::vector<PodPtr> LabelIndex::select(const std::string& ns, const Selector& selector) const {
  std::vector<PodPtr> pods;
  if (ns.empty()) {
    for (const auto& [key, pod] : pods_.all()) {
      if (selector.matches(*pod->meta.labels)) pods.push_back(pod);
    }
    return pods;
  }
  std::vector<const PodList*> narrowest;
  size_t fewest = SIZE_MAX;
  for (const Requirement& requirement : selector.requirements()) {
    if (requirement.op != Requirement::Operator::In) continue;
    std::vector<const PodList*> lists = lists_for(ns, requirement);
    size_t count = 0;
    for (const PodList* list : lists) count += list->pods().size();
    if (count < fewest) std::tie(fewest, narrowest) = std::pair(count, std::move(lists));
  }
  if (fewest == SIZE_MAX) pods = pods_.all_in(ns);
  for (const PodList* list : narrowest) pods.insert(pods.end(), list->pods().begin(), list->pods().end());
  std::erase_if(pods, [&](const PodPtr& pod) { return !selector.matches(*pod->meta.labels); });
  return pods;
}

std::vector<const PodList*> LabelIndex::lists_for(const std::string& ns,
                                                  const Requirement& requirement) const {
  const ValueIndex& index = index_for(ns, requirement.key);
  std::vector<const PodList*> lists;
  for (const std::string& value : requirement.values) {
    const auto found = index.find(value);
    if (found == index.end()) continue;
    const bool repeated = !lists.empty() && lists.back() == &found->second;
    if (!repeated) lists.push_back(&found->second);
  }
  return lists;
}

const LabelIndex::ValueIndex& LabelIndex::index_for(const std::string& ns, const std::string& key) const {
  // Callers choose the keys, so those that no pod has must not pile up.
  constexpr int kMostAbsentKeys = 1000;
  if (absent_keys_ > kMostAbsentKeys) {
    const auto unused = [](const auto& entry) { return entry.second.empty(); };
    for (auto& [name, keys] : by_namespace_) std::erase_if(keys, unused);
    std::erase_if(by_namespace_, unused);
    absent_keys_ = 0;
  }
  const auto [entry, is_new] = by_namespace_[ns].try_emplace(key);
  if (is_new) {
    for (const PodPtr& pod : pods_.all_in(ns)) replace(entry->second, key, nullptr, pod);
    if (entry->second.empty()) ++absent_keys_;
  }
  return entry->second;
}

void LabelIndex::update(const PodPtr& before, const PodPtr& after) {
  const auto indexed = by_namespace_.find((after ? after : before)->meta.key.ns);
  if (indexed == by_namespace_.end()) return;
  // By the pod's labels, since any number of keys may be indexed.
  const auto refile = [&](const std::string& key) {
    const auto index = indexed->second.find(key);
    if (index != indexed->second.end()) replace(index->second, key, before, after);
  };
  if (after) {
    for (const auto& [key, value] : *after->meta.labels) refile(key);
  }
  if (before) {
    for (const auto& [key, value] : *before->meta.labels) {
      if (label_of(after, key) == nullptr) refile(key);
    }
  }
  // Namespaces come and go, and their entries must not pile up.
  const auto unused = [](const auto& entry) { return entry.second.empty(); };
  if (!after && std::ranges::all_of(indexed->second, unused)) by_namespace_.erase(indexed);
}

WorkloadIndex::WorkloadIndex(Cluster& cluster) : cluster_(cluster) {
  index_by_target(cluster.hpas, autoscaled_, &Autoscalers::horizontal);
  index_by_target(cluster.autoscalers, autoscaled_, &Autoscalers::horizontal);
  index_by_target(cluster.vpas, autoscaled_, &Autoscalers::vertical);
  cluster.pods.observe([this](const PodPtr& before, const PodPtr& after) { on_pod(before, after); });
  // A controller may arrive after its pods, and may be adopted or orphaned.
  const auto follow = [this](auto& store, const std::string& kind) {
    store.observe([this, kind](const auto& before, const auto& after) {
      if (!pods_indexed_ || (before && after && before->meta.controller == after->meta.controller)) return;
      const ObjectKey& key = (after ? after : before)->meta.key;
      on_controller({key.ns, kind, key.name});
    });
  };
  follow(cluster.jobs, kJobs.kind);
  for (WorkloadStore& store : cluster.workloads) follow(store.scales, store.resource.kind);
}

std::vector<PodPtr> WorkloadIndex::pods_of(const WorkloadId& workload) const {
  index_pods();
  std::vector<PodPtr> pods;
  const auto [first, last] = by_controller_.equal_range(workload);
  for (auto entry = first; entry != last; ++entry)
    std::ranges::copy(entry->second->list.pods(), std::back_inserter(pods));
  if (std::distance(first, last) > 1) std::ranges::sort(pods, {}, kPodName);
  return pods;
}

Walk WorkloadIndex::walk(std::function<void(const WorkloadId&, std::vector<PodPtr>)> use) const {
  return [this, each = std::move(use), last = WorkloadId()]() mutable {
    index_pods();
    const auto owner = by_controller_.upper_bound(last);
    const auto pod = standalone_.upper_bound(last);
    const bool has_owner = owner != by_controller_.end();
    const bool has_pod = pod != standalone_.end();
    if (!has_owner && !has_pod) return false;
    last = !has_pod || (has_owner && owner->first < pod->first) ? owner->first : pod->first;
    if (std::vector<PodPtr> pods = pods_under(last); !pods.empty()) each(last, std::move(pods));
    return true;
  };
}

// A standalone pod may own others, as a Spark driver does.
std::vector<PodPtr> WorkloadIndex::pods_under(const WorkloadId& workload) const {
  std::vector<PodPtr> pods;
  if (const auto own = standalone_.find(workload); own != standalone_.end()) pods.push_back(own->second);
  bool is_sorted = true;
  for (auto entry = by_controller_.lower_bound(workload);
       entry != by_controller_.end() && entry->first == workload; ++entry) {
    const Siblings& siblings = *entry->second;
    if (siblings.workload != &entry->first) continue;
    is_sorted = pods.empty();
    pods.insert(pods.end(), siblings.list.pods().begin(), siblings.list.pods().end());
  }
  if (!is_sorted) std::ranges::sort(pods, {}, kPodName);
  return pods;
}

const Autoscalers& WorkloadIndex::autoscalers_of(const WorkloadId& workload) const {
  static const Autoscalers none;
  const auto found = autoscaled_.find(workload);
  return found == autoscaled_.end() ? none : found->second;
}

std::vector<VpaPtr> WorkloadIndex::vpas_of(const Pod& pod) const {
  std::vector<VpaPtr> found;
  if (cluster_.vpas.all().empty()) return found;
  for (const Reference& owner : owners_of(cluster_, pod)) {
    for (const VpaPtr& vpa : autoscalers_of(WorkloadId::of(pod.meta.key.ns, owner)).vertical)
      insert_by_precedence(found, vpa);
  }
  return found;
}

WorkloadId WorkloadIndex::with_group(const WorkloadId& workload) const {
  if (cluster_.scale_of(workload)) return workload;
  index_pods();
  // The group comes last in the order, so namesakes follow the id that has none.
  const auto namesake_in = [&](const auto& index) -> const WorkloadId* {
    const auto next = index.lower_bound(workload);
    return next != index.end() && next->first.text() == workload.text() ? &next->first : nullptr;
  };
  for (const WorkloadId* found : {namesake_in(autoscaled_), namesake_in(by_controller_)}) {
    if (found != nullptr) return *found;
  }
  return workload;
}

void WorkloadIndex::index_pods() const {
  if (std::exchange(pods_indexed_, true)) return;
  for (const auto& [key, pod] : cluster_.pods.all()) add(pod);
}

void WorkloadIndex::add(const PodPtr& pod) const {
  const auto [entry, is_new] = siblings_.try_emplace({pod->meta.key.ns, &*pod->meta.controller});
  entry->second.list.put(pod);
  if (is_new) refile(entry->second);
  if (entry->second.workload == nullptr) standalone_[own_id(*pod)] = pod;
}

void WorkloadIndex::on_pod(const PodPtr& before, const PodPtr& after) {
  if (!pods_indexed_) return;
  if (before) standalone_.erase(own_id(*before));
  if (after) add(after);
  if (!before || (after && before->meta.controller == after->meta.controller)) return;
  const auto entry = siblings_.find({before->meta.key.ns, &*before->meta.controller});
  entry->second.list.erase(before);
  if (!entry->second.list.empty()) return;
  refile(entry->second);
  siblings_.erase(entry);
}

void WorkloadIndex::on_controller(const WorkloadId& controller) {
  std::vector<Siblings*> below;
  for (auto [entry, last] = by_controller_.equal_range(controller); entry != last; ++entry)
    below.push_back(entry->second);
  for (Siblings* siblings : below) {
    const bool were_standalone = siblings->workload == nullptr;
    refile(*siblings);
    if (were_standalone == (siblings->workload == nullptr)) continue;
    for (const PodPtr& pod : siblings->list.pods()) {
      if (standalone_.erase(own_id(*pod)) == 0) standalone_.emplace(own_id(*pod), pod);
    }
  }
}

void WorkloadIndex::refile(Siblings& siblings) const {
  for (const auto entry : std::exchange(siblings.entries, {})) by_controller_.erase(entry);
  siblings.workload = nullptr;
  if (siblings.list.empty()) return;
  const Pod& pod = *siblings.list.pods().front();
  for (const Reference& controller : controllers_of(cluster_, pod)) {
    WorkloadId id = WorkloadId::of(pod.meta.key.ns, controller);
    // Owners may form a cycle.
    auto entry = std::ranges::find_if(siblings.entries, [&](auto known) { return known->first == id; });
    if (entry == siblings.entries.end())
      entry = siblings.entries.insert(entry, by_controller_.emplace(std::move(id), &siblings));
    siblings.workload = controller.kind == kNodes.kind ? nullptr : &(*entry)->first;
  }
}

}  // namespace headroom::kube
