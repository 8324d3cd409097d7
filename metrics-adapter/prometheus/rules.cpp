#include "metrics-adapter/prometheus/rules.h"

#include <algorithm>
#include <cctype>

#include "base/formats/yaml.h"
#include "base/text/text.h"
#include "metrics-adapter/prometheus/promql.h"

namespace headroom::metrics {
namespace {

Template::Fields fields_of(const kube::Kind& kind) {
  std::string group = kind.group;
  std::ranges::replace_if(group, [](char c) { return c == '.' || c == '-'; }, '_');
  return {{"Group", group}, {"Resource", kind.singular}};
}

std::string required(JsonView object, std::string_view key) {
  if (trim(object[key].view()).empty()) object.reject(fmt::format("it lacks {}", key));
  return object[key].string();
}

Template decode_query(JsonView object, std::string_view key) {
  return object[key].value_or_reject(Template::parse(required(object, key), query_field_names()));
}

Pattern decode_pattern(JsonView json) {
  return json.value_or_reject(Pattern::compile(json.view().empty() ? ".*" : json.string()));
}

ResourceLabels decode_resource_labels(JsonView json) {
  allow_only(json, "template overrides namespaced");
  ResourceLabels labels{.otherwise = json["template"].value_or_reject(
                            Template::parse(json["template"].view(), fields_of(kube::kPodKind))),
                        .namespaced = !json["namespaced"] || json["namespaced"].boolean()};
  for (const auto& [label, resource] : json["overrides"].fields()) {
    allow_only(resource, "group resource");
    if (!promql::is_label_name(label)) resource.reject("this cannot be the name of a Prometheus label");
    const std::string group = resource["group"].string();
    labels.overrides.emplace_back(label, required(resource, "resource") + (group.empty() ? "" : "." + group));
  }
  return labels;
}

Rule::Filter decode_filter(JsonView json) {
  allow_only(json, "is isNot");
  const bool must_match = !json["is"].view().empty();
  if (must_match != json["isNot"].view().empty()) json.reject("it needs either is or isNot");
  return {decode_pattern(json[must_match ? "is" : "isNot"]), must_match};
}

Rule decode_rule(JsonView json) {
  allow_only(json, "seriesQuery seriesFilters resources name metricsQuery");
  const JsonView name = json["name"];
  allow_only(name, "matches as");
  Rule rule{.series_query = std::string(trim(required(json, "seriesQuery"))),
            .filters = json["seriesFilters"].each(decode_filter),
            .resources = decode_resource_labels(json["resources"]),
            .name_matches = decode_pattern(name["matches"]),
            .name_as = name["as"].string(),
            .query = decode_query(json, "metricsQuery")};
  if (!rule.name_as.empty()) return rule;
  if (rule.name_matches.groups() > 1) name.reject("`matches` has several groups, so it needs `as`");
  rule.name_as = fmt::format("${}", rule.name_matches.groups());
  return rule;
}

ResourceRule decode_resource_rule(JsonView parent, std::string_view key) {
  const JsonView json = parent[key];
  if (!json) parent.reject(fmt::format("it lacks {}", key));
  allow_only(json, "containerQuery nodeQuery resources containerLabel");
  return {decode_query(json, "containerQuery"), decode_query(json, "nodeQuery"),
          decode_resource_labels(json["resources"]), required(json, "containerLabel")};
}

Rules decode_rules(JsonView file) {
  if (file["kind"].view() == "ConfigMap") {
    const auto data = file["data"].fields();
    if (data.size() != 1) file.reject("the ConfigMap must hold exactly one file");
    return data.front().second.value_or_reject(parse_rules(data.front().second.string()));
  }
  allow_only(file, "rules externalRules resourceRules automaticMetrics");
  if (file["rules"].is_object())
    file["rules"].reject("this looks like the Helm chart's values; give the file that the chart renders");
  Rules all{.automatic_metrics = !file["automaticMetrics"] || file["automaticMetrics"].boolean()};
  for (const std::string_view list : {"rules", "externalRules"}) {
    for (Rule& rule : file[list].each(decode_rule)) {
      rule.external = list != "rules";
      all.rules.push_back(std::move(rule));
    }
  }
  if (const JsonView json = file["resourceRules"]; !json.fields().empty()) {
    allow_only(json, "cpu memory window");
    all.resources = {
        decode_resource_rule(json, "cpu"), decode_resource_rule(json, "memory"),
        json["window"] ? json["window"].value_or_reject(parse_duration(json["window"].view())) : 0s};
  }
  return all;
}

struct Parts {
  std::vector<std::string> matchers;
  kube::Labels values;
  std::vector<std::string> group_by;
};

Template::Fields to_fields(const std::string& series, const Parts& parts) {
  return {{"Series", series},
          {"LabelMatchers", join(parts.matchers, ",")},
          {"LabelValuesByName", parts.values},
          {"GroupBy", join(parts.group_by, ",")},
          {"GroupBySlice", parts.group_by}};
}

// A template may put these between quotes of any kind, and into a regular expression.
Result<> add_values(const std::string& label, const std::vector<std::string>& values, Parts& parts) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("-_.:/").find(c) != std::string_view::npos;
  };
  for (const std::string& value : values) {
    if (!std::ranges::all_of(value, is_plain)) return fail("{} cannot be written into a query", quote(value));
  }
  parts.values[label] = join(values, "|");
  return {};
}

Result<> add_objects(const std::string& label, const std::vector<std::string>& names, Parts& parts) {
  parts.matchers.push_back(promql::one_of(label, names));
  return add_values(label, names, parts);
}

void add_pattern(const std::string& label, const std::string& pattern, Parts& parts) {
  const std::string quoted = promql::quote(pattern);
  parts.matchers.push_back(label + "=~" + quoted);
  parts.values[label] = quoted.substr(1, quoted.size() - 2);
}

Result<Parts> parts_for(const kube::Selector& selector) {
  Result<std::vector<std::string>> matchers = promql::matchers_of(selector);
  if (!matchers) return fail(matchers.error());
  Parts parts{std::move(*matchers)};
  for (const kube::Requirement& requirement : selector.requirements()) {
    if (const Result<> added = add_values(requirement.key, requirement.values, parts); !added)
      return fail(added.error());
  }
  return parts;
}

}  // namespace

std::string ResourceLabels::label_for(const kube::Kind& kind, const kube::Kinds& kinds) const {
  for (const auto& [label, resource] : overrides) {
    const kube::Kind* named = kinds.find(resource);
    if (named != nullptr && named->plural == kind.plural && named->group == kind.group) return label;
  }
  const std::string label = otherwise.render(fields_of(kind));
  const bool taken = std::ranges::any_of(overrides, [&](const auto& entry) { return entry.first == label; });
  return promql::is_label_name(label) && !taken ? label : "";
}

std::optional<std::string> Rule::metric_name(const std::string& series) const {
  const auto passes = [&](const Filter& filter) {
    return filter.pattern.found_in(series) == filter.must_match;
  };
  if (!promql::is_metric_name(series) || !std::ranges::all_of(filters, passes)) return std::nullopt;
  std::optional<std::string> name = name_matches.expand(series, name_as);
  return name && !name->empty() && name->find('/') == std::string::npos ? name : std::nullopt;
}

Result<Rules> parse_rules(const std::string& yaml) {
  const Result<std::vector<std::string>> documents = yaml_to_json(yaml);
  if (!documents) return fail(documents.error());
  // An empty file is most often one that is just being written.
  if (documents->size() != 1) return fail("it holds {} YAML documents, and needs one", documents->size());
  return decode_json(documents->front(), decode_rules);
}

Template::Fields query_field_names() {
  return to_fields("", {});
}

Result<Query> write_query(const Template& query, const std::string& series, const QuerySubject& subject,
                          const ResourceLabels& resources, const kube::Kinds& kinds,
                          const std::string& also_group_by) {
  const auto refuse = [](const Error& error) { return fail(Error{error.message, http::kBadRequest}); };
  Result<Parts> parts = parts_for(subject.selector);
  if (!parts) return refuse(parts.error());
  Result<> added;
  Query written;
  // After the selector, so that these replace its values.
  if (!subject.ns.empty() && (resources.namespaced || subject.kind != nullptr)) {
    const std::string label = resources.label_for(kube::kNamespaceKind, kinds);
    if (label.empty())
      return fail(
          "its rule names no label for the namespace; add one under resources, or `namespaced: false` to an "
          "external rule");
    if (!kube::is_valid_name(subject.ns) || subject.ns.find('.') != std::string::npos)
      return refuse({quote(subject.ns) + " is not a namespace"});
    added = add_objects(label, {subject.ns}, *parts);
  }
  if (subject.kind != nullptr) {
    written.object_label = resources.label_for(*subject.kind, kinds);
    if (written.object_label.empty())
      return fail("its rule names no label for {}", subject.kind->qualified_name());
    parts->group_by.push_back(written.object_label);
    if (subject.name_pattern.empty()) added = add_objects(written.object_label, subject.names, *parts);
    if (!subject.name_pattern.empty()) add_pattern(written.object_label, subject.name_pattern, *parts);
  }
  if (!added) return refuse(added.error());
  if (!also_group_by.empty()) parts->group_by.push_back(also_group_by);
  written.promql = query.render(to_fields(series, *parts));
  return written;
}

}  // namespace headroom::metrics
