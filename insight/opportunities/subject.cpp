#include "insight/opportunities/subject.h"

#include <algorithm>

#include "metrics-adapter/survey.h"
#include "vpa/decision/coupling.h"

namespace headroom::insight {
namespace {

using vpa::Resource;

// A pod that turned ready later than this had been ready before, or waited for a node.
constexpr Duration kLongestStartup = 15min;

std::optional<vpa::Coupling> coupling_of(const Subject& subject, const std::string& container,
                                         Resource resource) {
  if (!subject.autoscaler) return std::nullopt;
  for (const vpa::Coupling& coupling : vpa::couplings_of(*subject.autoscaler)) {
    if (coupling.resource == resource && coupling.covers(container)) return coupling;
  }
  return std::nullopt;
}

Series total_of(const vpa::PastUsage& past, const kube::MetricId& metric) {
  std::map<Time, double> sums;
  for (const auto& [name, container] : past) {
    if (!metric.container.empty() && metric.container != name) continue;
    for (const vpa::Total& total : container.totals[metric.name == "cpu" ? Resource::Cpu : Resource::Memory])
      sums[total.time] += total.amount;
  }
  Series series;
  for (const auto& [time, sum] : sums) series.push_back({time, sum});
  return series;
}

void add_use(Subject& subject, const metrics::Usage& usage) {
  for (const metrics::Consumer& consumer : usage.consumers) {
    Subject::Use& use = subject.use[consumer.name];
    use.highest = {std::max(use.highest.cores, consumer.cores), std::max(use.highest.bytes, consumer.bytes)};
  }
}

template <class Autoscaler>
void attach(const kube::Store<Autoscaler>& store, std::shared_ptr<const Autoscaler> Subject::* field,
            std::map<WorkloadId, Subject>& subjects) {
  for (const auto& [key, autoscaler] : store.all()) {
    const auto subject = subjects.find({key.ns, autoscaler->spec.target.kind, autoscaler->spec.target.name});
    if (subject != subjects.end() && autoscaler->spec_error.empty()) subject->second.*field = autoscaler;
  }
}

}  // namespace

vpa::WorkloadFacts Subject::facts() const {
  return {kube::running_shape(*pod), autoscaler, limit_ranges, pod->meta.controller->kind == "Job"};
}

void Subject::learn(const vpa::PastUsage& past) {
  if (pod && !past.empty()) advice = vpa::advise_workload(facts(), past, {}).containers;
  for (size_t i = 0; autoscaler && !demand && i < autoscaler->spec.metrics.size(); ++i) {
    const kube::MetricId& metric = autoscaler->spec.metrics[i].id;
    if (!metric.is_resource() || (metric.name != "cpu" && metric.name != "memory")) continue;
    if (Series total = total_of(past, metric); total.size() > 1) demand = Demand{i, std::move(total)};
  }
}

double Subject::utilization_target(const std::string& container, Resource resource) const {
  return coupling_of(*this, container, resource).value_or(vpa::Coupling()).utilization;
}

std::map<WorkloadId, Subject> subjects_of(const kube::Cluster& cluster, const metrics::Survey& survey,
                                          const Accounts& accounts,
                                          const kube::Store<kube::VerticalAutoscaler>& vpas) {
  std::map<WorkloadId, Subject> subjects;
  std::map<Subject*, std::vector<Duration>> startups;
  for (const auto& [key, pod] : cluster.pods.all()) {
    if (pod->finished()) continue;
    Subject& subject = subjects[workload_id_of(cluster, *pod)];
    if (!subject.pod || pod->meta.created > subject.pod->meta.created) subject.pod = pod;
    if (const metrics::Usage* usage = survey.of(*pod)) add_use(subject, *usage);
    const Duration startup = pod->ready_changed - pod->meta.created;
    if (pod->serving() && startup >= 0s && startup <= kLongestStartup) startups[&subject].push_back(startup);
  }
  for (auto& [subject, times] : startups) {
    std::ranges::sort(times);
    subject->startup = times[times.size() / 2];
  }
  for (auto& [id, subject] : subjects) {
    subject.id = id;
    subject.account = accounts.workloads.at(id);
  }
  attach(cluster.hpas, &Subject::autoscaler, subjects);
  attach(cluster.autoscalers, &Subject::autoscaler, subjects);
  attach(vpas, &Subject::vpa, subjects);
  return subjects;
}

}  // namespace headroom::insight
