#include "operations/explain/explain_client.h"

#include <algorithm>
#include <tuple>

#include "base/async/ticker.h"
#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "hpa/actions.h"
#include "hpa/controller.h"
#include "hpa/reconciler.h"
#include "inputs/cluster/reader.h"
#include "insight/workloads/commands.h"
#include "insight/workloads/documents.h"
#include "insight/workloads/explainer.h"
#include "insight/workloads/wording.h"
#include "kube/objects/service.h"
#include "metrics-adapter/api_source.h"

// With no Headroom to ask, the same code answers from the objects that the user may read. It writes nothing
// to the cluster, and what it could not see goes to the notes.
namespace headroom::operations {
namespace {

using insight::Liveness;

constexpr Duration kLongestSync = 10s;
constexpr size_t kMostEvents = 8;

struct NoEvents final : kube::EventRecorder {
  void record(const kube::ApiResource& /*kind*/, const kube::ObjectMeta& /*subject*/,
              kube::Event /*event*/) override {}
};

// For a change of leader, and for a clock that differs from the holder's.
constexpr Duration kSlack = 30s;

Liveness decode_liveness(JsonView lease, Time now) {
  const JsonView spec = lease["spec"];
  const std::optional<Time> renewed = spec["renewTime"].time();
  if (!renewed) return {};
  const Duration lasts = std::chrono::seconds(spec["leaseDurationSeconds"].int32());
  const bool is_held = !spec["holderIdentity"].view().empty() && now - *renewed <= lasts + kSlack;
  return {is_held ? Liveness::State::Alive : Liveness::State::Lapsed, renewed};
}

struct Objects {
  kube::Cluster cluster;
  insight::ControllerLiveness controller_liveness;

  insight::WorkloadExplainer::Sources sources(Loop& loop, hpa::Controller* onlooker = nullptr) {
    return {loop, cluster, onlooker, nullptr, /*hpa_knows_past=*/false, controller_liveness};
  }
};

// Few who may see a namespace may see these too, so a gap is no matter.
void read_surroundings(inputs::RemoteCluster& remote, bool headroom_is_silent, Objects& objects) {
  const Time now = remote.loop().now();
  inputs::ClusterReader reader(remote, "");
  if (!objects.cluster.pods.all().empty()) reader.load(objects.cluster, {kube::kNodes});
  Liveness& headroom = objects.controller_liveness.headroom;
  std::string home;
  // An earlier install may have left a Lease in another namespace.
  const auto take_latest = [&](JsonView lease) {
    const Liveness found = decode_liveness(lease, now);
    if (found.renewed <= headroom.renewed) return;
    headroom = found;
    home = kube::decode_key(lease).ns;
  };
  reader.list(kube::kLeases, take_latest, {{"fieldSelector", "metadata.name=headroom"}});
  if (!headroom.renewed && headroom_is_silent) headroom.state = Liveness::State::Silent;
  const Result<std::string> stock =
      remote.get(kube::kLeases.path({"kube-system", "kube-controller-manager"}));
  objects.controller_liveness.stock =
      decode_reply(stock, [&](JsonView lease) { return decode_liveness(lease, now); }).value_or(Liveness());
  if (home.empty()) return;
  reader.load(objects.cluster, {kube::kNamespaces});
  if (const auto found = objects.cluster.namespaces.find({"", home})) objects.cluster.pause = found->pause;
}

Result<> read_objects(inputs::RemoteCluster& remote, const std::string& ns, bool headroom_is_silent,
                      Objects& objects, std::ostream& notes) {
  inputs::ClusterReader reader(remote, ns);
  if (Result<> hpas = reader.require(kube::kHpas, inputs::store_in(objects.cluster, kube::kHpas)); !hpas)
    return hpas;
  reader.load(objects.cluster, {kube::kAutoscalers, kube::kVerticalAutoscalers, kube::kDeployments,
                                kube::kStatefulSets, kube::kReplicaSets, kube::kReplicationControllers,
                                kube::kJobs, kube::kPods, kube::kResourceQuotas});
  return reader.outcome().map([&] {
    for (const std::string& note : reader.notes()) notes << "note: " << one_line(note) << ".\n";
    read_surroundings(remote, headroom_is_silent, objects);
  });
}

void keep_only_those_of(const insight::WorkloadStatus& status, kube::Cluster& cluster) {
  for (kube::Store<kube::Autoscaler>* store : {&cluster.hpas, &cluster.autoscalers}) {
    for (const auto& autoscaler : store->all_in(status.id.ns)) {
      if (std::ranges::count(status.scaling, hpa::key_of(*autoscaler).text(), &insight::Scaling::object) == 0)
        store->erase(autoscaler->meta.key);
    }
  }
}

// Has the real controller, which never leads here, sync once.
Result<insight::Explanation> explain_with_readings(inputs::RemoteCluster& remote, Objects& objects,
                                                   const kube::WorkloadId& id) {
  RealLoop& loop = remote.loop();
  Telemetry telemetry;
  NoEvents events;
  kube::Discovery discovery(loop, remote.client());
  metrics::ApiSource metrics(loop, remote.client(), discovery);
  const auto actions = hpa::api_actions(remote.client(), discovery);
  hpa::Controller controller(
      {loop, objects.cluster, metrics, *actions, events, telemetry, [] { return false; }},
      {.stock_hpas = hpa::StockHpas::Observe});
  const std::vector<const hpa::Reconciler*> reconcilers = controller.reconcilers_in(id.ns);
  for (const hpa::Reconciler* reconciler : reconcilers) {
    // Only a Headroom that has been running has those.
    if (insight::scales_on_forecasts(reconciler->autoscaler().spec)) return fail("its metrics are forecasts");
  }
  const insight::WorkloadExplainer workloads(objects.sources(loop, &controller));
  const Duration deadline = loop.uptime() + kLongestSync;
  const Ticker polling(loop, 5ms, [&] {
    if (std::ranges::none_of(reconcilers, &hpa::Reconciler::busy) || loop.uptime() > deadline) loop.stop();
  });
  loop.run();
  return workloads.explain(id);
}

// The API server keeps events for an hour, and folds like ones into the last.
std::vector<std::string> rescale_events(inputs::RemoteCluster& remote, const std::string& ns,
                                        const std::string& autoscaler) {
  const Time now = remote.loop().now();
  const std::vector<std::string_view> object = split(autoscaler, '/');
  const std::string fields =
      fmt::format("reason=SuccessfulRescale,involvedObject.kind={},involvedObject.name={}",
                  (object.front() == "hpa" ? kube::kHpas : kube::kAutoscalers).kind, object.back());
  std::multimap<Time, std::string, std::greater<>> events;
  const auto add = [&](JsonView event) {
    events.emplace(event["lastTimestamp"].time().value_or(now), event["message"].string());
  };
  if (!remote.list(kube::kEvents, ns, add, {{"fieldSelector", fields}})) return {};
  std::vector<std::string> lines;
  for (const auto& [time, message] : events) {
    if (lines.size() < kMostEvents)
      lines.push_back(insight::sentence(insight::relative_text(time, now) + ": " + message));
  }
  return lines;
}

// Also reads the autoscaler's metrics once, and its events.
Result<insight::Explanation> explain_from_objects(inputs::RemoteCluster& remote, const kube::WorkloadId& id,
                                                  std::ostream& notes, bool headroom_is_silent) {
  Objects objects;
  if (const Result<> read = read_objects(remote, id.ns, headroom_is_silent, objects, notes); !read)
    return fail(read.error());
  Result<insight::Explanation> explanation =
      insight::WorkloadExplainer(objects.sources(remote.loop())).explain(id);
  if (!explanation || explanation->status.scaling.empty()) return explanation;
  // First, since the loop must not run again once the controller has gone with requests in flight.
  std::vector<std::vector<std::string>> events;
  for (const insight::Scaling& scaling : explanation->status.scaling)
    events.push_back(rescale_events(remote, id.ns, scaling.object));
  keep_only_those_of(explanation->status, objects.cluster);
  if (auto fuller = explain_with_readings(remote, objects, id)) explanation = std::move(fuller);
  for (size_t i = 0; i < events.size(); ++i) explanation->reasoning[i].add("Events", events[i]);
  return explanation;
}

// One that the user may not ask may well be running.
bool is_silent(const Result<std::string>& answer) {
  return !answer && answer.error().http_status != http::kForbidden;
}

// So that its commands go to the cluster that was asked.
void add_cluster_flags(insight::WorkloadStatus& status, const std::string& cluster_flags) {
  const auto add = [&](std::string& command) { command = insight::on_cluster(command, cluster_flags); };
  for (insight::Trouble& trouble : status.troubles) std::ranges::for_each(trouble.commands, add);
  for (insight::Paused& pause : status.pauses) add(pause.resume);
  if (status.cluster_pause) add(status.cluster_pause->resume);
}

}  // namespace

bool ExplainClient::must_do_without(const Result<std::string>& answer) {
  from_headroom_ = answer || !inputs::is_out_of_reach(answer.error());
  if (!from_headroom_) notes_ << fmt::format("note: {}.\n", one_line(answer.error().message));
  return !from_headroom_;
}

void ExplainClient::note_lack_of(std::string_view what) {
  notes_ << fmt::format("note: this comes from the objects alone, so it lacks {}.\n", what);
}

Result<insight::Explanation> ExplainClient::explain(const kube::WorkloadId& id) {
  const Result<std::string> answer =
      remote_.ask_headroom(insight::kExplanationResource, {id.ns, insight::api_name(id)});
  Result<insight::Explanation> explanation =
      must_do_without(answer) ? explain_from_objects(remote_, id, notes_, is_silent(answer))
                              : decode_reply(answer, insight::decode_explanation);
  if (!explanation) return explanation;
  if (!from_headroom_) note_lack_of("the time of the next change, forecasts and room");
  add_cluster_flags(explanation->status, remote_.flags());
  return explanation;
}

Result<std::vector<insight::WorkloadStatus>> ExplainClient::statuses(const std::string& ns) {
  const Result<std::string> answer = remote_.ask_headroom(insight::kStatusResource, {ns, ""});
  const auto decode = [](JsonView list) { return list["items"].each(insight::decode_status); };
  Objects objects;
  const auto work_out = [&] {
    return insight::WorkloadExplainer(objects.sources(remote_.loop())).statuses(ns);
  };
  Result<std::vector<insight::WorkloadStatus>> statuses =
      must_do_without(answer) ? read_objects(remote_, ns, is_silent(answer), objects, notes_).map(work_out)
                              : decode_reply(answer, decode);
  if (!statuses) return statuses;
  if (!from_headroom_) note_lack_of("how many replicas each needs");
  for (insight::WorkloadStatus& status : *statuses) add_cluster_flags(status, remote_.flags());
  return statuses;
}

// In ASCII, since some terminals obey control characters that JSON leaves as they are.
std::string ExplainClient::json_of(Json answer) const {
  answer["source"] = from_headroom_ ? "Headroom" : "Objects";
  return answer.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace headroom::operations
