#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/formats/json_view.h"
#include "base/result.h"

namespace headroom::kube {

// An exact amount such as 250m or 1.5Gi. As in Kubernetes it has nano precision, and every rounding
// is away from zero.
class Quantity {
 public:
  Quantity() = default;

  // Amounts beyond 1e27 are read as 1e27.
  static Result<Quantity> parse(std::string_view text);
  static Quantity from_milli(int64_t milli);

  // These saturate.
  int64_t milli() const;
  int64_t whole() const;

  // The double that Kubernetes's AsApproximateFloat64 gives for the canonical form.
  double approximate() const;

  // The canonical decimal form: 1.5 is 1500m, and 2000 is 2k.
  std::string text() const;

  // The canonical form for bytes: 524288000 is 500Mi.
  std::string binary_text() const;

  Quantity& operator+=(Quantity other);
  auto operator<=>(const Quantity&) const = default;

  __extension__ using Nanos = __int128;

 private:
  explicit Quantity(Nanos nanos) : nanos_(nanos) {}

  Nanos nanos_ = 0;
};

// Amounts by the name of the resource, in that order. It reads like a map in half the memory, but adding or
// erasing a name moves the others, so references and iterators do not outlast that.
class ResourceList {
 public:
  using Entry = std::pair<std::string, Quantity>;
  using Entries = std::vector<Entry>;

  ResourceList() = default;
  ResourceList(std::initializer_list<Entry> entries);

  Entries::const_iterator begin() const { return entries_.begin(); }
  Entries::const_iterator end() const { return entries_.end(); }
  Entries::iterator begin() { return entries_.begin(); }  // To change amounts, and never names.
  Entries::iterator end() { return entries_.end(); }
  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  Entries::const_iterator find(std::string_view name) const;
  bool contains(std::string_view name) const { return find(name) != end(); }
  const Quantity& at(std::string_view name) const;

  Quantity& operator[](std::string_view name) { return emplace(name, {}); }

  // These two keep any amount that is there already.
  Quantity& emplace(std::string_view name, Quantity amount);
  void merge(const ResourceList& other);

  std::optional<Quantity> take(std::string_view name);  // Erases it too.
  void erase(std::string_view name) { take(name); }
  void erase_if(auto is_unwanted) { std::erase_if(entries_, is_unwanted); }
  void clear() { entries_.clear(); }

  auto operator<=>(const ResourceList&) const = default;

  friend void add_to(ResourceList& total, const ResourceList& more);
  friend void raise_to(ResourceList& highest, const ResourceList& other);
  friend ResourceList decode_resources(JsonView json);

 private:
  // For each name in `other`: `combine` gets this list's amount, which is null if it has none, and the
  // other's.
  template <class Combine>
  void combine_with(const ResourceList& other, Combine combine);

  Entries entries_;
};

void add_to(ResourceList& total, const ResourceList& more);
void raise_to(ResourceList& highest, const ResourceList& other);

Quantity decode_quantity(JsonView json);
ResourceList decode_resources(JsonView json);

}  // namespace headroom::kube
