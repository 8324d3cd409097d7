#include "app/workload_name.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"

namespace headroom::app {
namespace {

constexpr auto kShortNames =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"Deployment", "deploy"},
                                                                  {"StatefulSet", "sts"},
                                                                  {"DaemonSet", "ds"},
                                                                  {"ReplicaSet", "rs"},
                                                                  {"ReplicationController", "rc"},
                                                                  {"CronJob", "cj"},
                                                                  {"Job", "job"},
                                                                  {"Pod", "po"}});

constexpr auto kAutoscalerNames = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"HorizontalPodAutoscaler", "hpa"}, {"Autoscaler", "autoscaler"}, {"VerticalPodAutoscaler", "vpa"}});

bool is_name_for(std::string_view kind, std::string_view short_name, const std::string& word) {
  return word == short_name || word == lowercase(kind) || word == lowercase(kind) + "s";
}

// Empty if it is none.
std::string_view kind_of(std::string_view text) {
  const std::string word = lowercase(text);
  for (const auto& [kind, short_name] : kShortNames) {
    if (is_name_for(kind, short_name, word)) return kind;
  }
  const bool is_word = std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0; });
  return is_word && !text.empty() && text.front() != word.front() ? text : "";
}

}  // namespace

Result<kube::Reference> parse_workload(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const std::string_view kind = parts.size() == 1 ? "Deployment" : kind_of(split(parts.front(), '.').front());
  if (parts.size() > 2 || kind.empty() || !kube::is_valid_name(parts.back()))
    return fail("{} is not a workload such as deploy/web, sts/db or Rollout/web", quote(text));
  return kube::Reference{"", std::string(kind), std::string(parts.back())};
}

Result<kube::Reference> parse_object(const std::string& text) {
  const size_t slash = text.find('/');
  const std::string word = lowercase(split(text.substr(0, slash), '.').front());
  for (const auto& [kind, short_name] : kAutoscalerNames) {
    if (slash != std::string::npos && is_name_for(kind, short_name, word))
      return parse_workload(std::string(kind) + text.substr(slash));
  }
  return parse_workload(text);
}

std::string workload_text(const std::string& kind, const std::string& name) {
  return (kind_of(lowercase(kind)) == kind ? lowercase(kind) : kind) + "/" + name;
}

}  // namespace headroom::app
