#include "metrics-adapter/prometheus/promql.h"

#include <algorithm>
#include <cctype>

#include "base/text/text.h"

namespace headroom::metrics::promql {
namespace {

using Operator = kube::Requirement::Operator;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

std::string matcher(std::string_view label, const std::vector<std::string>& values, bool negated) {
  if (values.size() == 1) return fmt::format("{}{}{}", label, negated ? "!=" : "=", quote(values.front()));
  std::vector<std::string> alternatives;
  std::ranges::transform(values, std::back_inserter(alternatives), literally);
  return fmt::format("{}{}{}", label, negated ? "!~" : "=~", quote(join(alternatives, "|")));
}

}  // namespace

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    const auto byte = static_cast<unsigned char>(c);
    quoted += byte < ' ' ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return quoted + '"';
}

// Dashes stay bare, so that Prometheus still sees a list of plain names and looks them up directly.
std::string literally(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view(R"(\.+*?()|[]{}^$)").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

bool is_label_name(std::string_view name) {
  return is_metric_name(name) && name.find(':') == std::string_view::npos;
}

bool is_metric_name(std::string_view name) {
  return !name.empty() && !is_digit(name.front()) &&
         std::ranges::all_of(name, [](char c) { return is_word_character(c) || c == ':'; });
}

std::string one_of(std::string_view label, const std::vector<std::string>& values) {
  return matcher(label, values, /*negated=*/false);
}

Result<std::vector<std::string>> matchers_of(const kube::Selector& selector) {
  std::vector<std::string> matchers;
  for (const auto& [key, op, values] : selector.requirements()) {
    if (!is_label_name(key) || key.starts_with("__"))
      return fail("{} cannot be the name of a Prometheus label", quote(key));
    if (op == Operator::GreaterThan || op == Operator::LessThan)
      return fail("Prometheus cannot compare {} as a number", key);
    const bool negated = op == Operator::NotIn || op == Operator::Exists;
    matchers.push_back(matcher(key, values.empty() ? std::vector<std::string>{""} : values, negated));
  }
  return matchers;
}

std::string narrowed(std::string_view series_selector, std::string_view matchers) {
  const size_t brace = series_selector.find('{');
  if (matchers.empty()) return std::string(series_selector);
  if (brace == std::string_view::npos) return fmt::format("{}{{{}}}", series_selector, matchers);
  return fmt::format("{}{},{}", series_selector.substr(0, brace + 1), matchers,
                     series_selector.substr(brace + 1));
}

std::string covering(const std::set<std::string>& names) {
  constexpr size_t kMostAlternatives = 40;
  constexpr size_t kMostOpenParts = 4;
  for (size_t open = 0; open <= kMostOpenParts; ++open) {
    std::set<std::string> forms;
    for (const std::string& name : names) {
      std::string_view stem = name;
      std::string rest;
      for (size_t i = 0; i < open && stem.find('-') != std::string_view::npos; ++i) {
        stem = stem.substr(0, stem.rfind('-'));
        rest += "-[^-]*";
      }
      forms.insert(literally(stem) + rest);
      if (forms.size() > kMostAlternatives) break;
    }
    if (forms.size() <= kMostAlternatives) return join({forms.begin(), forms.end()}, "|");
  }
  return ".+";
}

// The few characters of generated parts keep the pods of web-api from passing for those of web.
std::string pod_name_pattern(const kube::Reference& workload) {
  constexpr size_t kLongestPrefix = 58;  // The API server cuts a longer one before it adds five characters.
  constexpr size_t kLongestHash = 10;
  const std::string generated = fmt::format("[{}]", kGeneratedCharacters);
  const std::string prefix = workload.name + "-";
  const std::string kind = lowercase(workload.kind);
  const bool cut = prefix.size() + kLongestHash + 1 > kLongestPrefix;
  if (kind == "pod") return literally(workload.name);
  if (kind == "statefulset") return literally(prefix) + "[0-9]+";
  if (kind == "cronjob")
    return fmt::format("{}[0-9]{{{},10}}(-[0-9]+)?-?{}{{5}}", literally(prefix), cut ? 1 : 8, generated);

  const std::string kept = literally(prefix.substr(0, kLongestPrefix));
  std::string direct = fmt::format("{}{}{{5}}", kept, generated);
  if (kind == "replicaset" || kind == "daemonset" || kind == "replicationcontroller") return direct;
  if (kind == "job") return fmt::format("{}([0-9]{{1,5}}-)?{}{{5}}", kept, generated);
  const std::string hashed =
      fmt::format("{0}{1}{{{2},10}}{3}{1}{{5}}", kept, generated, cut ? 0 : 6, cut ? "-?" : "-");
  return kind == "deployment" ? hashed : fmt::format("({}|{}|{}[0-9]+)", hashed, direct, literally(prefix));
}

std::string duration(Duration span) {
  return fmt::format("{}s", std::chrono::ceil<std::chrono::seconds>(span).count());
}

}  // namespace headroom::metrics::promql
