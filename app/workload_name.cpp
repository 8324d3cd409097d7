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
std::string_view built_in_kind(std::string_view text) {
  const std::string word = lowercase(text);
  for (const auto& [kind, short_name] : kShortNames) {
    if (is_name_for(kind, short_name, word)) return kind;
  }
  return "";
}

// Empty if it is none. Tables print a custom kind in lower case.
std::string kind_of(std::string_view text) {
  if (const std::string_view kind = built_in_kind(text); !kind.empty()) return std::string(kind);
  const bool is_word = std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0; });
  if (!is_word || text.empty() || std::isalpha(text.front()) == 0) return "";
  return static_cast<char>(std::toupper(text.front())) + std::string(text.substr(1));
}

}  // namespace

Result<kube::Reference> parse_workload(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const std::string kind = parts.size() == 1 ? "Deployment" : kind_of(split(parts.front(), '.').front());
  if (parts.size() > 2 || kind.empty() || !kube::is_valid_name(parts.back()))
    return fail("{} is not a workload such as deploy/web, sts/db or Rollout/web", quote(text));
  return kube::Reference{"", kind, std::string(parts.back())};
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
  return (built_in_kind(kind) == kind ? lowercase(kind) : kind) + "/" + name;
}

}  // namespace headroom::app
