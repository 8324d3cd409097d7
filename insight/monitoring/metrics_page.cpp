#include "insight/monitoring/metrics_page.h"

#include <array>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

namespace headroom::insight {
namespace {

void append_escaped(std::string& text, std::string_view value) {
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
}

}  // namespace

std::string MetricsPage::labels(std::initializer_list<std::pair<std::string_view, std::string_view>> pairs) {
  size_t size = 0;
  for (const auto& [name, value] : pairs) size += name.size() + value.size() + std::size(R"(="",)");
  std::string text;
  text.reserve(size);
  for (const auto& [name, value] : pairs) {
    text.append(text.empty() ? "" : ",").append(name).append("=\"");
    append_escaped(text, value);
    text += '"';
  }
  return text;
}

void MetricsPage::family(std::string_view name, std::string_view help) {
  name_ = name;
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                       name.ends_with("_total") ? "counter" : "gauge");
}

void MetricsPage::sample(std::string_view labels, std::optional<double> value) {
  if (!value || !std::isfinite(*value)) return;
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), *value).ptr;
  text_ += name_;
  if (!labels.empty()) text_.append("{").append(labels).append("}");
  text_.append(" ").append(digits.cbegin(), end).append("\n");
}

}  // namespace headroom::insight
