#include "operations/pause/pause.h"

#include <algorithm>
#include <set>

#include "base/text/text.h"
#include "inputs/cluster/remote_cluster.h"
#include "operations/pause/other_controllers.h"
#include "operations/pause/pausable.h"
#include "vpa/status_builder.h"

namespace headroom::operations {
namespace {

// Headroom syncs as soon as it sees the annotation, so these are long only for a busy cluster.
constexpr Duration kPatience = 20s;
constexpr Duration kPatienceWithAnothers = 5s;

bool is_anothers(const kube::Autoscaler& autoscaler) {
  const std::optional<kube::ForeignWrite>& write = autoscaler.foreign_write;
  return autoscaler.kind == kube::AutoscalerKind::Hpa && write && !write->superseded;
}

bool has_scaled_to(const kube::AutoscalerStatus& status, int32_t replicas) {
  const kube::Condition* able = status.condition(kube::kAbleToScale);
  return status.current_replicas == replicas ||
         (status.desired_replicas == replicas && able != nullptr && able->reason == "SucceededRescale");
}

class Pauser {
 public:
  Pauser(inputs::RemoteCluster& remote, const PauseOptions& options, std::ostream& out)
      : remote_(remote), options_(options), out_(out) {}

  Result<> run(const Pausables& all) {
    for (const Pausable& pausable : all.found) {
      const kube::PausePtr earlier = kube::in_force(pausable.pause(), remote_.loop().now());
      if (earlier && !pause_.replicas) pause_.replicas = earlier->replicas;
    }
    const bool has_hpa = std::ranges::any_of(all.found, &Pausable::is_hpa);
    std::vector<const Pausable*> annotated;
    for (const Pausable& pausable : all.found) {
      if (annotate(pausable)) annotated.push_back(&pausable);
    }
    // Every annotation is in place before any wait.
    for (const Pausable* pausable : annotated) {
      if (pausable->vpa) {
        confirm_sizes(*pausable, *pausable->vpa);
      } else if (has_hpa && !pausable->is_hpa()) {
        holds(*pausable, "has the pause too, in case it takes over from the HPA");
      } else {
        confirm_replicas(*pausable, *pausable->autoscaler);
      }
    }
    if (any_holds_)
      out_ << fmt::format("To end it: headroom resume {}{}\n", shell_word(options_.object), where());
    std::ranges::copy(all.unlisted, std::back_inserter(failures_));
    out_.flush();
    return failures_.empty() ? Result<>() : fail(Error{join(failures_, "; ")});
  }

 private:
  std::string where() const { return " -n " + options_.ns + remote_.flags(); }

  void holds(const Pausable& pausable, const std::string& how) {
    any_holds_ = true;
    out_ << fmt::format("{} {}.\n", pausable.text, one_line(how));
    if (pausable.applied_by) {
      out_ << fmt::format(
          "  Its manifest has a pause annotation too, which {} will put back at its next sync.\n",
          one_line(*pausable.applied_by));
    }
  }

  bool annotate(const Pausable& pausable) {
    if (pausable.scales() && belongs_to_keda(*pausable.autoscaler)) {
      leave_to_another(pausable, *pausable.autoscaler);
      return false;
    }
    kube::Pause pause = pause_;
    if (!pausable.scales()) pause.replicas.reset();
    const Result<> set = set_pause(remote_, pausable.path, &pause);
    if (!set) failures_.push_back(fmt::format("{} is not paused: {}", pausable.text, set.error().message));
    return set.has_value();
  }

  // The object as it was when `done` held, or else as last read.
  Pausable await(const Pausable& pausable, Duration most, const std::function<bool(const Pausable&)>& done) {
    Pausable last = pausable;
    remote_.wait_until(started_ + most - remote_.loop().uptime(), 200ms, [&] {
      if (Result<Pausable> fresh = read_again(remote_, pausable)) last = std::move(*fresh);
      return done(last);
    });
    return last;
  }

  void confirm_replicas(const Pausable& pausable, const kube::Autoscaler& before) {
    const auto is_paused = [this](const kube::Autoscaler& autoscaler) {
      const kube::Condition* paused = autoscaler.status.condition(kube::kPaused);
      return paused != nullptr && paused->status == "True" &&
             paused->message.ends_with(kube::describe(pause_));
    };
    const auto is_done = [&](const Pausable& read) {
      return is_paused(*read.autoscaler) &&
             (!pause_.replicas || has_scaled_to(read.autoscaler->status, *pause_.replicas));
    };
    const Pausable last = await(pausable, is_anothers(before) ? kPatienceWithAnothers : kPatience, is_done);
    const kube::Autoscaler& after = *last.autoscaler;
    if (is_done(last)) {
      holds(pausable, "is " + kube::describe(pause_));
      const kube::Condition* fit = after.status.condition(kube::kReplicasFit);
      if (fit != nullptr && fit->status == "False")
        out_ << fmt::format("  But only {}.\n", one_line(fit->message));
    } else if (is_anothers(after) && !is_paused(after)) {
      if (const Result<> removed = set_pause(remote_, pausable.path, nullptr); !removed)
        failures_.push_back(removed.error().message);
      leave_to_another(pausable, after);
    } else {
      holds(pausable, "has the annotation, which holds as soon as Headroom serves it");
      out_ << fmt::format("  To see why it does not yet: headroom explain {}{}\n", pausable.text, where());
      failures_.push_back(fmt::format("Headroom has not confirmed the pause of {}", pausable.text));
    }
  }

  void confirm_sizes(const Pausable& pausable, const kube::VerticalAutoscaler& before) {
    if (before.spec.mode == kube::UpdateMode::Off)
      return holds(pausable, "is paused, and changes no pod anyway");
    std::string reason;  // As last read.
    await(pausable, before.foreign_write == Time() ? kPatience : kPatienceWithAnothers,
          [&](const Pausable& read) {
            const kube::Condition* condition = read.vpa->status.condition(vpa::kPodsUpToDate);
            reason = condition == nullptr ? "" : condition->reason;
            return reason == "Paused" || reason == "OnlyRecommending" || reason.starts_with("Upstream");
          });
    if (reason == "Paused") return holds(pausable, "is paused: its pods keep their sizes");
    holds(pausable, "has the annotation, so Headroom changes none of its pods");
    if (reason == "OnlyRecommending") return;
    out_ << steps_for_stock_vpa(before, where());
    failures_.push_back(
        fmt::format("Headroom has not confirmed that it is what sizes the pods of {}", pausable.text));
  }

  void leave_to_another(const Pausable& pausable, const kube::Autoscaler& hpa) {
    out_ << steps_for_another(hpa, pause_.replicas, where());
    if (pause_.until) out_ << "  That does not end by itself, whatever --for says.\n";
    failures_.push_back(pausable.text + " is not paused");
  }

  inputs::RemoteCluster& remote_;
  const PauseOptions& options_;
  std::ostream& out_;
  kube::Pause pause_ = new_pause(remote_, options_.replicas, options_.length);
  Duration started_ = remote_.loop().uptime();
  bool any_holds_ = false;
  std::vector<std::string> failures_;
};

Result<> resume_workload(inputs::RemoteCluster& remote, const Pausables& all, std::ostream& out) {
  std::vector<std::string> failures = all.unlisted;
  for (const Pausable& pausable : all.found) {
    if (!pausable.pause()) {
      out << pausable.text << " was not paused.\n";
    } else if (const Result<> removed = set_pause(remote, pausable.path, nullptr); !removed) {
      failures.push_back(fmt::format("{} is still paused: {}", pausable.text, removed.error().message));
    } else if (pausable.applied_by) {
      out << fmt::format("{} is resumed, until {} applies its manifest again. Remove the pause there too.\n",
                         pausable.text, one_line(*pausable.applied_by));
    } else {
      out << pausable.text << " is resumed.\n";
    }
  }
  out.flush();
  return failures.empty() ? Result<>() : fail(Error{join(failures, "; ")});
}

Result<> switch_cluster(inputs::RemoteCluster& remote, const PauseOptions& options, std::ostream& out) {
  // Headroom reads the switch in its Lease's namespace. The Lease is there even while Headroom is down.
  std::set<std::string> namespaces;
  const auto add = [&](JsonView lease) { namespaces.insert(kube::decode_key(lease).ns); };
  const Result<> listed = remote.list(kube::kLeases, "", add, {{"fieldSelector", "metadata.name=headroom"}});
  if (!listed) return remote.failure(listed.error());
  if (namespaces.empty()) {
    namespaces.insert("kube-system");
    out << "There is no Lease named headroom, so this reaches only a Headroom that runs with the default "
           "--leader-elect-namespace.\n";
  }
  const kube::Pause pause = new_pause(remote, std::nullopt, options.length);
  for (const std::string& ns : namespaces) {
    const Result<> set =
        set_pause(remote, kube::kNamespaces.path({"", ns}), options.resumes ? nullptr : &pause);
    if (!set) return remote.failure(set.error());
    out << fmt::format("The switch on namespace/{} is {}.\n", ns,
                       options.resumes ? "off" : "on: " + one_line(kube::describe(pause)));
  }
  out << (options.resumes ? "Headroom may resize, evict and lend again. A workload's own pause stays.\n"
                          : "Headroom resizes no pod, evicts none, and lends nothing more. Scaling goes on.\n"
                            "To end it: headroom resume --all" +
                                remote.flags() + "\n");
  return {};
}

}  // namespace

Result<> pause_or_resume(PauseOptions options, std::ostream& out) {
  const auto opened = inputs::RemoteCluster::open(options.cluster);
  if (!opened) return fail(opened.error());
  inputs::RemoteCluster& remote = **opened;
  if (options.all) return switch_cluster(remote, options, out);
  if (options.ns.empty()) options.ns = remote.config().ns;
  return find_pausables(remote, options.ns, options.object).and_then([&](const Pausables& all) -> Result<> {
    if (options.resumes) return resume_workload(remote, all, out);
    if (options.replicas && std::ranges::none_of(all.found, &Pausable::scales))
      return fail("{} has no HPA or Autoscaler to pin its replicas; use `kubectl scale`", options.object);
    return Pauser(remote, options, out).run(all);
  });
}

}  // namespace headroom::operations
