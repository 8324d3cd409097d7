#include "metrics-adapter/pod_batcher.h"

#include <algorithm>
#include <map>

namespace headroom::metrics {
namespace {

using kube::Requirement;
using kube::Selector;
using Members = std::vector<size_t>;

constexpr size_t kLongestValueList = 4000;
constexpr size_t kEscapedComma = 3;

// The equality whose key most selectors use, since each key costs a request.
const Requirement* anchor_of(const Selector& selector, const std::map<std::string, int>& key_uses) {
  const Requirement* anchor = nullptr;
  for (const Requirement& candidate : selector.requirements()) {
    if (!candidate.is_equality()) continue;
    if (anchor == nullptr || key_uses.at(candidate.key) > key_uses.at(anchor->key)) anchor = &candidate;
  }
  return anchor;
}

}  // namespace

std::vector<SelectorBatch> batch_selectors(const std::vector<Selector>& selectors) {
  std::map<std::string, int> key_uses;
  for (const Selector& selector : selectors) {
    for (const Requirement& requirement : selector.requirements())
      key_uses[requirement.key] += requirement.is_equality() ? 1 : 0;
  }
  std::map<std::string, std::map<std::string, Members>> by_key_and_value;
  std::map<Selector, Members> unanchored;
  for (size_t i = 0; i < selectors.size(); ++i) {
    const Requirement* anchor = anchor_of(selectors[i], key_uses);
    (anchor != nullptr ? by_key_and_value[anchor->key][anchor->values.front()] : unanchored[selectors[i]])
        .push_back(i);
  }

  std::vector<SelectorBatch> batches;
  batches.reserve(unanchored.size() + by_key_and_value.size());
  for (const auto& [selector, members] : unanchored) batches.push_back({selector, members});
  for (const auto& [key, by_value] : by_key_and_value) {
    for (auto next = by_value.begin(); next != by_value.end();) {
      Requirement any_of{.key = key};
      Members members;
      for (size_t length = 0; next != by_value.end() && length < kLongestValueList; ++next) {
        length += next->first.size() + kEscapedComma;
        any_of.values.push_back(next->first);
        members.insert(members.end(), next->second.begin(), next->second.end());
      }
      const Selector& first = selectors[members.front()];
      const bool all_alike = std::ranges::all_of(members, [&](size_t i) { return selectors[i] == first; });
      batches.push_back({all_alike ? first : Selector({any_of}), members});
    }
  }
  return batches;
}

}  // namespace headroom::metrics
