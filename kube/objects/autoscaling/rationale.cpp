#include "kube/objects/autoscaling/rationale.h"

#include <array>
#include <bit>

#include "base/formats/json_writer.h"
#include "base/text/split_numbers.h"
#include "kube/objects/requirements.h"

namespace headroom::kube {
namespace {

constexpr int64_t kRationaleVersion = 1;

template <class T>
void pack_value(std::string& bytes, T value) {
  bytes.append(std::bit_cast<std::array<char, sizeof(T)>>(value).data(), sizeof(T));
}

template <class T>
T unpack_value(std::string_view& bytes) {
  std::array<char, sizeof(T)> value{};
  bytes.remove_prefix(bytes.copy(value.data(), value.size()));
  return std::bit_cast<T>(value);
}

// Its size goes to `bytes`, and the text itself to `texts`, which may be the same.
void pack_text(std::string& bytes, std::string& texts, std::string_view text) {
  pack_value(bytes, static_cast<uint32_t>(text.size()));
  texts += text;
}

std::string unpack_text(std::string_view& bytes, std::string_view& texts) {
  const auto size = unpack_value<uint32_t>(bytes);
  std::string text(texts.substr(0, size));
  texts.remove_prefix(size);
  return text;
}

}  // namespace

PackedRationale::PackedRationale(const Rationale& rationale) {
  std::string bytes;
  std::string texts;
  for (const auto& [name, container] : rationale) {
    pack_text(bytes, bytes, name);
    pack_value(bytes, container.confidence);
    pack_text(bytes, texts, container.caution);
    pack_value(bytes, static_cast<uint32_t>(container.limits.size()));
    for (const auto& [resource, limit] : container.limits) {
      pack_text(bytes, texts, resource);
      pack_value(bytes, limit);
    }
    pack_value(bytes, static_cast<uint32_t>(container.reasons.size()));
    for (const auto& [resource, reason] : container.reasons) {
      pack_text(bytes, texts, resource);
      pack_text(bytes, texts, reason);
    }
  }
  wording_ = take_out_numbers(texts, bytes_);
  bytes_ += bytes;
  bytes_.shrink_to_fit();
}

Rationale PackedRationale::unpack() const {
  std::string_view rest = bytes_;
  const std::string all_texts = put_back_numbers(wording_, rest);
  std::string_view texts = all_texts;
  Rationale rationale;
  while (!rest.empty()) {
    ContainerRationale& container = rationale[unpack_text(rest, rest)];
    container.confidence = unpack_value<double>(rest);
    container.caution = unpack_text(rest, texts);
    for (auto left = unpack_value<uint32_t>(rest); left > 0; --left) {
      Quantity& limit = container.limits[unpack_text(rest, texts)];
      limit = unpack_value<Quantity>(rest);
    }
    for (auto left = unpack_value<uint32_t>(rest); left > 0; --left) {
      std::string& reason = container.reasons[unpack_text(rest, texts)];
      reason = unpack_text(rest, texts);
    }
  }
  return rationale;
}

Rationale decode_rationale(JsonView json) {
  Rationale rationale;
  if (json["version"].int64() != kRationaleVersion) return rationale;
  for (const auto& [name, container] : json["containers"].fields()) {
    ContainerRationale& entry = rationale[std::string(name)];
    entry.confidence = static_cast<double>(decode_quantity(container["confidence"]).milli()) / 1000;
    entry.caution = container["caution"].string();
    entry.limits = decode_resources(container["limits"]);
    for (const auto& [resource, reason] : container["reasons"].fields())
      entry.reasons.emplace(resource, reason.string());
  }
  return rationale;
}

std::string encode_rationale(const Rationale& rationale) {
  Json json{{"version", kRationaleVersion}, {"containers", Json::object()}};
  for (const auto& [name, container] : rationale) {
    json["containers"][name] = {{"confidence", container.confidence},
                                {"limits", encode_resources(container.limits)},
                                {"reasons", container.reasons}};
    if (!container.caution.empty()) json["containers"][name]["caution"] = container.caution;
  }
  return to_text(json);
}

}  // namespace headroom::kube
