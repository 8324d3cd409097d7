#include "inputs/traces/reader.h"

#include <cstdint>

#include <iconv.h>

#include "base/files.h"
#include "base/text/text.h"
#include "inputs/traces/samples.h"

namespace headroom::traces {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// iconv takes the byte order from the mark, and drops that.
Result<std::string> from_utf16(std::string bytes) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1)
    return fail("this system cannot read UTF-16; save it as UTF-8");
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) return fail("it is not valid UTF-16 from byte {} on", bytes.size() - unread);
  text.resize(text.size() - room);
  return text;
}

}  // namespace

Result<std::string> decode_text(std::string bytes) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0"))
    return fail("it is a workbook or an archive; save the sheet as CSV");
  if (bytes.starts_with("\x1F\x8B")) return fail("it is compressed; pipe it in with `zcat FILE |` and -");

  const bool is_utf16 = bytes.starts_with("\xFE\xFF") || bytes.starts_with("\xFF\xFE");
  Result<std::string> text = is_utf16 ? from_utf16(std::move(bytes)) : std::move(bytes);
  if (!text) return text;
  if (text->find('\0') != std::string::npos)
    return fail("it is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8");
  if (text->starts_with(kByteOrderMark)) text->erase(0, kByteOrderMark.size());
  return text;
}

Result<Series> parse_series(std::string bytes, const SeriesOptions& options,
                            std::vector<std::string>* notes) {
  const Result<std::string> text = decode_text(std::move(bytes));
  if (!text) return fail(text.error());
  const std::string_view content = trim(*text);
  if (content.empty()) return fail("it is empty");
  const bool is_json = content.starts_with('{') || (content.starts_with('[') && content.ends_with(']'));
  auto all = is_json ? read_reply(content, options) : find_layout(*text).and_then([&](const Layout& table) {
    return read_delimited(table, options);
  });
  if (!all) return fail(all.error());
  std::vector<std::string> unread;
  std::vector<std::string>& remarks = notes != nullptr ? *notes : unread;
  drop_outliers(*all, remarks);
  return merge(std::move(*all), options.repeats, remarks);
}

Result<Series> read_series(const std::string& path, const SeriesOptions& options,
                           std::vector<std::string>* notes) {
  Result<std::string> bytes = read_file(path == "-" ? "/dev/stdin" : path);
  if (!bytes) return fail(bytes.error());
  const std::string name = path == "-" ? "standard input" : path;
  std::vector<std::string> remarks;
  Result<Series> series = parse_series(std::move(*bytes), options, &remarks);
  if (!series) return fail("{}: {}", name, series.error().message);
  for (size_t i = 0; notes != nullptr && i < remarks.size(); ++i)
    notes->push_back(fmt::format("{}: {}", name, remarks[i]));
  return series;
}

}  // namespace headroom::traces
