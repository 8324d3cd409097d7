#include "insight/workloads/documents.h"

#include "base/formats/json_writer.h"
#include "base/http/message.h"
#include "insight/api.h"
#include "insight/workloads/explainer.h"

namespace headroom::insight {
namespace {

constexpr kube::EnumNames<Scaling::Role, 4> kRoles{{"Manages", "StandsBy", "Observes", "Published"}};
constexpr kube::EnumNames<Rescale::By, 3> kRescalers{{"Headroom", "OtherController", "SomeoneElse"}};

template <class T, class Plain>
concept Is = std::is_same_v<std::remove_const_t<T>, Plain>;

// Each lists the fields of one struct, for a FieldWriter or a FieldReader.

void list_fields(Is<kube::WorkloadId> auto& id, const auto& field) {
  field("namespace", id.ns);
  field("kind", id.kind);
  field("name", id.name);
}

void list_fields(Is<Trouble> auto& trouble, const auto& field) {
  field("kind", trouble.kind, kTroubles);
  field.unless_empty("object", trouble.object);
  field("message", trouble.message);
  field("since", trouble.since);
  field.unless_empty("remedy", trouble.remedy);
  field.unless_empty("commands", trouble.commands);
}

void list_fields(Is<Paused> auto& pause, const auto& field) {
  field.unless_empty("object", pause.object);
  field("replicas", pause.replicas);
  field.unless_empty("by", pause.by);
  field("since", pause.since);
  field("until", pause.until);
  field("summary", pause.summary);
  field("resume", pause.resume);
}

void list_fields(Is<MetricReading> auto& reading, const auto& field) {
  field("metric", reading.metric);
  field.unless_empty("value", reading.value);
  field("target", reading.target);
  field("ratio", reading.ratio);
  field("demand", reading.demand);
  field("replicas", reading.replicas);
  field.unless_empty("error", reading.error);
}

void list_fields(Is<Rescale> auto& change, const auto& field) {
  field("time", change.time);
  field("from", change.from);
  field("to", change.to);
  field("by", change.by, kRescalers);
  field("reason", change.reason);
}

void list_fields(Is<Scaling> auto& scaling, const auto& field) {
  field("object", scaling.object);
  field("role", scaling.role, kRoles);
  field("minReplicas", scaling.min_replicas);
  field("maxReplicas", scaling.max_replicas);
  field("replicas", scaling.replicas);
  field("desiredReplicas", scaling.desired);
  field("neededReplicas", scaling.needed);
  field("readings", scaling.readings);
  field("summary", scaling.summary);
  field("atMinSince", scaling.at_min_since);
  field("atMaxSince", scaling.at_max_since);
  field("changes", scaling.changes);
}

void list_fields(Is<ContainerAdvice> auto& advice, const auto& field) {
  field("container", advice.container);
  field("resource", advice.resource);
  field("requested", advice.requested);
  field("target", advice.target);
  field("lowerBound", advice.lower_bound);
  field("upperBound", advice.upper_bound);
  field.unless_empty("reason", advice.reason);
}

void list_fields(Is<Sizing> auto& sizing, const auto& field) {
  field("object", sizing.object);
  field("mode", sizing.mode);
  field("advice", sizing.advice);
  field("summary", sizing.summary);
}

void list_fields(Is<WorkloadStatus> auto& status, const auto& field) {
  field("workload", status.id);
  field("scaling", status.scaling);
  field("sizing", status.sizing);
  field("troubles", status.troubles);
  field("pendingPods", status.pending_pods);
  field("summary", status.summary);
  field.unless_empty("pauses", status.pauses);
  field("clusterPause", status.cluster_pause);
}

void list_fields(Is<PendingPods> auto& pending, const auto& field) {
  field("workload", pending.workload);
  field("pods", pending.pods);
  field("since", pending.since);
  field("reason", pending.reason);
  field.unless_empty("remedy", pending.remedy);
}

void list_fields(Is<Passage> auto& passage, const auto& field) {
  field("topic", passage.topic);
  field("lines", passage.lines);
}

void list_fields(Is<NextChange> auto& next, const auto& field) {
  field("time", next.time);
  field("replicas", next.replicas);
}

void list_fields(Is<Reasoning> auto& reasoning, const auto& field) {
  field("object", reasoning.object);
  field("headline", reasoning.headline);
  field("passages", reasoning.passages);
  field("decided", reasoning.decided);
  field("nextChange", reasoning.next_change);
}

// The fields of its status stand beside these.
void list_fields(Is<Explanation> auto& explanation, const auto& field) {
  field("time", explanation.time);
  field("reasoning", explanation.reasoning);
  field("pending", explanation.pending);
}

// A field that is nullopt is left out, as in any Kubernetes object.
struct FieldWriter {
  Json& json;

  void operator()(const char* key, const auto& value) const { json[key] = to_value(value); }
  void operator()(const char* key, auto value, const auto& names) const { json[key] = names[value]; }
  template <class T>
  void operator()(const char* key, const std::optional<T>& value) const {
    if (value) json[key] = to_value(*value);
  }
  void unless_empty(const char* key, const auto& value) const {
    if (!value.empty()) json[key] = to_value(value);
  }

  static Json to_value(const std::string& text) { return text; }
  static Json to_value(int32_t number) { return number; }
  static Json to_value(double number) { return number; }
  static Json to_value(Time time) { return format_time(time); }
  template <class T>
  static Json to_value(const std::vector<T>& items) {
    Json array = Json::array();
    for (const T& item : items) array.push_back(to_value(item));
    return array;
  }
  static Json to_value(const auto& record) {
    Json object;
    list_fields(record, FieldWriter{object});
    return object;
  }
};

// A field that is absent reads as empty, but for an enum.
struct FieldReader {
  JsonView json;

  void operator()(const char* key, auto& value) const { read(json[key], value); }
  void operator()(const char* key, auto& value, const auto& names) const { value = names.decode(json[key]); }
  void unless_empty(const char* key, auto& value) const { read(json[key], value); }

  static void read(JsonView from, std::string& text) { text = from.string(); }
  static void read(JsonView from, int32_t& number) { number = from.int32(); }
  static void read(JsonView from, double& number) {
    const std::optional<double> parsed = from ? parse_double(from.dump()) : 0.0;
    if (!parsed) from.reject("it is not a number");
    number = *parsed;
  }
  static void read(JsonView from, Time& time) { time = from.time().value_or(Time()); }
  template <class T>
  static void read(JsonView from, std::optional<T>& value) {
    if (from) read(from, value.emplace());
  }
  template <class T>
  static void read(JsonView from, std::vector<T>& items) {
    for (const JsonView item : from.items()) read(item, items.emplace_back());
  }
  static void read(JsonView from, auto& record) { list_fields(record, FieldReader{from}); }
};

Result<Explanation> explain_by_name(const WorkloadExplainer& workloads, const kube::ObjectKey& key) {
  const size_t dot = key.name.find('.');
  if (dot == std::string::npos)
    return fail(Error{quote(key.name) + " is not KIND.NAME, such as Deployment.web", http::kNotFound});
  return workloads.explain({key.ns, key.name.substr(0, dot), key.name.substr(dot + 1)});
}

}  // namespace

std::string api_name(const kube::WorkloadId& id) {
  return id.kind + "." + id.name;
}

Json encode(const WorkloadStatus& status) {
  Json json = FieldWriter::to_value(status);
  for (Json& scaling : json["scaling"]) {
    for (Json& change : scaling["changes"]) change.erase("reason");
  }
  return json;
}

Json encode(const PendingPods& pending) {
  return FieldWriter::to_value(pending);
}

Json encode(const Explanation& explanation) {
  Json json = FieldWriter::to_value(explanation.status);
  list_fields(explanation, FieldWriter{json});
  return json;
}

WorkloadStatus decode_status(JsonView json) {
  WorkloadStatus status;
  list_fields(status, FieldReader{json});
  return status;
}

Explanation decode_explanation(JsonView json) {
  Explanation explanation{.status = decode_status(json)};
  list_fields(explanation, FieldReader{json});
  return explanation;
}

void offer(const WorkloadExplainer& workloads, Api& api) {
  const auto get_status = [&workloads](const kube::ObjectKey& key) {
    return explain_by_name(workloads, key).map([](const Explanation& found) { return encode(found.status); });
  };
  const auto list_statuses = [&workloads](const std::string& ns, const ServedResource::Emit& emit) {
    return workloads.walk_statuses(ns, [emit](const WorkloadStatus& status) {
      emit({status.id.ns, api_name(status.id)}, encode(status));
    });
  };
  const auto get_explanation = [&workloads](const kube::ObjectKey& key) {
    return explain_by_name(workloads, key).map([](const Explanation& found) { return encode(found); });
  };
  api.add({kStatusResource, "AutoscaledWorkload", true, get_status, list_statuses});
  api.add({kExplanationResource, "Explanation", true, get_explanation});
}

}  // namespace headroom::insight
