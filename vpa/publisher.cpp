#include "vpa/publisher.h"

#include "base/http/message.h"

namespace headroom::vpa {

void Publisher::publish(const kube::VerticalAutoscaler& seen, const Publication& next,
                        const Callback<>& done) {
  writing_ = true;
  outdated_versions_ = {seen.meta.resource_version};
  const auto write_status = [this, key = seen.meta.key, status = next.status,
                             same = next.status == seen.status, done](const Result<std::string>& version) {
    if (!version || same) {
      finish(version, done);
      return;
    }
    outdated_versions_.insert(*version);
    actions_.set_status(key, *version, status, lifetime_.guard([this, done](const Result<std::string>& last) {
      finish(last, done);
    }));
  };
  if (next.rationale == seen.rationale && next.safeguards == seen.safeguards) {
    write_status(seen.meta.resource_version);
  } else {
    actions_.set_annotations(seen.meta.key, seen.meta.resource_version, next.rationale, next.safeguards,
                             lifetime_.guard(write_status));
  }
}

// After a conflict the cache is about to change, so that is worth waiting for too.
void Publisher::finish(const Result<std::string>& version, const Callback<>& done) {
  writing_ = false;
  if (version) outdated_versions_.erase(*version);
  if (!version && version.error().http_status != http::kConflict) outdated_versions_.clear();
  done(version.map([](const std::string&) {}));
}

}  // namespace headroom::vpa
