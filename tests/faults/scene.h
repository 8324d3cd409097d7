#pragma once

#include "tests/faults/truth.h"
#include "vpa/recommender/usage.h"

namespace headroom::test::faults {

// Four nodes, and seven workloads that ask for more than those hold. The dice choose among a few kinds of
// each.
void set_scene(Truth& truth, Dice& dice);

kube::Node scene_node(const std::string& name);
void add_vpa(Truth& truth, const App& app, std::string_view mode, Time created = {});

// What Prometheus has of the week before the run.
vpa::PastUsage past_of(const App& app);

}  // namespace headroom::test::faults
