#include "recommend/write/files.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "recommend/write/yaml/edit.h"

namespace headroom::recommend {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

std::string why_not_yaml(std::string_view piece, size_t line) {
  if (piece.find("{{") != std::string_view::npos) return "it is a template";
  // Parsed again in its place, so that the error counts the file's lines.
  const Result<Json> again = parse_yaml_document(std::string(line - 1, '\n').append(piece));
  return again ? "it is not YAML" : again.error().message;
}

using Edits = std::vector<const Edit*>;

Result<std::string> edit_stream(std::string_view text, size_t index,
                                const std::function<Result<>(Json&)>& change) {
  const std::vector<std::string_view> pieces = split_yaml(text);
  const std::string_view piece = pieces.at(index);
  Result<Json> wanted = parse_yaml_document(piece);
  if (!wanted) return fail(wanted.error());
  return change(*wanted)
      .and_then([&] { return edit_yaml(piece, *wanted); })
      .map([&](const std::string& edited) {
        return std::string(text).replace(piece.data() - text.data(), piece.size(), edited);
      });
}

Result<> set_value(Json& document, const Edit& edit) {
  try {
    document[Json::json_pointer(edit.place.pointer)] = *edit.value;
    return {};
  } catch (const Json::exception&) {
    return fail("{} cannot be set, since something on the way to it is not a map", edit.place.pointer);
  }
}

Result<> apply(Json& document, const Edit& edit) {
  const Address& address = edit.place.document;
  if (address.string_at.empty()) return set_value(document, edit);
  Json& text = document[Json::json_pointer(address.string_at)];
  return edit_stream(text.get<std::string>(), address.index_in_string,
                     [&](Json& inner) { return set_value(inner, edit); })
      .map([&](const std::string& edited) { text = edited; });
}

Result<std::string> edit_document(std::string_view piece, const Edits& edits) {
  return edit_stream(piece, 0, [&](Json& document) -> Result<> {
    for (const Edit* edit : edits) {
      if (Result<> applied = apply(document, *edit); !applied) return applied;
    }
    return {};
  });
}

tl::unexpected<Error> cannot_write(const std::string& path) {
  const std::string reason = system_reason();
  return fail("cannot write {}: {}", shown_path(path), reason);
}

bool write_all(int file, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = ::write(file, content.data(), content.size());
    if (written < 0 && errno != EINTR) return false;
    content.remove_prefix(written < 0 ? 0 : written);
  }
  return ::fsync(file) == 0;
}

// Only root can give a file away, and for anyone else it is enough to keep its mode.
bool copy_permissions(const std::string& path, int file) {
  struct stat old{};
  if (::stat(path.c_str(), &old) != 0) return errno == ENOENT;
  if (::access(path.c_str(), W_OK) != 0) return false;
  return (::fchown(file, old.st_uid, old.st_gid) == 0 || errno == EPERM) &&
         ::fchmod(file, old.st_mode & 07777U) == 0;
}

Result<std::string> write_draft(const std::string& path, std::string_view content) {
  const std::string draft =
      fs::path(path).replace_filename(fmt::format(".{}.{}", fs::path(path).filename().string(), ::getpid()));
  const int file = ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return cannot_write(path);
  Result<std::string> written = draft;
  if (!copy_permissions(path, file) || !write_all(file, content)) written = cannot_write(path);
  ::close(file);
  if (!written) ::unlink(draft.c_str());
  return written;
}

}  // namespace

std::string canonical_path(const std::string& path) {
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : canonical.string();
}

std::string shown_path(const std::string& path) {
  const std::string here = canonical_path(".") + "/";
  return one_line(path.starts_with(here) ? path.substr(here.size()) : path);
}

std::string YamlDocument::name() const {
  return shown_path(address.file) + (address.index == 0 ? "" : fmt::format(":{}", line));
}

Files Files::with(const Contents& changed) const {
  Files other = *this;
  for (const auto& [path, text] : changed) {
    other.texts_[path] = text;
    other.documents_.erase(path);
  }
  return other;
}

const std::string& Files::text(const std::string& path) {
  const auto [known, is_new] = texts_.try_emplace(path);
  if (!is_new) return known->second;
  Result<std::string> read = read_file(path);
  if (!read)
    complain(read.error().message);
  else if (read->find('\0') != std::string::npos)
    complain(fmt::format("{} is passed over: it is not UTF-8; save it as that", shown_path(path)));
  else
    known->second = std::move(*read);
  return known->second;
}

const std::vector<YamlDocument>& Files::documents(const std::string& path) {
  const auto [known, is_new] = documents_.try_emplace(path);
  if (!is_new) return known->second;
  size_t index = 0;
  size_t line = 1;
  for (const std::string_view piece : split_yaml(without_mark(text(path)))) {
    YamlDocument document{.address = {path, index++}, .line = line};
    if (Result<Json> value = parse_yaml_document(piece)) {
      document.value = std::make_shared<Json>(std::move(*value));
      known->second.push_back(std::move(document));
    } else {
      complain(fmt::format("{} is passed over: {}", document.name(), why_not_yaml(piece, line)));
    }
    line += std::ranges::count(piece, '\n');
  }
  return known->second;
}

std::vector<YamlDocument> Files::documents_in_string(const YamlDocument& host, const std::string& pointer) {
  std::vector<YamlDocument> found;
  size_t index = 0;
  for (const std::string_view piece :
       split_yaml(host.value->at(Json::json_pointer(pointer)).get_ref<const std::string&>())) {
    const Address address{host.address.file, host.address.index, pointer, index++};
    if (Result<Json> value = parse_yaml_document(piece))
      found.push_back({address, std::make_shared<Json>(std::move(*value)), host.line});
    else
      complain(fmt::format("{} of {} is passed over: {}", pointer, host.name(), value.error().message));
  }
  return found;
}

Contents Files::edited(const std::vector<Edit>& edits, std::map<Address, std::string>& refusals) {
  std::map<std::string, std::map<size_t, Edits>> by_file;
  for (const Edit& edit : edits)
    by_file[edit.place.document.file][edit.place.document.index].push_back(&edit);
  Contents contents;
  for (auto& [path, by_document] : by_file) {
    const std::string_view body = without_mark(text(path));
    std::string& result = contents[path] = text(path).substr(0, text(path).size() - body.size());
    size_t index = 0;
    for (const std::string_view piece : split_yaml(body)) {
      const Edits& its = by_document[index++];
      const Result<std::string> changed = its.empty() ? std::string(piece) : edit_document(piece, its);
      result += changed.value_or(std::string(piece));
      for (size_t i = 0; i < its.size() && !changed; ++i)
        refusals[its[i]->place.document] = changed.error().message;
    }
  }
  return contents;
}

Result<> replace_files(const Contents& contents) {
  std::vector<std::pair<std::string, std::string>> drafts;
  Result<> outcome;
  for (const auto& [path, content] : contents) {
    const Result<std::string> draft = write_draft(path, content);
    if (!draft) {
      outcome = fail("{}; nothing was changed", draft.error().message);
      break;
    }
    // New files go first, since the others may refer to them.
    drafts.emplace(::access(path.c_str(), F_OK) == 0 ? drafts.end() : drafts.begin(), *draft, path);
  }
  for (const auto& [draft, path] : drafts) {
    if (outcome && std::rename(draft.c_str(), path.c_str()) != 0) outcome = cannot_write(path);
    if (!outcome) ::unlink(draft.c_str());
  }
  return outcome;
}

}  // namespace headroom::recommend
