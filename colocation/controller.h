#pragma once

#include <memory>
#include <string>

#include "colocation/config.h"
#include "colocation/node_view.h"
#include "colocation/world.h"

namespace headroom::colocation {

// After each round of the survey, it decides what every node lends and which offline pods must leave. The
// caches must have synced, and it must live for as long as they change.
class Controller {
 public:
  Controller(World world, Options options);
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;
  ~Controller();

  // Until the first call it only learns.
  void configure(const Config& config);

  // Null for a node that has not been judged. Valid until the loop runs again.
  const NodeView* view_of(const std::string& node) const;

 private:
  class Lender;
  std::unique_ptr<Lender> lender_;
};

}  // namespace headroom::colocation
