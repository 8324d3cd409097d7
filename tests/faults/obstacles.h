#pragma once

#include "tests/faults/facts.h"

// What can really keep a VPA from giving a pod a size.
namespace headroom::test::faults {

// What is not claimed on the node, but for the pod's own claim.
Resources room_on(const Truth& truth, const kube::Node& node, const kube::Pod& pod);

// Whether some node would take a replacement of the pod with these requests.
bool replacement_fits(const Truth& truth, const kube::Pod& pod, Resources requests);

bool has_deferred_resize(const App& app);

// One of its replicas is missing, or has no node.
bool lacks_a_pod(const App& app);

// Whether the pod could be given these requests, by a resize or by an eviction, as its VPA's mode allows.
bool can_be_given(const Facts& facts, const kube::Pod& pod, Resources requests);

// What the pod runs with, but for one resource, which is as in `requests`.
Resources with_only(Resource resource, const kube::Pod& pod, Resources requests);

}  // namespace headroom::test::faults
