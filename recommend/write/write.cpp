#include "recommend/write/write.h"

#include <algorithm>
#include <set>

#include "base/formats/json_writer.h"
#include "base/text/wording.h"
#include "recommend/write/plan.h"
#include "render/diff.h"

namespace headroom::recommend {
namespace {

class Writer {
 public:
  Writer(AdviceReport& report, const WriteOptions& options, Paths paths)
      : report_(report),
        options_(options),
        paths_(std::move(paths)),
        manifests_(find_manifests(files_, paths_)) {}

  Result<> run(std::ostream& out) {
    make_plans();
    refuse_shared_values();
    Result<Contents> contents = try_plans();
    for (size_t tried = SIZE_MAX; !contents && plans_.size() < tried;) {
      tried = plans_.size();
      contents = try_plans();
    }
    std::ranges::copy(paths_.problems, std::back_inserter(report_.notes));
    std::ranges::copy(files_.problems(), std::back_inserter(report_.notes));
    if (!contents) return fail(contents.error());
    const std::string diff = diff_of(*contents);
    if (Result<> written = options_.dry_run ? Result<>() : replace_files(*contents); !written) return written;
    out << diff << std::flush;
    return conclude(*contents);
  }

 private:
  void refuse(const kube::WorkloadId& key, const std::string& reason) {
    report_.notes.push_back(fmt::format("{} is not written: {}", text_of(key), reason));
    ++refused_;
  }

  template <class Predicate>
  void refuse_if(const std::string& reason, Predicate is_to_blame) {
    std::erase_if(plans_, [&](const EditPlan& plan) {
      const bool blamed = is_to_blame(plan);
      if (blamed) refuse(plan.key, reason);
      return blamed;
    });
  }

  void make_plans() {
    ManifestPlanner planner(manifests_, paths_, report_);
    const std::vector<Advised> all = advised_workloads(report_);
    const bool only_values =
        !options_.values_paths.empty() && !options_.needs_all &&
        std::ranges::all_of(manifests_, [](const Manifest& each) { return each.mentions.empty(); });
    for (const Advised& advised : all) {
      const auto is_its = [&](const ValuesPath& path) { return path.is_for(advised.key); };
      const bool has_values = std::ranges::any_of(options_.values_paths, is_its);
      if (only_values && !has_values) continue;
      Result<EditPlan> plan = has_values
                                  ? plan_values(advised, options_.values_paths, files_, paths_, report_)
                                  : planner.plan(advised);
      if (plan)
        plans_.push_back(std::move(*plan));
      else
        refuse(advised.key, plan.error().message);
    }
    for (const ValuesPath& path : options_.values_paths) {
      if (std::ranges::none_of(all, [&](const Advised& each) { return path.is_for(each.key); }))
        refuse({"", path.kind, path.name}, "it has a --values-path, but no advice");
    }
    if (refused_ > 0 && options_.values_paths.empty() && !paths_.charts.empty())
      report_.notes.push_back(
          fmt::format("{} is a Helm chart; say where its values have resources with --values-path",
                      shown_path(*paths_.charts.begin())));
    for (const kube::WorkloadId& key : report_.unadvised) refuse(key, "there is no advice for it");
  }

  // A chart may give several containers the same value, and the advice for one must not size another.
  void refuse_shared_values() {
    for (const ValuesPath& path : options_.values_paths) {
      if (std::ranges::count(options_.values_paths, path.pointer, &ValuesPath::pointer) == 1) continue;
      refuse_if(fmt::format("another container has {} as its --values-path too", path.keys),
                [&](const EditPlan& plan) { return path.is_for(plan.key); });
    }
  }

  static bool edits(const EditPlan& plan, const Address& document) {
    return plan.new_files.contains(document.file) ||
           std::ranges::any_of(plan.edits, [&](const Edit& edit) { return edit.place.document == document; });
  }

  // After a failure, the plans that are to blame for it are gone.
  Result<Contents> try_plans() {
    std::vector<Edit> all;
    for (const EditPlan& plan : plans_) std::ranges::copy(plan.edits, std::back_inserter(all));
    std::map<Address, std::string> refusals;
    Contents contents = files_.edited(all, refusals);
    for (const auto& refusal : refusals) {
      refuse_if(fmt::format("{}: {}", shown_path(refusal.first.file), refusal.second),
                [&](const EditPlan& plan) { return edits(plan, refusal.first); });
    }
    if (!refusals.empty()) return fail("the files cannot be edited");
    for (const EditPlan& plan : plans_) contents.insert(plan.new_files.begin(), plan.new_files.end());
    return check(contents).map([&] { return std::move(contents); });
  }

  // Reads everything again as it would be. Each object must be as planned, or else as it was.
  Result<> check(const Contents& contents) {
    if (contents.empty()) return {};
    Files changed = files_.with(contents);
    const std::vector<Manifest> after = find_manifests(changed, paths_);
    if (after.size() != manifests_.size())
      return fail("the edits would add or remove an object, so none is made");
    std::map<size_t, JsonPtr> planned;
    for (const EditPlan& plan : plans_) {
      if (plan.manifest) planned[*plan.manifest] = plan.expected;
    }
    Result<> outcome;
    for (size_t i = 0; i < after.size(); ++i) {
      if (*after[i].object == *(planned.contains(i) ? planned[i] : manifests_[i].object)) continue;
      const std::string reason = fmt::format("{} would not come out as planned", after[i].name());
      refuse_if(reason, [&](const EditPlan& plan) {
        return planned.contains(i) ? plan.manifest == i : bears_on(plan, after[i]);
      });
      outcome = fail("{}, so nothing is changed", reason);
    }
    return outcome;
  }

  static bool bears_on(const EditPlan& plan, const Manifest& manifest) {
    return std::ranges::any_of(manifest.mentions, [&](const auto& its) {
      return std::ranges::any_of(its.second,
                                 [&](const Mention& each) { return edits(plan, each.place.document); });
    });
  }

  std::string diff_of(const Contents& contents) {
    std::string diff;
    std::set<std::string> new_files;
    for (const EditPlan& plan : plans_) {
      for (const auto& file : plan.new_files) new_files.insert(file.first);
    }
    for (const auto& file : contents) {
      const bool is_new = new_files.contains(file.first);
      const std::string name = shown_path(file.first);
      diff += render::unified_diff(is_new ? "/dev/null" : name, is_new ? "" : files_.text(file.first), name,
                                   file.second);
    }
    return diff;
  }

  Result<> conclude(const Contents& contents) {
    if (plans_.empty()) return fail("nothing is written, for the reasons above");
    const auto changed =
        std::ranges::count_if(plans_, [](const EditPlan& plan) { return !plan.edits.empty(); });
    if (changed == 0) {
      report_.notes.emplace_back("there is nothing to change");
    } else {
      report_.notes.push_back(
          fmt::format("{} {} in {}", options_.dry_run ? "a real run would change" : "changed",
                      counted(changed, "workload"), counted(std::ssize(contents), "file")));
    }
    if (options_.needs_all && refused_ > 0)
      return fail("{} could not be written", counted(refused_, "workload"));
    return {};
  }

  AdviceReport& report_;
  const WriteOptions& options_;
  Paths paths_;
  Files files_;
  std::vector<Manifest> manifests_;
  std::vector<EditPlan> plans_;
  int refused_ = 0;
};

}  // namespace

Result<> write_advice(AdviceReport& report, const WriteOptions& options, std::ostream& out) {
  return Paths::scan(options.paths).and_then([&](Paths paths) {
    return Writer(report, options, std::move(paths)).run(out);
  });
}

}  // namespace headroom::recommend
