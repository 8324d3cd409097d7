#include "recommend/write/manifest_index.h"

namespace headroom::recommend {

ManifestIndex::ManifestIndex(const std::vector<Manifest>& manifests) : all(manifests) {
  for (size_t i = 0; i < all.size(); ++i) {
    const Manifest& manifest = all[i];
    const kube::WorkloadId key = manifest.key();
    const auto add = [&](By by, const std::string& name) { entries_[{by, name}].emplace(key.ns, i); };
    add(By::Name, key.name);
    add(By::Kind, key.kind);
    for (const kube::WorkloadId& former : manifest.former_keys) add(By::FormerName, former.name);
    add(By::ScaleTarget, text_at(*manifest.object, "/spec/scaleTargetRef/name"));
    if (manifest.borrows_template())
      add(By::WorkloadRef, text_at(*manifest.object, "/spec/workloadRef/name"));
  }
}

std::set<size_t> ManifestIndex::find(By by, const std::string& name,
                                     const std::optional<std::string>& ns) const {
  std::set<size_t> found;
  const auto named = entries_.find({by, name});
  if (named == entries_.end()) return found;
  const auto& by_ns = named->second;
  for (auto [entry, end] = ns ? by_ns.equal_range(*ns) : std::pair(by_ns.begin(), by_ns.end()); entry != end;
       ++entry)
    found.insert(entry->second);
  return found;
}

std::set<size_t> ManifestIndex::referring_to(By by, const Manifest& manifest) const {
  const kube::WorkloadId key = manifest.key();
  std::set<size_t> found = find(by, key.name, key.ns);
  for (const kube::WorkloadId& former : manifest.former_keys) found.merge(find(by, former.name, key.ns));
  return found;
}

}  // namespace headroom::recommend
