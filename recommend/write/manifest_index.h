#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "recommend/write/manifest.h"

namespace headroom::recommend {

// Narrows a search among the manifests, which must outlive it and not change. Answers are in their order.
class ManifestIndex {
 public:
  enum class By : uint8_t { Name, FormerName, ScaleTarget, WorkloadRef, Kind };

  explicit ManifestIndex(const std::vector<Manifest>& manifests);

  // Of any kind. With no `ns`, in every namespace.
  std::set<size_t> find(By by, const std::string& name, const std::optional<std::string>& ns = {}) const;

  // Those in its namespace whose reference has one of its names.
  std::set<size_t> referring_to(By by, const Manifest& manifest) const;

  const std::vector<Manifest>& all;

 private:
  // And then by namespace.
  std::map<std::pair<By, std::string>, std::multimap<std::string, size_t>> entries_;
};

}  // namespace headroom::recommend
