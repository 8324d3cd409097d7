#include "kube/objects/pod.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

#include "base/text/text.h"
#include "kube/objects/enum_names.h"

namespace headroom::kube {
namespace {

using namespace std::string_view_literals;

constexpr std::array kImageWords{
    "aspnet"sv,   "cassandra"sv, "corretto"sv, "dotnet"sv,     "elasticsearch"sv, "flink"sv,   "java"sv,
    "jdk"sv,      "jenkins"sv,   "jetty"sv,    "jre"sv,        "jvm"sv,           "kafka"sv,   "keycloak"sv,
    "logstash"sv, "nodejs"sv,    "openjdk"sv,  "opensearch"sv, "quarkus"sv,       "solr"sv,    "sonarqube"sv,
    "spark"sv,    "spring"sv,    "temurin"sv,  "tomcat"sv,     "trino"sv,         "wildfly"sv, "zookeeper"sv};
// As parts of a name these say nothing: node-exporter, mongo-express.
constexpr std::array kImageNames{"mongo"sv, "mongodb"sv, "node"sv};
constexpr std::array kPrograms{"dotnet"sv, "java"sv, "node"sv, "npm"sv, "-jar"sv};
constexpr std::array kVariableParts{"ASPNETCORE_"sv, "CATALINA_"sv, "DOTNET_"sv,  "HEAP_OPTS"sv,
                                    "JAVA_"sv,       "JVM_"sv,      "NODE_ENV"sv, "NODE_OPTIONS"sv,
                                    "QUARKUS_"sv,    "SPRING_"sv};

bool has_word(std::string_view text, std::string_view separators, const auto& words) {
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find_first_of(separators);
    if (std::ranges::count(words, text.substr(0, end)) > 0) return true;
  }
  return false;
}

// Of -Xmx2g, or of Node.js's flag, which is in MiB. It is 0 if there is neither.
int64_t fixed_heap_in(std::string_view options) {
  for (const auto& [flag, plain_unit] : {std::pair("-Xmx"sv, 0), std::pair("--max-old-space-size="sv, 2)}) {
    const size_t start = options.rfind(flag);
    if (start == std::string_view::npos) continue;
    const std::string_view size = options.substr(start + flag.size());
    uint32_t count = 0;
    const auto digits =
        static_cast<size_t>(std::from_chars(size.begin(), size.end(), count).ptr - size.begin());
    const size_t unit = digits < size.size() ? "  kKmMgG"sv.find(size[digits], 2) : std::string_view::npos;
    return int64_t{count} << (10 *
                              (unit == std::string_view::npos ? plain_unit : static_cast<int>(unit / 2)));
  }
  return 0;
}

constexpr EnumNames<PodPhase, 5> kPhases{{"Pending", "Running", "Succeeded", "Failed", "Unknown"}};
constexpr EnumNames<Readiness, 2> kReadiness{{"True", "False"}};

// From what a container's spec shows: its image, command, environment and probes.
Heap decode_heap(JsonView container) {
  Heap heap = heap_of_image(container["image"].view());
  const auto read_options = [&](JsonView text) {
    if (!text.is_string()) return;
    heap.fixed_bytes = std::max(heap.fixed_bytes, fixed_heap_in(text.view()));
    heap.follows_limit |= text.view().find("RAMPercentage") != std::string_view::npos;
  };
  for (const JsonView words : {container["command"], container["args"]}) {
    for (const JsonView word : words.items()) {
      read_options(word);
      heap.follows_limit |= word.is_string() && has_word(word.view(), " /\n", kPrograms);
    }
  }
  for (const JsonView variable : container["env"].items()) {
    const std::string_view name = variable["name"].view();
    read_options(variable["value"]);
    heap.follows_limit |= variable["valueFrom"]["resourceFieldRef"]["resource"].view() == "limits.memory" ||
                          std::ranges::any_of(kVariableParts, [&](auto part) {
                            return name.find(part) != std::string_view::npos;
                          });
  }
  for (const char* probe : {"readinessProbe", "livenessProbe"}) {
    const std::string_view path = container[probe]["httpGet"]["path"].view();
    heap.follows_limit |= path.find("/actuator/") != std::string_view::npos || path.starts_with("/q/health");
  }
  heap.follows_limit &= heap.fixed_bytes == 0;
  return heap;
}

// With the API server's default, for manifests that have not been through it: a limit implies the request.
Container decode_container(JsonView json) {
  ResourceList requests = decode_resources(json["resources"]["requests"]);
  ResourceList limits = decode_resources(json["resources"]["limits"]);
  requests.merge(limits);
  Container container{json["name"].string(), std::move(requests), json["restartPolicy"].view() == "Always",
                      std::move(limits)};
  container.heap = decode_heap(json);
  for (const JsonView policy : json["resizePolicy"].items()) {
    if (policy["restartPolicy"].view() == "RestartContainer")
      container.restarts_to_resize.insert(policy["resourceName"].string());
  }
  return container;
}

std::vector<std::string> decode_images(JsonView spec) {
  std::vector<std::string> images;
  for (const JsonView containers : {spec["initContainers"], spec["containers"]}) {
    for (const JsonView container : containers.items()) images.push_back(container["image"].string());
  }
  return images;
}

std::vector<std::string> decode_recommender_arguments(JsonView spec) {
  std::vector<std::string> arguments;
  for (const JsonView container : spec["containers"].items()) {
    if (container["image"].view().find("recommender") == std::string_view::npos) continue;
    for (const JsonView words : {container["command"], container["args"]}) {
      for (const JsonView word : words.items()) arguments.push_back(word.string());
    }
  }
  return arguments;
}

Duration decode_grace(JsonView seconds) {
  constexpr int64_t kLongest = 365 * 24 * 3600;  // The API takes more than a Duration holds.
  return seconds ? std::chrono::seconds(std::clamp<int64_t>(seconds.int64(), 0, kLongest)) : PodShape().grace;
}

PodShape decode_shape(JsonView spec, const Labels& labels) {
  return {.containers = spec["containers"].each(decode_container),
          .init_containers = spec["initContainers"].each(decode_container),
          .pod_requests = decode_resources(spec["resources"]["requests"]),
          .overhead = decode_resources(spec["overhead"]),
          .scheduler_name = spec["schedulerName"].string(),
          .priority = spec["priority"].int32(),
          .constraints = decode_pod_constraints(spec, labels),
          .may_preempt = spec["preemptionPolicy"].view() != "Never",
          .images = decode_images(spec),
          .priority_class = spec["priorityClassName"].string(),
          .grace = decode_grace(spec["terminationGracePeriodSeconds"]),
          .recommender_arguments = decode_recommender_arguments(spec),
          .has_deadline = static_cast<bool>(spec["activeDeadlineSeconds"])};
}

// With no port named, it is the first that a container declares.
MetricsEndpoint decode_metrics_endpoint(JsonView object) {
  const JsonView annotations = object["metadata"]["annotations"];
  if (annotations["prometheus.io/scrape"].view() != "true") return {};
  MetricsEndpoint endpoint{annotations["prometheus.io/scheme"].string(),
                           annotations["prometheus.io/port"].string(),
                           annotations["prometheus.io/path"].string()};
  for (const JsonView container : object["spec"]["containers"].items()) {
    for (const JsonView port : container["ports"].items()) {
      if (endpoint.port.empty() || endpoint.port == port["name"].view())
        endpoint.port = std::to_string(port["containerPort"].int32());
    }
  }
  return endpoint;
}

ContainerFailure::Cause cause_of_waiting(std::string_view reason) {
  using Cause = ContainerFailure::Cause;
  constexpr std::array<std::string_view, 6> kOfImage{"ErrImagePull",      "ImagePullBackOff",
                                                     "InvalidImageName",  "ErrImageNeverPull",
                                                     "ImageInspectError", "RegistryUnavailable"};
  if (std::ranges::count(kOfImage, reason) > 0) return Cause::Image;
  return reason == "CreateContainerConfigError" || reason == "CreateContainerError" ||
                 reason == "RunContainerError"
             ? Cause::Setup
             : Cause::Exit;
}

// A restart or two in a pod's life is common, and is not worth the memory.
std::optional<ContainerFailure> decode_failure(JsonView json) {
  using Cause = ContainerFailure::Cause;
  constexpr int32_t kManyRestarts = 3;
  const JsonView state = json["state"];
  const JsonView ended = state["terminated"] ? state["terminated"] : json["lastState"]["terminated"];
  const std::string_view waiting = state["waiting"]["reason"].view();
  Cause cause = cause_of_waiting(waiting);
  if (cause == Cause::Exit && ended["reason"].view() == "OOMKilled") cause = Cause::OutOfMemory;
  const bool down = cause == Cause::Image || cause == Cause::Setup || waiting == "CrashLoopBackOff" ||
                    state["terminated"]["exitCode"].int32() != 0;
  const int32_t restarts = json["restartCount"].int32();
  if (!down && cause == Cause::Exit && (restarts < kManyRestarts || ended["exitCode"].int32() == 0))
    return std::nullopt;
  return ContainerFailure{json["name"].string(),
                          cause,
                          std::string(waiting),
                          ended["exitCode"].int32(),
                          restarts,
                          ended["finishedAt"].time().value_or(Time{}),
                          down};
}

void decode_container_status(JsonView json, Allocation& allocation, PodTrouble& trouble) {
  if (const JsonView resources = json["resources"]) {
    allocation.by_container[json["name"].string()] = {decode_resources(resources["requests"]),
                                                      decode_resources(resources["limits"]),
                                                      decode_resources(json["allocatedResources"])};
  }
  if (std::optional<ContainerFailure> failure = decode_failure(json))
    trouble.failures.push_back(std::move(*failure));
  trouble.container_down |= json["state"]["terminated"]["exitCode"].int32() != 0 ||
                            (json["state"]["waiting"] && json["lastState"]["terminated"]);
  for (const JsonView ended : {json["state"]["terminated"], json["lastState"]["terminated"]}) {
    if (ended["reason"].view() != "OOMKilled") continue;
    trouble.oom_kills.push_back({json["name"].string(), ended["finishedAt"].time().value_or(Time{})});
    return;
  }
}

Resize decode_resize(std::string_view type, JsonView condition) {
  if (condition["status"].view() == "False") return Resize::None;
  const std::string_view reason = condition["reason"].view();
  if (type == "PodResizePending") return reason == "Infeasible" ? Resize::Infeasible : Resize::Deferred;
  return reason == "Error" ? Resize::Failed : Resize::InProgress;
}

void decode_conditions(JsonView conditions, Pod& pod, Allocation& allocation, PodTrouble& trouble) {
  for (const JsonView condition : conditions.items()) {
    const std::string_view type = condition["type"].view();
    if (type == "Ready") {
      pod.ready = kReadiness.find(condition["status"].view()).value_or(Readiness::Unknown);
      pod.ready_changed = condition["lastTransitionTime"].time().value_or(Time{});
    } else if (type == "PodScheduled" && condition["status"].view() == "False") {
      pod.unscheduled = decode_condition(condition);
    } else if (type == "DisruptionTarget" && condition["status"].view() == "True") {
      trouble.disruption_reason = condition["reason"].string();
    } else if (type.starts_with("PodResize") && decode_resize(type, condition) > allocation.resize) {
      allocation.resize = decode_resize(type, condition);
      trouble.resize_since = condition["lastTransitionTime"].time().value_or(Time{});
    }
  }
}

// A container that shrinks frees nothing until the kubelet says so.
ResourceList running_requests(const Container& container, const Allocation& allocation) {
  const auto granted = allocation.by_container.find(container.name);
  if (granted == allocation.by_container.end()) return container.requests;
  ResourceList requests = granted->second.requests;
  raise_to(requests, granted->second.allocated);
  if (allocation.resize != Resize::Infeasible) raise_to(requests, container.requests);
  return requests;
}

}  // namespace

Heap heap_of_image(std::string_view image) {
  image = image.substr(0, image.find('@'));
  const std::string_view last = image.substr(image.rfind('/') + 1);
  return {std::ranges::count(kImageNames, last.substr(0, last.find(':'))) > 0 ||
          has_word(image, "/:-_.0123456789", kImageWords)};
}

const PodTrouble& Pod::trouble() const {
  static const PodTrouble none;
  return trouble_if_any ? *trouble_if_any : none;
}

PodPtr newest_of(const std::vector<PodPtr>& pods) {
  const auto rank = [](const PodPtr& pod) {
    return std::tuple(pod->active(), pod->meta.created, std::string_view(pod->meta.key.name));
  };
  return pods.empty() ? nullptr : *std::ranges::max_element(pods, {}, rank);
}

Pod decode_pod(JsonView object) {
  const JsonView status = object["status"];
  ObjectMeta meta = decode_meta(object);
  Shared<PodShape> shape = decode_shape(object["spec"], *meta.labels);
  Pod pod{.meta = std::move(meta),
          .shape = std::move(shape),
          .node_name = object["spec"]["nodeName"].view(),
          .phase = kPhases.find(status["phase"].view()).value_or(PodPhase::Pending),
          .started = status["startTime"].time(),
          .ip = status["podIP"].view(),
          .metrics_endpoint = decode_metrics_endpoint(object),
          .volumes = decode_pod_volumes(object["spec"])};
  Allocation allocation;
  PodTrouble trouble{.nominated_node = status["nominatedNodeName"].string(),
                     .failure_reason = status["reason"].string()};
  for (const JsonView containers : {status["initContainerStatuses"], status["containerStatuses"]}) {
    for (const JsonView container : containers.items())
      decode_container_status(container, allocation, trouble);
  }
  decode_conditions(status["conditions"], pod, allocation, trouble);
  pod.allocation = std::move(allocation);
  if (trouble != PodTrouble{}) pod.trouble_if_any = std::move(trouble);
  return pod;
}

ResourceList effective_requests(const PodShape& shape, const Allocation& allocation,
                                const ResourceList& defaults) {
  const auto with_defaults = [&](ResourceList requests) {
    requests.merge(defaults);
    return requests;
  };
  ResourceList running;
  ResourceList peak;
  for (const Container& init : shape.init_containers) {
    if (init.sidecar) {
      add_to(running, with_defaults(running_requests(init, allocation)));
    } else {
      ResourceList beside_earlier_sidecars = with_defaults(init.requests);
      add_to(beside_earlier_sidecars, running);
      raise_to(peak, beside_earlier_sidecars);
    }
  }
  for (const Container& container : shape.containers) {
    add_to(running, with_defaults(running_requests(container, allocation)));
  }
  raise_to(peak, running);
  for (const auto& [name, amount] : shape.pod_requests) peak[name] = amount;
  add_to(peak, shape.overhead);
  return peak;
}

}  // namespace headroom::kube
