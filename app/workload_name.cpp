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

// Empty if it is none.
std::string_view kind_of(std::string_view text) {
  const std::string word = lowercase(text);
  for (const auto& [kind, short_name] : kShortNames) {
    if (word == short_name || word == lowercase(kind) || word == lowercase(kind) + "s") return kind;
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

}  // namespace headroom::app
