#pragma once

// kube/serving/ answers the API server: serving certificates, delegated authentication and authorization,
// aggregated APIs and the pod webhook.

#include <functional>
#include <string>
#include <vector>

#include "base/http/message.h"
#include "base/http/server.h"
#include "kube/objects/api_resource.h"
#include "kube/objects/pod.h"

namespace headroom::kube {

// A pod that is being created. It may have no name yet, and has no UID.
struct NewPod {
  // Changes to its requests, limits and priority class take effect, but removing an amount does not.
  Pod pod;
  Labels annotations;                 // To be added.
  std::vector<std::string> warnings;  // For whoever creates it.
  std::string controller_uid;
  bool dry_run = false;  // The pod will not be stored, so a mutator must have no side effects.
};

// A mutator answers from memory, and must be idempotent: the API server may call twice.
using PodMutator = std::function<void(NewPod&)>;

// Answers an AdmissionReview with what the mutators, in turn, make of its pod. It never refuses a pod.
http::Response review_pod(const http::Request& request, const std::vector<PodMutator>& mutators);

// What a process serves to the API server, on one port and under one certificate.
class HttpsRouter {
 public:
  struct Route {
    std::string prefix;  // Of the path.
    ApiResource caller;  // kApiServices or kMutatingWebhooks: the kind whose caBundle must be kept.
    http::Server::AsyncHandler handler;
  };

  void add(Route route) { routes_.push_back(std::move(route)); }
  const std::vector<Route>& routes() const { return routes_; }

  // Adds the one pod webhook, however often it is called. Its mutators may come later, and run in turn.
  void add_pod_webhook();
  void add_mutator(PodMutator mutator) { mutators_.push_back(std::move(mutator)); }

  // Whether some object of that kind sends the API server here.
  std::function<bool(const ApiResource& caller)> is_registered = [](const ApiResource&) { return false; };

  void serve(const http::Request& request, const http::Server::Respond& respond) const;

 private:
  std::vector<Route> routes_;
  std::vector<PodMutator> mutators_;
};

// As a Status, which kubectl and the controllers print. An error that has no HTTP status is a 503.
http::Response status_response(const Error& error);

}  // namespace headroom::kube
