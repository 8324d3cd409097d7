#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "base/result.h"

namespace headroom::recommend {

using JsonPtr = std::shared_ptr<const nlohmann::json>;

// Paths are canonical, so that a file has one name however it is reached.
std::string canonical_path(const std::string& path);

// From the working folder, if it is below that.
std::string shown_path(const std::string& path);

// Where a YAML document is. It may be inside a string of another, as a kustomization's patch is.
struct Address {
  std::string file;
  size_t index = 0;
  std::string string_at;  // A JSON pointer.
  size_t index_in_string = 0;

  auto operator<=>(const Address&) const = default;
};

struct YamlLocation {
  Address document;
  std::string pointer;

  YamlLocation operator/(const std::string& more) const { return {document, pointer + more}; }
  auto operator<=>(const YamlLocation&) const = default;
};

struct YamlDocument {
  Address address;
  JsonPtr value;
  size_t line = 1;

  std::string name() const;  // deploy/web.yaml:12
};

struct Edit {
  YamlLocation place;
  JsonPtr value;
};

using Contents = std::map<std::string, std::string>;  // By path.

// The user's files, each read once. What cannot be read or parsed is passed over, and becomes a problem.
class Files {
 public:
  // As they would be with these contents.
  Files with(const Contents& changed) const;

  const std::string& text(const std::string& path);
  const std::vector<YamlDocument>& documents(const std::string& path);
  std::vector<YamlDocument> documents_in_string(const YamlDocument& host, const std::string& pointer);

  // The contents after the edits. A document that cannot take its edits stays as it is, and is in `refusals`.
  Contents edited(const std::vector<Edit>& edits, std::map<Address, std::string>& refusals);

  void complain(const std::string& problem) { problems_.insert(problem); }
  const std::set<std::string>& problems() const { return problems_; }

 private:
  Contents texts_;
  std::map<std::string, std::vector<YamlDocument>> documents_;
  std::set<std::string> problems_;
};

// Writes all of them beside their places, and only then moves them there, so that a failure leaves each file
// whole. Permissions and owners stay.
Result<> replace_files(const Contents& contents);

}  // namespace headroom::recommend
