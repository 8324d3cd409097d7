#pragma once

#include <list>
#include <string>

#include "inputs/manifests/documents.h"

namespace headroom::inputs {

// One document of a file. Only a decoded pod has its identity yet, and nothing has its place.
struct FileDocument {
  Document root;
  std::list<Document> items;  // Those that were taken out of its `items`.
};

// JSON or YAML. Errors call the file `name`.
Result<std::list<FileDocument>> read_manifest_file(const std::string& path, const std::string& name);

}  // namespace headroom::inputs
