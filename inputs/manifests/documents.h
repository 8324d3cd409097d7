#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kube/objects/meta.h"
#include "kube/objects/pod.h"

namespace headroom::inputs {

// One Kubernetes object from a file.
struct Document {
  std::string place;  // Such as "web.yaml, document 2".
  kube::Reference id;
  std::string ns;  // "default" if it names none.
  JsonView json;
  std::shared_ptr<const JsonParser> storage;
  kube::PodPtr pod;  // In place of `json` for a sound pod from a cluster, since those are most of a dump.

  // For messages: the place, the kind and the name.
  std::string title() const;

  // Whether it comes from a cluster. Both throw DecodeError.
  bool was_applied() const { return pod || json["metadata"]["uid"]; }
  kube::Pod to_pod() const { return pod ? *pod : kube::decode_pod(json); }

  // The same object with other content. Throws DecodeError.
  Document with_json(std::string_view text) const;
};

struct Documents {
  std::vector<Document> objects;
  std::vector<std::string> foreign_files;  // Found in a folder, and not manifests, like Helm's values.
};

// Every object in the order given, with lists unpacked and each folder's files sorted. A Rollout has
// the pod template that its workloadRef names, if that is among them.
// As with `kubectl apply -n`, objects that name no namespace get `ns`, unless that is empty.
Result<Documents> read_documents(const std::vector<std::string>& paths, const std::string& ns = "");

// Where an Argo Rollout takes its pod template from. Nothing if it has its own.
std::optional<kube::Reference> workload_ref_of(const Document& document);

// Gives each such Rollout the template, and the selector if it has none. The source is left with no replicas
// if the Rollout scales it down.
void follow_workload_refs(std::vector<Document>& documents);

}  // namespace headroom::inputs
