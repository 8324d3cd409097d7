#include "kube/client/event_writer.h"

#include "base/formats/json_writer.h"
#include "base/log.h"
#include "base/text/text.h"

namespace headroom::kube {
namespace {

constexpr int kBurst = 10;
constexpr Duration kSustainedInterval = 1min;
constexpr int kMostPending = 2000;
constexpr size_t kLongestMessage = 1024;

std::string event_name(std::string_view subject, Time first) {
  std::string_view stem = truncate(subject, 230);
  while (stem.ends_with('-') || stem.ends_with('.')) stem.remove_suffix(1);
  return fmt::format("{}.{:x}", stem, first.time_since_epoch().count());
}

}  // namespace

void EventWriter::record(const ApiResource& kind, const ObjectMeta& subject, Event event) {
  const std::hash<std::string> hash;
  const std::string topic = subject.uid + "/" + event.reason;
  const size_t series_key = hash(topic + "/" + event.message);
  last_named_ = std::max(loop_.now(), last_named_ + 1us);
  Series& series = series_.at(series_key, {last_named_});
  ++series.count;  // Also when it is not written: the next write tells the whole count.
  if (pending_ >= kMostPending) return;
  if (!limits_.at(hash(topic), {kSustainedInterval, kBurst}).take(loop_.uptime())) return;

  const ObjectKey key{subject.key.ns.empty() ? "default" : subject.key.ns,
                      event_name(subject.key.name, series.first)};
  const Json repeat{{"count", series.count}, {"lastTimestamp", format_time(loop_.now())}};
  Json whole{{"metadata", {{"name", key.name}}},
             {"involvedObject",
              {{"apiVersion", kind.api_version()},
               {"kind", kind.kind},
               {"namespace", subject.key.ns},
               {"name", subject.key.name},
               {"uid", subject.uid}}},
             {"type", event.type == Event::Type::Normal ? "Normal" : "Warning"},
             {"reason", event.reason},
             {"message", truncate(event.message, kLongestMessage)},
             {"source", {{"component", component_}}},
             {"reportingComponent", component_},
             {"firstTimestamp", format_time(series.first)}};
  whole.update(repeat);
  ApiRequest create{"POST", kEvents.path({key.ns, ""}), to_text(whole)};

  if (std::exchange(series.created, true)) {
    write({"PATCH", kEvents.path(key), to_text(repeat), kMergePatch}, std::move(create));
  } else {
    write(std::move(create));
  }
}

void EventWriter::write(ApiRequest request, std::optional<ApiRequest> if_gone) {
  ++pending_;
  request.lane = Lane::Event;
  request.flow = std::to_string(pending_ % 2);  // One flow gets only half of the lane, which is all ours.
  client_.send(std::move(request), [this, create = std::move(if_gone)](const Result<std::string>& written) {
    --pending_;
    if (written) return;
    log::debug("an event was not written", {{"error", written.error().message}});
    // The server drops an event after an hour.
    if (create && written.error().http_status == http::kNotFound) write(*create);
  });
}

}  // namespace headroom::kube
