#pragma once

#include <string>

#include "kube/objects/api_resource.h"

namespace headroom::kube {

struct Event {
  enum class Type : uint8_t { Normal, Warning };

  Type type = Type::Normal;
  std::string reason;
  std::string message;
};

// Best effort: recording never fails and never waits.
class EventRecorder {
 public:
  virtual ~EventRecorder() = default;
  virtual void record(const ApiResource& kind, const ObjectMeta& subject, Event event) = 0;
};

}  // namespace headroom::kube
