#pragma once

// inputs/ is what commands read. cluster/ reads a live cluster once, with the user's own credentials. Beside
// it are manifests/, traces/ and prometheus/.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "inputs/cluster/remote_cluster.h"
#include "kube/client/reflector.h"
#include "kube/cluster.h"

namespace headroom::inputs {

// The one way in which commands list a cluster's objects. An object that cannot be decoded is left out, and
// does not stop the rest.
class ClusterReader {
 public:
  using Take = std::function<void(JsonView)>;

  // Something that the reader went without.
  struct Gap {
    enum class Cause : uint8_t { BadObject, Forbidden, Failed };

    Cause cause = Cause::Failed;
    std::string plural;
    Error error;  // The message is a clause that names the object or the kind.
  };

  // An empty namespace stands for all.
  ClusterReader(RemoteCluster& remote, std::string ns) : remote_(remote), ns_(std::move(ns)) {}

  // For a kind that the command cannot do without.
  Result<> require(const kube::ApiResource& kind, const Take& take);

  // For any other kind, so a failure is only a gap. False if the cluster lacks the kind.
  bool list(const kube::ApiResource& kind, const Take& take, const http::Query& query = {});
  void load(kube::Cluster& cluster, const std::vector<kube::ApiResource>& kinds);

  const std::vector<Gap>& gaps() const { return gaps_; }

  // The first list that failed for another cause than the user's rights.
  Result<> outcome() const;

  // The kinds that the user may not list, between commas.
  std::string forbidden() const;

  // A clause for each gap, but one for all that are forbidden.
  std::vector<std::string> notes() const;

 private:
  Result<> read(const kube::ApiResource& kind, const Take& take, const http::Query& query);

  RemoteCluster& remote_;
  std::string ns_;
  std::vector<Gap> gaps_;
};

// The store of a kind, with its decoder. Its functions are empty for a kind that has none.
kube::ObjectSink sink_of(kube::Cluster& cluster, const kube::ApiResource& kind);

// Decodes objects of the kind into their store. It does nothing for a kind that has none.
ClusterReader::Take store_in(kube::Cluster& cluster, const kube::ApiResource& kind);

}  // namespace headroom::inputs
