#include "base/formats/envelope.h"

#include <optional>

#include "base/text/text.h"

namespace headroom {
namespace {

// Lowest byte first.
std::string checksum(std::string_view bytes) {
  const uint32_t hash = stable_hash(bytes);
  std::string result;
  for (size_t i = 0; i < Envelope::kChecksumBytes; ++i) result.push_back(static_cast<char>(hash >> (8 * i)));
  return result;
}

std::optional<uint8_t> version_if_intact(const Envelope& envelope, std::string_view bytes) {
  if (bytes.size() < envelope.overhead() || !bytes.starts_with(envelope.magic) ||
      !bytes.ends_with(checksum(bytes.substr(0, bytes.size() - Envelope::kChecksumBytes))))
    return std::nullopt;
  return static_cast<uint8_t>(bytes[envelope.magic.size()]);
}

}  // namespace

std::string Envelope::seal(std::string_view content) const {
  std::string bytes(magic);
  bytes.push_back(static_cast<char>(version));
  bytes += content;
  return bytes + checksum(bytes);
}

Result<std::string_view> Envelope::open(std::string_view bytes) const {
  const std::optional<uint8_t> found = version_if_intact(*this, bytes);
  if (!found) return fail("the saved history is damaged: its header or its checksum is wrong");
  if (*found != version)
    return fail("the saved history has version {}, and this program reads version {}", *found, version);
  return bytes.substr(magic.size() + 1, bytes.size() - overhead());
}

bool Envelope::is_older_than(std::string_view bytes) const {
  return version_if_intact(*this, bytes) > version;
}

}  // namespace headroom
