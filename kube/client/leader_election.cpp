#include "kube/client/leader_election.h"

#include "base/formats/json_writer.h"
#include "base/log.h"
#include "kube/objects/api_resource.h"

namespace headroom::kube {

LeaderElection::LeaderElection(Loop& loop, Client& client, ElectionOptions options, TermObserver on_term)
    : loop_(loop), client_(client), options_(std::move(options)), on_term_(std::move(on_term)) {
  attempt();
}

LeaderElection::Record LeaderElection::decode_record(JsonView lease) {
  const JsonView spec = lease["spec"];
  return {lease["metadata"]["resourceVersion"].string(), spec["holderIdentity"].string(),
          std::chrono::seconds(spec["leaseDurationSeconds"].int32()), spec["leaseTransitions"].int32()};
}

ApiRequest LeaderElection::request(std::string method, std::string body) const {
  const bool creates = method == "POST";
  return {.method = std::move(method),
          .path = kLeases.path({options_.lease.ns, creates ? "" : options_.lease.name}),
          .body = std::move(body),
          .content_type = creates ? "application/json" : kMergePatch,
          .lane = Lane::Lease,
          .timeout = options_.duration / 3};
}

void LeaderElection::attempt() {
  attempting_ = true;
  if (const Result<> allowed = options_.may_hold(); !allowed) return end_attempt(allowed);
  if (leading() && last_error_.empty()) {
    claim(seen_);
    return;
  }
  client_.send(request("GET", ""), [this](const auto& body) { on_read(decode_reply(body, decode_record)); });
}

void LeaderElection::on_read(const Result<Record>& record) {
  if (!record && record.error().http_status != http::kNotFound) {
    end_attempt(fail(record.error()));
    return;
  }
  if (record && record->version != seen_.version) {
    if (record->holder != seen_.holder && !record->holder.empty() && record->holder != options_.identity) {
      log::info("standing by: another replica holds the Lease",
                {{"lease", options_.lease.text()}, {"holder", record->holder}});
    }
    seen_ = *record;
    seen_since_ = loop_.uptime();
  }
  // A Lease that was deleted under its holder is waited out like any other.
  const bool held_by_another = !seen_.holder.empty() && seen_.holder != options_.identity;
  if (held_by_another) lead_until({});
  if (on_resigned_ || (held_by_another && loop_.uptime() < seen_since_ + seen_.duration)) {
    end_attempt({});
  } else {
    claim(record ? std::optional(*record) : std::nullopt);
  }
}

void LeaderElection::claim(const std::optional<Record>& current) {
  const std::string now = format_micro_time(loop_.now());
  Json lease{{"metadata", {{"name", options_.lease.name}}},
             {"spec",
              {{"holderIdentity", options_.identity},
               {"leaseDurationSeconds", std::chrono::ceil<std::chrono::seconds>(options_.duration).count()},
               {"renewTime", now}}}};
  if (current) lease["metadata"]["resourceVersion"] = current->version;
  if (!current || current->holder != options_.identity) {
    lease["spec"]["acquireTime"] = now;
    lease["spec"]["leaseTransitions"] = current ? std::min(current->transitions, INT32_MAX - 1) + 1 : 0;
  }
  client_.send(request(current ? "PATCH" : "POST", to_text(lease)),
               [this, creates = !current, sent = loop_.uptime()](const auto& body) {
                 const Result<Record> written = decode_reply(body, decode_record);
                 if (creates && !written && written.error().http_status == http::kNotFound) {
                   attempting_ = false;
                   options_.on_missing_namespace();
                   return;
                 }
                 if (written) {
                   seen_ = *written;
                   if (!on_resigned_) lead_until(sent + options_.duration * 2 / 3);
                 }
                 end_attempt(written ? Result<>() : fail(written.error()));
               });
}

void LeaderElection::end_attempt(const Result<>& outcome) {
  attempting_ = false;
  const std::string error = outcome ? "" : outcome.error().message;
  if (std::exchange(last_error_, error) != error && !outcome &&
      outcome.error().http_status != http::kConflict) {
    log::warning("cannot take or renew the Lease", {{"lease", options_.lease.text()}, {"error", error}});
  }
  if (on_resigned_) {
    release();
    return;
  }
  next_attempt_ = loop_.after(with_jitter(options_.duration / 8, 0.2), [this] { attempt(); });
  log_leadership();
}

void LeaderElection::lead_until(Duration uptime) {
  log_leadership();  // The term may have lapsed unnoticed, as in a process that was paused.
  leading_until_ = uptime;
  on_term_(uptime);
  log_leadership();
  expiry_ = loop_.after(uptime - loop_.uptime(), [this] { log_leadership(); });
}

void LeaderElection::log_leadership() {
  const bool leads = leading();
  if (std::exchange(was_leading_, leads) == leads) return;
  if (leads) {
    log::info("leading", {{"lease", options_.lease.text()}, {"identity", options_.identity}});
  } else {
    log::warning("lost the Lease; nothing is written until it is won again",
                 {{"lease", options_.lease.text()}});
  }
}

void LeaderElection::resign(Task done) {
  on_resigned_ = std::move(done);
  next_attempt_.reset();
  if (!attempting_) release();
}

void LeaderElection::release() {
  log_leadership();
  was_leading_ = false;  // To give it up is not to lose it.
  leading_until_ = {};
  on_term_(leading_until_);
  if (seen_.holder != options_.identity) {
    on_resigned_();
    return;
  }
  const Json freed{{"metadata", {{"resourceVersion", seen_.version}}},
                   {"spec", {{"holderIdentity", ""}, {"leaseDurationSeconds", 1}}}};
  client_.send(request("PATCH", to_text(freed)), [this](const Result<std::string>& written) {
    if (written) log::info("released the Lease");
    if (!written)
      log::warning("cannot release the Lease, so it must expire", {{"error", written.error().message}});
    on_resigned_();
  });
}

}  // namespace headroom::kube
