#include "base/formats/yaml.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include "base/files.h"
#include "base/formats/json_writer.h"
#include "base/text/text.h"

namespace headroom {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

// A leading zero makes it octal, as in `defaultMode: 0644`.
std::optional<int64_t> whole_number(const std::string& text) {
  const std::string sign = text.starts_with('-') ? "-" : "";
  const std::string digits = text.substr(sign.size());
  for (const auto& [prefix, base] :
       {std::pair<std::string_view, int>{"0x", 16}, {"0o", 8}, {"0b", 2}, {"0", 8}}) {
    if (digits.size() > prefix.size() && digits.starts_with(prefix) && digits[prefix.size()] != '-')
      return parse_integer(sign + digits.substr(prefix.size()), base);
  }
  return parse_integer(text);
}

// What an unquoted scalar means.
Json plain_scalar(const std::string& text) {
  if (is_one_of(text, {"true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON"})) return true;
  if (is_one_of(text, {"false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF"})) {
    return false;
  }
  std::string digits = text.substr(text.starts_with('+') ? 1 : 0);
  if (!digits.starts_with('_')) std::erase(digits, '_');
  if (const auto whole = whole_number(digits)) return *whole;
  const double number = parse_double(digits).value_or(NAN);
  if (!std::isfinite(number)) return text;
  // kubectl sends 3.0 as 3, so it serves where a whole number is needed.
  constexpr double kExactLimit = 9e15;
  if (number == std::trunc(number) && std::abs(number) < kExactLimit) return static_cast<int64_t>(number);
  return number;
}

// yaml-cpp would read a file whose lines end in carriage returns alone as one line.
std::string with_line_feeds(std::string text) {
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

std::string too_deep() {
  return fmt::format("nested deeper than the limit of {} levels", kDeepestYaml);
}

class Converter {
 public:
  explicit Converter(size_t largest = kLargestExpandedYaml) : largest_(largest) {}

  Json convert(const YAML::Node& node, int depth) {
    if (depth > kDeepestYaml) throw YAML::Exception(node.Mark(), too_deep());
    spend(node);
    if (node.IsScalar()) return node.Tag() == "?" ? plain_scalar(node.Scalar()) : Json(node.Scalar());
    if (node.IsMap()) return convert_map(node, depth);
    if (!node.IsSequence()) return nullptr;
    Json items = Json::array();
    for (const YAML::Node& item : node) items.push_back(convert(item, depth + 1));
    return items;
  }

 private:
  Json convert_map(const YAML::Node& node, int depth) {
    Json fields = Json::object();
    for (const auto& field : node) {
      if (!field.first.IsScalar()) throw YAML::Exception(field.first.Mark(), "a key must be plain text");
      spend(field.first);
      Json value = convert(field.second, depth + 1);
      if (field.first.Scalar() != "<<") {
        fields[field.first.Scalar()] = std::move(value);
        continue;
      }
      for (const Json& source : value.is_array() ? value : Json::array({value})) {
        if (!source.is_object()) throw YAML::Exception(field.first.Mark(), "<< merges only maps");
        fields.insert(source.begin(), source.end());
      }
    }
    return fields;
  }

  void spend(const YAML::Node& node) {
    constexpr size_t kCostOfANode = 32;
    size_ += kCostOfANode + (node.IsScalar() ? node.Scalar().size() : 0);
    if (size_ > largest_) {
      const bool small = largest_ < size_t{1} << 20U;
      throw YAML::Exception(node.Mark(),
                            fmt::format("with its aliases written out it passes the limit of {} {}",
                                        largest_ >> (small ? 10U : 20U), small ? "KiB" : "MiB"));
    }
  }

  size_t largest_;
  size_t size_ = 0;
};

// Errs toward quoting: YAML 1.1 also reads 0x1F, 1_000, 1:30 and 2026-01-31 as other things than text.
bool needs_quotes(const std::string& text) {
  const std::string_view unit =
      std::string_view(text).substr(std::min(text.find_first_not_of("0123456789."), text.size()));
  if (text.empty() || unit.empty()) return true;
  if (unit.size() < text.size()) return !is_one_of(unit, {"m", "k", "M", "G", "Ki", "Mi", "Gi"});
  return std::isalpha(static_cast<unsigned char>(text.front())) == 0 || !plain_scalar(text).is_string() ||
         lowercase(text) == "null";
}

void emit_text(YAML::Emitter& out, const std::string& text) {
  if (needs_quotes(text) || printable(text) != text) out << YAML::DoubleQuoted;
  out << text;
}

void emit(YAML::Emitter& out, const Json& value) {
  if (value.is_string()) {
    emit_text(out, value.get<std::string>());
  } else if (value.is_object()) {
    out << (value.empty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& [key, field] : value.items()) {
      emit_text(out, key);
      emit(out, field);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << (value.empty() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const Json& item : value) emit(out, item);
    out << YAML::EndSeq;
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << value.dump();
  }
}

// The library's own words seldom name what a paste or an editor has left in a file.
std::string likely_cause(const std::string& text) {
  const std::string lines = with_line_feeds(text);
  int number = 0;
  for (const std::string_view line : split(lines, '\n')) {
    const auto because = [at = ++number](std::string_view what) {
      return fmt::format(" (line {} {})", at, what);
    };
    if (line.starts_with("```")) return because("is a Markdown fence");
    if (line.find('\t') < line.find_first_not_of(" \t")) return because("is indented with a tab");
    if (line.find("\xC2\xA0") != std::string_view::npos) return because("has a no-break space");
    if (trim(line).starts_with("{{") || line.find(": {{") != std::string_view::npos)
      return because("looks like a template; render it first, as with `helm template`");
  }
  return "";
}

}  // namespace

Result<std::vector<std::string>> yaml_to_json(const std::string& text, size_t largest_expanded) {
  try {
    Converter converter(largest_expanded);
    std::vector<std::string> documents;
    for (const YAML::Node& document : YAML::LoadAll(with_line_feeds(text))) {
      if (!document.IsNull()) documents.push_back(to_text(converter.convert(document, 0)));
    }
    return documents;
  } catch (const YAML::DeepRecursion& error) {
    return fail("line {}: {}", error.mark.line + 1, too_deep());
  } catch (const YAML::Exception& error) {
    return fail("line {}, column {}: {}{}", error.mark.line + 1, error.mark.column + 1, one_line(error.msg),
                likely_cause(text));
  }
}

Result<std::vector<std::string>> yaml_annotation_to_json(const std::string& text) {
  constexpr size_t kLargestKib = 32;
  if (text.size() > kLargestKib << 10U) return fail("it passes the limit of {} KiB", kLargestKib);
  return yaml_to_json(text, 4 * kLargestKib << 10U);
}

Result<std::vector<std::string>> read_yaml_file(const std::string& path) {
  const Result<std::string> text = read_file(path);
  if (!text) return fail(text.error());
  auto documents = yaml_to_json(*text);
  if (!documents) return fail("{}: {}", path, documents.error().message);
  return documents;
}

Json type_plain_scalar(const std::string& text) {
  return plain_scalar(text);
}

std::string to_yaml(JsonView value) {
  YAML::Emitter out;
  emit(out, Json::parse(value.dump()));
  return printable_document(out.c_str()) + "\n";
}

}  // namespace headroom
