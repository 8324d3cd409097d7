#include "tests/faults/network.h"

#include "base/http/message.h"
#include "base/log.h"

namespace headroom::test::faults {
namespace {

constexpr Duration kLongestBackoff = 10s;  // The scheduler's default.

// Someone else writes the object just before the request arrives.
void write_first(Truth& truth, const simulator::Request& request) {
  const auto touch = [&](auto& store) {
    if (const auto object = store.find(request.object)) truth.cluster.store(store, *object);
  };
  if (request.name == "set_hpa_status" || request.name == "set_journal") touch(truth.objects.hpas);
  if (request.name == "set_vpa_status" || request.name == "set_annotations") touch(truth.objects.vpas);
}

}  // namespace

View Network::view() const {
  View view = view_();
  view.decision = sent_->decision;
  view.binds = sent_->binds;
  view.nominations = sent_->nominations;
  view.being_marked = view.lately_marked = sent_->being_marked;
  for (const auto& [pod, answered] : sent_->mark_answered) {
    if (stage_.clock.now() - answered <= kLongestBackoff) view.lately_marked.insert(pod);
  }
  view.sent = sent_;
  return view;
}

Task Network::judged(const simulator::Request& request, const Task& serve) {
  constexpr std::array kWithView{"bind", "preempt", "evict", "reclaim", "resize"};
  ++stage_.counts[std::string(request.name)];
  log::debug(fmt::format("at {}: {} {} {}", format_duration(stage_.clock.uptime()), request.name,
                         request.object.name, request.node));
  sent_->add(request, stage_.clock.now());
  const auto seen = std::make_shared<View>(std::ranges::count(kWithView, request.name) > 0 ? view() : View());
  if (const kube::PodPtr pod =
          request.name == "evict" ? stage_.truth.objects.pods.find(request.object) : nullptr)
    seen->replacement = (*dry_run_)(stage_.truth.app_of(*pod));
  return [&stage = stage_, request, serve, seen, webhook = std::weak_ptr(dry_run_)] {
    if (stage.faulty && stage.dice.chance(0.05)) write_first(stage.truth, request);
    const auto dry_run = [&](const App& app) {
      return webhook.expired() ? std::nullopt : (*webhook.lock())(app);
    };
    stage.judge.on_arrival(request, *seen, dry_run, serve);
  };
}

void Network::send(const simulator::Request& request, const Task& serve, const simulator::Answer& answer) {
  const bool writes = !request.name.starts_with("get_");
  if (writes && !leading()) {
    stage_.judge.on_send(request, stage_.clock.now() - led_until_);
    return clock_.post([answer] { answer(Error{"this replica does not hold the Lease", http::kForbidden}); });
  }
  Dice& dice = stage_.dice;
  const auto latency = [&] { return dice.within(1ms, stage_.faulty && dice.chance(0.1) ? 2s : 20ms); };
  const double fate = stage_.faulty ? dice.between(0, 1) : 1;
  std::optional<Error> error;
  if (fate < 0.1) error = Error{"the connection was lost"};
  if (fate < 0.06) error = Error{"unavailable", http::kUnavailable};
  if (fate < 0.03) error = Error{"too many requests", http::kTooManyRequests};
  const Duration there = latency();
  const Task arrive = writes ? judged(request, serve) : clock_.guard(serve);
  if (fate >= 0.06) stage_.clock.post_after(there, arrive);
  const std::string marked = request.name == "set_unschedulable" ? request.object.name : "";
  if (!marked.empty()) sent_->being_marked.insert(marked);
  clock_.post_after(there + latency(), [answer, error, marked, sent = sent_, &clock = stage_.clock] {
    if (sent->being_marked.erase(marked) > 0) sent->mark_answered[marked] = clock.now();
    answer(error);
  });
}

}  // namespace headroom::test::faults
