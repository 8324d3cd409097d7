#include "inputs/cluster/kinds.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <tuple>

#include "base/text/text.h"
#include "inputs/cluster/remote_cluster.h"
#include "inputs/manifests/workloads.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"

namespace headroom::inputs {
namespace {

enum class Use : uint8_t { Workload, Autoscaler, CustomWorkload };

// Files and Prometheus do not tell a custom kind's short names, so the most common ones are among these.
struct WellKnown : NamedKind {
  Use use = Use::Workload;
};

std::string usual_plural(const std::string& singular) {
  if (singular.ends_with('s')) return singular + "es";
  if (singular.ends_with('y')) return singular.substr(0, singular.size() - 1) + "ies";
  return singular + "s";
}

bool is_word_for(const NamedKind& kind, const std::string& word) {
  const std::string singular = lowercase(kind.resource.kind);
  return word == singular || word == kind.resource.plural || word == singular + "s" ||
         word == usual_plural(singular) || std::ranges::count(kind.short_names, word) > 0;
}

// WORD, WORD.GROUP or WORD.VERSION.GROUP. As in kubectl, the group's first labels are enough.
bool is_name_for(const NamedKind& kind, std::string_view typed) {
  const std::string text = lowercase(typed);
  const size_t dot = text.find('.');
  if (!is_word_for(kind, text.substr(0, dot))) return false;
  if (dot == std::string::npos) return true;
  std::string group = text.substr(dot + 1);
  if (group.size() > 1 && group[0] == 'v' && is_digit(group[1])) {
    const size_t end = group.find('.');
    group = end == std::string::npos ? "" : group.substr(end + 1);
  }
  return group.empty() || (kind.resource.group + ".").starts_with(group + ".");
}

const WellKnown* find_well_known(std::string_view typed) {
  static const std::vector<WellKnown> kinds{
      {{kube::kDeployments, {"deploy"}}},
      {{kube::kStatefulSets, {"sts"}}},
      {{kube::kDaemonSets, {"ds"}}},
      {{kube::kReplicaSets, {"rs"}}},
      {{kube::kReplicationControllers, {"rc"}}},
      {{kube::kCronJobs, {"cj"}}},
      {{kube::kJobs, {}}},
      {{kube::kPods, {"po"}}},
      {{kube::kHpas, {"hpa"}}, Use::Autoscaler},
      {{kube::kAutoscalers, {}}, Use::Autoscaler},
      {{kube::kVerticalAutoscalers, {"vpa"}}, Use::Autoscaler},
      {{{"argoproj.io", "v1alpha1", "rollouts", "Rollout"}, {"ro"}}, Use::CustomWorkload},
      {{{"apps.kruise.io", "v1alpha1", "clonesets", "CloneSet"}, {"clone"}}, Use::CustomWorkload},
      {{{"apps.openshift.io", "v1", "deploymentconfigs", "DeploymentConfig"}, {"dc"}}, Use::CustomWorkload}};
  const auto found = std::ranges::find_if(kinds, [&](const auto& kind) { return is_name_for(kind, typed); });
  return found == kinds.end() ? nullptr : &*found;
}

const NamedKind* find_built_in(const kube::Reference& named) {
  const WellKnown* kind = find_well_known(named.kind);
  if (kind == nullptr || kind->use == Use::CustomWorkload) return nullptr;
  return named.api_version.empty() || named.group() == kind->resource.group ? kind : nullptr;
}

// Where several groups have the kind, that of `named` wins, or else the well-known one.
Result<kube::ApiResource> choose(const std::vector<NamedKind>& kinds, const kube::Reference& named) {
  const NamedKind* usual = named.api_version.empty() ? find_well_known(named.kind) : nullptr;
  const std::string group = usual == nullptr ? named.group() : usual->resource.group;
  std::vector<kube::ApiResource> found;
  std::set<std::string> names;
  for (const NamedKind& kind : kinds) {
    if (!is_name_for(kind, named.kind)) continue;
    if (!group.empty() && kind.resource.group == group) return kind.resource;
    found.push_back(kind.resource);
    names.insert(lowercase(kind.resource.kind) + "." + kind.resource.group);
  }
  if (names.size() > 1)
    return fail("{} may mean {}; write one of those", quote(named.kind),
                join({names.begin(), names.end()}, " or "));
  if (found.empty())
    return fail(
        Error{fmt::format("there is no kind of workload called {}", quote(named.kind)), http::kNotFound});
  return found.front();
}

// Kubernetes's own groups have no custom kinds, and some of them are slow to list.
bool may_be_custom(const std::string& group) {
  return group.find('.') != std::string::npos && !group.ends_with(".k8s.io");
}

// One group that does not answer hides only its own kinds.
Result<std::vector<NamedKind>> discover_custom_kinds(RemoteCluster& remote) {
  std::vector<kube::ApiResource> versions;
  const Result<> listed = decode_reply(remote.get("/apis"), [&](JsonView json) {
    for (const JsonView group : json["groups"].items()) {
      if (!may_be_custom(group["name"].string())) continue;
      for (const JsonView version : group["versions"].items())
        versions.push_back({group["name"].string(), version["version"].string(), "", ""});
    }
  });
  if (!listed) return remote.failure(listed.error());
  std::vector<NamedKind> kinds;
  for (const kube::ApiResource& version : versions) {
    std::ignore = decode_reply(remote.get("/apis/" + version.api_version()), [&](JsonView json) {
      for (const JsonView item : json["resources"].items()) {
        if (item["name"].view().find('/') != std::string_view::npos) continue;
        kinds.push_back({{version.group, version.version, item["name"].string(), item["kind"].string()},
                         item["shortNames"].strings()});
      }
    });
  }
  return kinds;
}

// Where the cluster serves the kind of a parsed name, or of an object's reference.
Result<kube::ApiResource> find_resource(RemoteCluster& remote, const kube::Reference& named) {
  if (const NamedKind* kind = find_built_in(named)) return kind->resource;
  return discover_custom_kinds(remote).and_then([&](const auto& kinds) { return choose(kinds, named); });
}

bool is_as_in_objects(const std::string& kind) {
  return !kind.empty() && kind.front() != lowercase(kind).front() && kind.find('.') == std::string::npos;
}

// A kind written as its objects write it need not be found: pods and history may outlive its API.
Result<kube::Reference> with_kind(const Result<kube::ApiResource>& found, const kube::Reference& named) {
  if (found) return kube::Reference{found->api_version(), found->kind, named.name};
  if (is_as_in_objects(named.kind) && found.error().http_status == http::kNotFound) return named;
  return fail(Error{found.error().message});
}

bool is_kind_name(std::string_view text) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-'; };
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0 &&
         std::ranges::all_of(text, is_allowed);
}

tl::unexpected<Error> no_workload(const std::string& text) {
  return fail("{} is not a workload such as deploy/web, sts/db or rollout/web", quote(text));
}

}  // namespace

std::vector<std::string> with_kind_joined(std::vector<std::string> words) {
  const auto has_slash = [](const std::string& word) { return word.find('/') != std::string::npos; };
  if (words.size() < 2 || std::ranges::any_of(words, has_slash) || find_well_known(words.front()) == nullptr)
    return words;
  const std::string kind = words.front() + "/";
  words.erase(words.begin());
  for (std::string& name : words) name.insert(0, kind);
  return words;
}

Result<std::string> object_text(const std::vector<std::string>& words) {
  if (words.size() == 1) return words.front();
  if (words.size() == 2 && join(words, "").find('/') == std::string::npos) return join(words, "/");
  return fail("{} is more than one KIND/NAME", quote(join(words, " ")));
}

Result<kube::Reference> parse_object(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, '/');
  if (parts.empty() || parts.size() > 2) return no_workload(text);
  const std::string_view typed = parts.size() == 1 ? "Deployment" : parts.front();
  if (!is_kind_name(typed) || !kube::is_valid_name(parts.back())) return no_workload(text);
  const std::string name(parts.back());
  if (const NamedKind* kind = find_well_known(typed))
    return kube::Reference{kind->resource.api_version(), kind->resource.kind, name};
  return kube::Reference{"", std::string(typed), name};
}

Result<kube::Reference> parse_workload(const std::string& text) {
  Result<kube::Reference> named = parse_object(text);
  const WellKnown* kind = named ? find_well_known(named->kind) : nullptr;
  return kind != nullptr && kind->use == Use::Autoscaler ? no_workload(text) : named;
}

Result<kube::Reference> resolve_kind(RemoteCluster& remote, const kube::Reference& named) {
  return with_kind(find_resource(remote, named), named);
}

Result<kube::Reference> resolve_kind(const kube::ConfigSearch& cluster, const kube::Reference& named) {
  if (is_as_in_objects(named.kind)) return named;
  return RemoteCluster::open(cluster).and_then(
      [&](const auto& remote) { return resolve_kind(*remote, named); });
}

Result<kube::Reference> resolve_kind(const std::vector<NamedKind>& kinds, const kube::Reference& named) {
  if (const NamedKind* kind = find_built_in(named)) return with_kind(kind->resource, named);
  return with_kind(choose(kinds, named), named);
}

bool names_kind(const kube::Reference& named, const std::string& kind) {
  return is_word_for({{.kind = kind}, {}}, lowercase(named.kind.substr(0, named.kind.find('.'))));
}

std::string workload_text(const std::string& kind, const std::string& name) {
  const WellKnown* known = find_well_known(kind);
  const bool is_built_in = known != nullptr && known->use == Use::Workload && known->resource.kind == kind;
  return (is_built_in ? lowercase(kind) : kind) + "/" + name;
}

Result<Document> fetch_document(RemoteCluster& remote, const std::string& ns, const kube::Reference& named) {
  const Result<kube::ApiResource> kind = find_resource(remote, named);
  if (!kind) return fail(Error{kind.error().message});
  const Result<std::string> body = remote.get(kind->path({ns, named.name}));
  if (!body && body.error().http_status == http::kNotFound)
    return fail("there is no {} {} in namespace {}; choose another with -n", kind->kind, quote(named.name),
                quote(ns));
  if (!body) return remote.failure(body.error());
  const Document empty{
      .place = "namespace " + ns, .id = {kind->api_version(), kind->kind, named.name}, .ns = ns};
  return try_decode([&] { return empty.with_json(*body); });
}

std::vector<NamedKind> kinds_in(const std::vector<Document>& documents) {
  std::map<std::pair<std::string, std::string>, NamedKind> by_name;
  for (const Document& document : documents) {
    by_name.try_emplace({document.id.group(), document.id.kind}, NamedKind{resource_of(document.id), {}});
    if (document.id.kind != "CustomResourceDefinition") continue;
    std::ignore = try_decode([&] {
      const std::string group = document.json["spec"]["group"].string();
      const JsonView names = document.json["spec"]["names"];
      by_name[{group, names["kind"].string()}] = {
          {group, "", names["plural"].string(), names["kind"].string()}, names["shortNames"].strings()};
    });
  }
  std::vector<NamedKind> kinds;
  for (auto& [name, kind] : by_name) kinds.push_back(std::move(kind));
  return kinds;
}

}  // namespace headroom::inputs
