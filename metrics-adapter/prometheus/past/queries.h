#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/async/join.h"
#include "metrics-adapter/prometheus/client.h"

// What all readers of the past share.
namespace headroom::metrics {

// Sentences about what could not be read, or had to be guessed.
using Notes = std::set<std::string>;

// Names and values in lower case. Azure's store ignores case, and may answer in another each time.
kube::Labels folded(const kube::Labels& labels);

// Empty if there is no such label.
std::string label_of(const kube::Labels& labels, std::string_view name);

// These matchers, with the namespace's unless that is empty, and those of --prometheus-selector.
std::string matchers_in(const PrometheusConfig& config, const std::string& ns, std::string_view others = "");

// Asks about the time from `from` to `to`, in shorter spans if the store finds it too much. `write` gets the
// length of a span, as in a range. The answers follow each other, oldest first, with folded labels.
void query_spans(Prometheus& prometheus, std::function<std::string(const std::string& span)> write, Time from,
                 Time to, Callback<Prometheus::Answer> done);

// The callback for a query that the rest can do without. If it fails, a note names `what` is missing.
Callback<Prometheus::Answer> optional_branch(const Join& join, Notes& notes, std::string what,
                                             const std::function<void(const Prometheus::Answer&)>& use);

// Notices series of several clusters, by the labels that stores commonly tell them apart with.
class ClusterCheck {
 public:
  explicit ClusterCheck(const PrometheusConfig& config) : scope_(config.scope) {}

  // Fails if these and all earlier series are not of one cluster.
  Result<> observe(const Prometheus::Answer& answer);

 private:
  std::string scope_;
  kube::Labels seen_;
};

// The same for the containers that run now in a namespace, or in any if that is empty. It also fails if
// Prometheus cannot be reached, which spares each later query the wait.
void check_one_cluster(Prometheus& prometheus, const std::string& ns, Callback<> done);

}  // namespace headroom::metrics
