#pragma once

// Cuts a file of any size into objects, so that its text is never in memory at once.

#include <cstdint>
#include <fstream>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "render/progress.h"

namespace headroom::inputs {

constexpr size_t kLargestManifestFile = size_t{16} << 30U;
constexpr size_t kLargestObject = size_t{16} << 20U;

constexpr std::string_view kCutOff = "the file ends before this object does";

// A file in blocks, with its progress on a terminal. It reads ahead by kLargestObject.
class BlockReader {
 public:
  BlockReader(const std::string& path, const std::string& name);

  // Valid until the next call. Empty at the end, and after a failure.
  std::string_view next(size_t most);

  // Reading fails when more than kLargestObject passes without this call.
  void end_object() { object_start_ = position_; }

  std::string_view start() const { return head_; }
  bool start_is_all() const { return head_.size() <= kLargestObject; }
  size_t position() const { return position_; }
  const std::optional<std::string>& failure() const { return failure_; }

 private:
  void append(std::string& text, size_t most);

  render::Progress progress_;
  size_t size_;  // Zero for a pipe.
  std::ifstream file_;
  std::string head_;
  std::string block_;
  size_t position_ = 0;
  size_t object_start_ = 0;
  std::optional<std::string> failure_;
};

// The entries of a document's `items` come first, and then the document without them: kubectl prints the
// kind, which says whether it is a list, after the items.
enum class Piece : uint8_t { Item, Document };

// Takes JSON text, which it must check.
using PieceSink = std::function<Result<>(Piece piece, std::string_view json)>;

// An error starts with the line.
Result<> split_json(BlockReader& reader, const PieceSink& sink);
Result<> split_yaml(BlockReader& reader, const PieceSink& sink);  // By the rules of yaml_to_json.

}  // namespace headroom::inputs
