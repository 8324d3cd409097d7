#pragma once

#include <memory>

#include "colocation/config.h"
#include "metrics-adapter/survey.h"
#include "scheduler/placement/planner.h"

namespace headroom::colocation {

// Makes placement load-aware, by giving the planner what each round of the survey found. It must live for as
// long as the survey runs.
class LoadFeed {
 public:
  LoadFeed(Loop& loop, placement::Planner& planner, metrics::Survey& survey);
  ~LoadFeed();

  // Until a config enables it, the planner is left as it is.
  void configure(const Config& config);

 private:
  class Readings;

  void feed();

  Loop& loop_;
  placement::Planner& planner_;
  metrics::Survey& survey_;
  std::unique_ptr<Readings> readings_;
};

}  // namespace headroom::colocation
