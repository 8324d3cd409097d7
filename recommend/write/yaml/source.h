#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace headroom::recommend::yaml {

// A form of YAML that is valid, but that the editor cannot change.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Node {
  enum class Kind : uint8_t { Null, Scalar, Alias, Sequence, Map };

  Kind kind = Kind::Null;
  size_t start = 0;   // Past any anchor or tag. A value that is left out starts behind its colon.
  size_t anchor = 0;  // The one that it has, or that an alias refers to. 0 is none.
  bool flow = false;
  std::string scalar;
  bool typed = false;          // By a tag such as !!int, which another value may not fit.
  std::vector<Node> children;  // A map's keys and values take turns.
};

// Where things are in the text of one valid document. The parser tells only where each node starts.
class Source {
 public:
  explicit Source(std::string_view text);

  const Node& root() const { return root_; }
  char at(size_t place) const { return place < text_.size() ? text_[place] : '\0'; }

  size_t line_start(size_t place) const;
  size_t line_end(size_t place) const;  // Before its carriage return.
  size_t column(size_t place) const { return place - line_start(place); }
  std::string_view indentation(size_t place) const;  // Of its line.
  bool starts_line(size_t place) const { return indentation(place).size() == column(place); }

  // Past spaces, line ends and comments.
  size_t next_token(size_t place) const;

  // The end of anything but a block map or a block sequence.
  size_t end(const Node& node) const;

  // For a block map or a block sequence: the end of the last line that belongs to it.
  size_t block_end(const Node& node) const;

  // Where the first line of text of a literal scalar (|) starts.
  size_t literal_start(const Node& node) const;

 private:
  void settle_starts(Node& node) const;
  size_t word_end(size_t place) const;
  size_t next_line(size_t place) const;
  size_t scalar_end(const Node& node) const;
  size_t literal_end(const Node& node) const;

  std::string_view text_;
  Node root_;
};

// Writes new values as a document writes those that it has.
struct Style {
  std::string line_end = "\n";
  std::string step = "  ";   // Of indentation.
  std::string before_dash;   // How much further than its key a sequence is indented.
  bool quotes_keys = false;  // As JSON does, and then all text.
  char quote = 0;            // For values, if not only where it is needed.

  static Style of(const Source& source);

  std::string scalar(const nlohmann::json& value) const;
  std::string key(const std::string& name) const;

  // On one line, unless the indentation of the line that it starts on is given.
  std::string flow(const nlohmann::json& value,
                   const std::optional<std::string>& indent = std::nullopt) const;

  // The entries of a map or a sequence, each line with a line end in front of it.
  std::string block(const nlohmann::json& entries, const std::string& indent) const;

  // The same for what stands below a key that is indented so.
  std::string below_key(const nlohmann::json& entries, const std::string& indent) const;
};

}  // namespace headroom::recommend::yaml
