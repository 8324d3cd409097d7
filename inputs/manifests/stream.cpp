#include "inputs/manifests/stream.h"

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "base/files.h"

namespace headroom::inputs {
namespace {

constexpr size_t kBlockSize = size_t{64} << 10U;

size_t size_if_known(const std::string& path) {
  std::error_code unknown;
  const size_t size = std::filesystem::file_size(path, unknown);
  return unknown ? 0 : size;
}

std::string file_too_large() {
  return fmt::format("it is larger than the limit of {} GiB", kLargestManifestFile >> 30U);
}

// Finds only where values start and end. The sink's parser judges the rest.
class JsonSplitter {
 public:
  JsonSplitter(BlockReader& reader, const PieceSink& sink) : reader_(reader), sink_(sink) {}

  Result<> run() {
    for (std::string_view block = reader_.next(kBlockSize); !block.empty();
         block = reader_.next(kBlockSize)) {
      while (!block.empty() && !failure_) block.remove_prefix(in_string_ ? take_text(block) : take(block));
      if (failure_) break;
    }
    if (!failure_) failure_ = reader_.failure();
    if (!failure_ && depth_ > 0) failure_ = std::string(kCutOff);
    if (failure_) return fail("line {}: {}", in_items_ && !item_.empty() ? item_line_ : line_, *failure_);
    return {};
  }

 private:
  std::string& piece() { return in_items_ ? item_ : document_; }

  // Each of these two returns how many characters it took.
  size_t take_text(std::string_view block) {
    size_t taken = 0;
    while (taken < block.size() && in_string_) {
      const char next = block[taken++];
      in_string_ = escaped_ || next != '"';
      escaped_ = !escaped_ && next == '\\';
    }
    piece().append(block.substr(0, taken));
    return taken;
  }

  size_t take(std::string_view block) {
    size_t blanks = 0;
    for (const char next : block) {
      if (next != ' ' && next != '\n' && next != '\r' && next != '\t') break;
      line_ += next == '\n' ? 1 : 0;
      ++blanks;
    }
    if (blanks == 0) {
      take_mark(block.front());
      return 1;
    }
    // Only after a number or a word does a blank mean anything.
    if (!piece().empty() && std::string_view("\"{}[]:,").find(piece().back()) == std::string_view::npos)
      piece() += ' ';
    return blanks;
  }

  void take_mark(char mark) {
    if (depth_ == 0 && mark != '{') {
      if (mark != '-') failure_ = "not valid JSON: there is more after the end of the object";
      return;  // Dashes part documents.
    }
    if (in_items_ && depth_ == 2 && (mark == ',' || mark == ']')) {
      if (mark == ',' || !item_.empty()) hand_over(Piece::Item, item_);
      if (mark == ',' || failure_) return;
      in_items_ = false;
    }
    if (in_items_ && item_.empty()) item_line_ = line_;
    piece() += mark;
    in_string_ = mark == '"';
    if (mark == '{' || mark == '[') ++depth_;
    if (mark == '[' && depth_ == 2 && document_.ends_with(R"("items":[)")) in_items_ = true;
    if ((mark == '}' || mark == ']') && --depth_ == 0) hand_over(Piece::Document, document_);
  }

  void hand_over(Piece what, std::string& text) {
    if (const Result<> taken = sink_(what, text); !taken) {
      failure_ = taken.error().message;
      return;
    }
    text.clear();
    reader_.end_object();
  }

  BlockReader& reader_;
  const PieceSink& sink_;
  std::string document_;
  std::string item_;
  size_t line_ = 1;
  size_t item_line_ = 1;
  int depth_ = 0;
  bool in_items_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
  std::optional<std::string> failure_;
};

}  // namespace

BlockReader::BlockReader(const std::string& path, const std::string& name)
    : progress_(std::cerr, "Reading " + name), size_(size_if_known(path)), file_(path, std::ios::binary) {
  if (size_ > kLargestManifestFile) failure_ = file_too_large();
  while (!failure_ && !file_.eof() && start_is_all()) append(head_, kBlockSize);
}

void BlockReader::append(std::string& text, size_t most) {
  const size_t before = text.size();
  text.resize(before + most);
  file_.read(&text[before], static_cast<std::streamsize>(most));
  if (!file_ && !file_.eof()) failure_ = system_reason();
  text.resize(before + static_cast<size_t>(file_.gcount()));
}

std::string_view BlockReader::next(size_t most) {
  if (position_ > kLargestManifestFile) failure_ = file_too_large();
  if (position_ - object_start_ > kLargestObject)
    failure_ = fmt::format("one object is larger than the limit of {} MiB", kLargestObject >> 20U);
  if (failure_) return {};
  std::string_view block = start().substr(std::min(position_, head_.size()), most);
  if (block.empty()) {
    block_.clear();
    append(block_, most);
    block = block_;
  }
  position_ += block.size();
  if (size_ > 0)
    progress_.show(static_cast<double>(position_) / static_cast<double>(size_));
  else
    progress_.show_bytes(position_);
  return block;
}

Result<> split_json(BlockReader& reader, const PieceSink& sink) {
  return JsonSplitter(reader, sink).run();
}

}  // namespace headroom::inputs
