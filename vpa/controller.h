#pragma once

// vpa/ is the vertical autoscaler. `Controller` has a `Reconciler` for each object, which collects usage/,
// asks the recommender/, makes the decision/, publishes it, and has the updater/ resize or evict pods.

#include <map>
#include <memory>

#include "base/async/walk.h"
#include "vpa/context.h"

namespace headroom::vpa {

class Reconciler;

// Serves every VerticalPodAutoscaler in the caches, which must have synced.
class Controller {
 public:
  Controller(World world, Options options);
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;
  ~Controller();

  // For when this replica becomes the leader.
  void sync_all();

  void add_final_saves(history::FinalSaves& saves) const { context_.histories.add_final_saves(saves); }

  // Sizes a pod that is being created, from the caches alone. If that changes it, it says who did what.
  std::optional<std::string> size_new_pod(kube::Pod& pod, bool dry_run = false);

 private:
  // A namespace's objects are visited in batches, so that one request can fetch the metrics of many.
  struct Namespace {
    std::map<std::string, std::unique_ptr<Reconciler>> reconcilers;
    Handle timer;
    Handle next_batch;
  };

  void start_more();
  Reconciler* find(const kube::ObjectKey& vpa) const;  // Null if the start has not come to it.
  Reconciler& add(const VpaPtr& vpa);
  void on_vpa(const VpaPtr& before, const VpaPtr& after);
  void on_pod(const kube::PodPtr& before, const kube::PodPtr& after);
  void visit_after(Duration delay, Namespace& ns);
  void visit_from(const std::string& first, int left, Namespace& ns);
  void sync_from(const kube::ObjectKey& first);
  void look_for_upstream();

  Context context_;
  std::map<std::string, Namespace> namespaces_;
  int namespaces_seen_ = 0;
  Walk starting_;
  Handle next_starts_;
  Handle next_syncs_;
  Handle upstream_timer_;
  std::string told_of_upstream_;
};

}  // namespace headroom::vpa
