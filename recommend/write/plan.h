#pragma once

#include <optional>

#include "recommend/resizing.h"
#include "recommend/write/repository.h"
#include "recommend/write/write.h"

namespace headroom::recommend {

// The edits for one workload. They are made together or not at all.
struct EditPlan {
  kube::WorkloadId key;
  std::vector<Edit> edits;
  Contents new_files;

  // If a manifest is edited: which one, and what it must then be.
  std::optional<size_t> manifest;
  JsonPtr expected;
};

// Whether any value moves by more than advice does from one minute to the next.
bool is_worth_writing(const std::vector<ResourceValue>& values);

// A whole number stays a number if the value that it replaces is one.
JsonPtr literal_of(const ResourceValue& value, const nlohmann::json& replaced);

// Decides which manifest is a workload's, and in which file each of its values is to be set.
class ManifestPlanner {
 public:
  ManifestPlanner(const std::vector<Manifest>& manifests, const Paths& paths, AdviceReport& report);

  // An error ends the sentence "WORKLOAD is not written: ".
  Result<EditPlan> plan(Advised advised);

 private:
  using Use = std::tuple<Address, Address, std::string, kube::WorkloadId>;
  static Use use_of(const Manifest& manifest, const Stage& stage);

  Result<std::vector<ResourceValue>> values_of(const Manifest& manifest, Advised& advised);
  bool may_edit(const Mention& mention) const;
  std::optional<YamlLocation> place_of(const Manifest& manifest, const ResourceValue& value,
                                       size_t& stage) const;
  Result<> add_patch(const Manifest& manifest, const std::vector<ResourceValue>& values, size_t stage,
                     EditPlan& plan);

  const std::vector<Manifest>& manifests_;
  ManifestIndex index_{manifests_};
  const Paths& paths_;
  AdviceReport& report_;

  // What more than one object comes from is shared, and editing it would change the others.
  std::map<YamlLocation, int> mention_uses_;
  std::map<Use, int> stage_uses_;
  std::set<std::string> new_files_;
};

// For a workload that has values paths. An error ends the sentence "WORKLOAD is not written: ".
Result<EditPlan> plan_values(Advised advised, const std::vector<ValuesPath>& all, Files& files,
                             const Paths& paths, AdviceReport& report);

}  // namespace headroom::recommend
