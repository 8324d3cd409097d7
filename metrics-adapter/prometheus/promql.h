#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kube/objects/meta.h"

// Writes PromQL so that names and values stay data.
namespace headroom::metrics::promql {

// A string literal, with its quotes.
std::string quote(std::string_view text);

// A regular expression that matches only this text.
std::string literally(std::string_view text);

bool is_label_name(std::string_view name);
bool is_metric_name(std::string_view name);

// label="a", or label=~"a|b". `label` must be a label name.
std::string one_of(std::string_view label, const std::vector<std::string>& values);

// One matcher for each requirement. It fails for what PromQL cannot say.
Result<std::vector<std::string>> matchers_of(const kube::Selector& selector);

// A series selector, with more matchers in it.
std::string narrowed(std::string_view series_selector, std::string_view matchers);

// A short regular expression for these names. If they are many, it matches others of the same form too.
std::string covering(const std::set<std::string>& names);

// The characters in the generated parts of names. There are no vowels, and no 0, 1 or 3.
constexpr std::string_view kGeneratedCharacters = "bcdfghjklmnpqrstvwxz2456789";

// A regular expression for the names of a workload's pods, past and present, and not those of its neighbours.
std::string pod_name_pattern(const kube::Reference& workload);

// Matchers for cAdvisor's series of real containers, without the pod's own total and its pause container.
constexpr std::string_view kRealContainers = R"(container!="",container!="POD")";

constexpr std::string_view kContainerCpu = "container_cpu_usage_seconds_total";
constexpr std::string_view kContainerMemory = "container_memory_working_set_bytes";

// As in a range: 120s.
std::string duration(Duration span);

}  // namespace headroom::metrics::promql
