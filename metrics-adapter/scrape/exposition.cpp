#include "metrics-adapter/scrape/exposition.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/text/text.h"

namespace headroom::metrics {
namespace {

constexpr size_t kMostLabels = 128;
constexpr double kLatestMillisecond = 1e14;

constexpr auto kInNames = [] {
  std::array<bool, 256> table{};
  for (const char each : std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:"))
    table[static_cast<unsigned char>(each)] = true;
  return table;
}();

// Function objects, which are inlined: they see nearly every byte of every page.
constexpr auto kIsNameCharacter = [](char c) { return kInNames[static_cast<unsigned char>(c)]; };

constexpr auto kIsBlank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };

class Line {
 public:
  explicit Line(std::string_view text) : rest_(text) { skip(0); }

  bool done() const { return rest_.empty(); }
  std::string_view name() { return up_to(std::ranges::find_if_not(rest_, kIsNameCharacter)); }
  std::string_view word() { return up_to(std::ranges::find_if(rest_, kIsBlank)); }

  bool take(char c) {
    const bool found = rest_.starts_with(c);
    if (found) skip(1);
    return found;
  }

  std::optional<std::string_view> quoted() {
    if (!rest_.starts_with('"')) return std::nullopt;
    size_t end = std::min(rest_.find('"', 1), rest_.size());
    if (rest_[end - 1] == '\\') {  // Only then can that quote be an escaped one.
      end = 1;
      while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
    }
    if (end >= rest_.size()) return std::nullopt;
    const std::string_view inside = rest_.substr(1, end - 1);
    skip(end + 1);
    return inside;
  }

 private:
  void skip(size_t count) {
    while (count < rest_.size() && kIsBlank(rest_[count])) ++count;
    rest_.remove_prefix(count);
  }

  std::string_view up_to(std::string_view::iterator end) {
    const std::string_view taken(rest_.begin(), end);
    skip(taken.size());
    return taken;
  }

  std::string_view rest_;
};

Result<> read_labels(Line& line, ExposedSample& sample) {
  sample.labels.clear();
  if (!line.take('{')) return {};
  while (!line.take('}')) {
    const std::string_view name = line.name();
    const std::optional<std::string_view> value =
        !name.empty() && line.take('=') ? line.quoted() : std::nullopt;
    if (!value) return fail(R"(expected name="value" or a closing brace)");
    if (sample.labels.size() == kMostLabels) return fail("it passes the limit of {} labels", kMostLabels);
    sample.labels.emplace_back(name, *value);
    line.take(',');
  }
  return {};
}

bool is_declared_counter(std::string_view name, std::string_view family, std::string_view type) {
  return name.starts_with(family) &&
         std::ranges::count(counter_suffixes(type), name.substr(family.size())) > 0;
}

bool has_series(std::string_view page, const std::string& name) {
  for (size_t at = page.find(name); at != std::string_view::npos; at = page.find(name, at + 1)) {
    const size_t end = at + name.size();
    if ((at == 0 || page[at - 1] == '\n') && end < page.size() && !kIsNameCharacter(page[end])) return true;
  }
  return false;
}

Result<> read_sample(Line& line, ExposedSample& sample) {
  if (Result<> labels = read_labels(line, sample); !labels) return labels;
  const std::optional<double> value = parse_sample_value(line.word());
  if (!value) return fail("expected a number");
  sample.value = *value;
  sample.time.reset();
  if (line.done() || line.take('#')) return {};  // An OpenMetrics exemplar may follow.
  const std::optional<double> milliseconds = parse_sample_value(line.word());
  if (!milliseconds || std::isnan(*milliseconds)) return fail("expected a time in milliseconds");
  sample.time = Time(
      std::chrono::milliseconds(static_cast<int64_t>(std::clamp(*milliseconds, 0.0, kLatestMillisecond))));
  return {};
}

}  // namespace

std::string_view ExposedSample::label(std::string_view label_name) const {
  const auto found = std::ranges::find_if(labels, [&](const auto& pair) { return pair.first == label_name; });
  return found == labels.end() ? "" : found->second;
}

std::string unescape_label(std::string_view value) {
  std::string plain;
  for (size_t i = 0; i < value.size(); ++i) {
    const bool escaped = value[i] == '\\' && i + 1 < value.size();
    if (escaped) ++i;
    plain += escaped && value[i] == 'n' ? '\n' : value[i];
  }
  return plain;
}

std::optional<double> parse_sample_value(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse_double(text);
}

Result<> parse_exposition(std::string_view text, const std::function<bool(std::string_view)>& wanted,
                          const std::function<void(const ExposedSample&)>& on_sample) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const std::function<bool(const std::string&)> exists =
      [page = text, known = std::map<std::string, bool>()](const std::string& name) mutable {
        const auto [entry, is_new] = known.try_emplace(name);
        if (is_new) entry->second = has_series(page, name);
        return entry->second;
      };
  ExposedSample sample;
  std::string_view family;
  std::string_view type;
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find('\n'), text.size());
    Line line(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (line.take('#')) {
      if (line.word() != "TYPE") continue;
      family = line.word();
      type = line.word();
      continue;
    }
    sample.name = line.name();
    if (sample.name.empty() || !wanted(sample.name)) continue;
    if (const Result<> read = read_sample(line, sample); !read)
      return fail("line {}: {}", number, read.error().message);
    const Declared declared{is_declared_counter(sample.name, family, type),
                            type == "gauge" && sample.name == family};
    sample.type = type_of(sample.name, declared, exists);
    on_sample(sample);
  }
  return {};
}

}  // namespace headroom::metrics
