#pragma once

#include <functional>
#include <vector>

#include "base/http/message.h"
#include "kube/objects/pod.h"

namespace headroom::kube {

// A pod that is being created. It may have no name yet.
struct NewPod {
  Pod pod;             // Changes to its containers' requests and limits take effect.
  Labels annotations;  // To be added.
};

// It answers from memory, and changes nothing when it is run again: the API server may call twice.
using PodMutator = std::function<void(NewPod&)>;

constexpr std::string_view kPodWebhookPath = "/mutate-pods";

// Answers an AdmissionReview with what the mutators, in turn, make of its pod. It never refuses a pod.
http::Response review_pod(const http::Request& request, const std::vector<PodMutator>& mutators);

}  // namespace headroom::kube
