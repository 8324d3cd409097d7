#pragma once

#include <string>
#include <vector>

#include "inputs/manifests/documents.h"
#include "kube/objects/api_resource.h"

namespace headroom::kube {
struct ConfigSearch;
}

namespace headroom::inputs {

class RemoteCluster;

// A kind, with the names that kubectl takes for it.
struct NamedKind {
  kube::ApiResource resource;
  std::vector<std::string> short_names;
};

// `deployment web api` as `deployment/web deployment/api`, if the first word is a well-known kind.
std::vector<std::string> with_kind_joined(std::vector<std::string> words);

// One object's KIND/NAME, from that or from the two words KIND NAME.
Result<std::string> object_text(const std::vector<std::string>& words);

// KIND/NAME as kubectl takes it, or a Deployment's name alone. A kind that is not well known is left as it
// was typed, with no API version, for resolve_kind().
Result<kube::Reference> parse_workload(const std::string& text);

// The same, or hpa/NAME, autoscaler/NAME or vpa/NAME.
Result<kube::Reference> parse_object(const std::string& text);

// Gives a parsed name its real kind and API version. It asks the cluster only about a custom kind.
Result<kube::Reference> resolve_kind(RemoteCluster& remote, const kube::Reference& named);

// The same for a command that needs no cluster otherwise. It asks only about a kind that is neither well
// known nor written as in its objects.
Result<kube::Reference> resolve_kind(const kube::ConfigSearch& cluster, const kube::Reference& named);

// The same among `kinds`, such as those that some files hold. A kind with no plural takes the usual one.
Result<kube::Reference> resolve_kind(const std::vector<NamedKind>& kinds, const kube::Reference& named);

// Whether the kind of a parsed name is a way to write `kind`.
bool names_kind(const kube::Reference& named, const std::string& kind);

// As parse_workload takes it.
std::string workload_text(const std::string& kind, const std::string& name);

// One object of any kind, by a parsed name or another object's reference.
Result<Document> fetch_document(RemoteCluster& remote, const std::string& ns, const kube::Reference& named);

// A CustomResourceDefinition among them tells its kind's other names.
std::vector<NamedKind> kinds_in(const std::vector<Document>& documents);

}  // namespace headroom::inputs
