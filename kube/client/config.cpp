#include "kube/client/config.h"

#include <list>

#include "base/files.h"
#include "base/formats/json_view.h"
#include "base/formats/yaml.h"
#include "base/http/url.h"
#include "base/text/text.h"

namespace headroom::kube {
namespace {

// A named cluster, user or context. Relative paths in it count from its own file.
struct Entry {
  JsonView body;
  std::string file;
};

using Entries = std::map<std::string, Entry>;

struct Merged {
  std::list<JsonParser> documents;
  Entries clusters;
  Entries users;
  Entries contexts;
  std::string current_context;
};

Result<> merge_file(Merged& merged, const std::string& path) {
  const auto documents = read_yaml_file(path);
  if (!documents) return fail(documents.error());
  if (documents->empty()) return {};
  const Result<> read = try_decode([&] {
    const JsonView root = merged.documents.emplace_back().parse(documents->front());
    if (root["kind"] && root["kind"].view() != "Config") root["kind"].reject("this is not a kubeconfig");
    const auto collect = [&](Entries& entries, const std::string& kind) {
      for (const JsonView item : root[kind + "s"].items())
        entries.try_emplace(item["name"].string(), item[kind], path);
    };
    collect(merged.clusters, "cluster");
    collect(merged.users, "user");
    collect(merged.contexts, "context");
    if (merged.current_context.empty()) merged.current_context = root["current-context"].string();
  });
  if (!read) return fail("{}: {}", path, read.error().message);
  return {};
}

std::string names_of(const Entries& entries) {
  std::vector<std::string> names;
  for (const auto& [name, entry] : entries) names.push_back(quote(name));
  return names.empty() ? "none" : join(names, ", ");
}

InlineOrFile decode_pem(const Entry& entry, const std::string& field) {
  if (const JsonView data = entry.body[field + "-data"]; !data.view().empty()) {
    return {.content = data.value_or_reject(base64_decode(data.view()))};
  }
  const std::string path = entry.body[field].string();
  return {.path = path.empty() ? "" : path_beside(entry.file, path)};
}

void decode_cluster(const Entry& entry, ClientConfig& config) {
  const JsonView cluster = entry.body;
  if (cluster["server"].view().empty()) cluster.reject("the cluster has no server");
  config.server = cluster["server"].value_or_reject(http::parse_url(cluster["server"].view(), "https"));
  if (config.server.scheme != "https" && config.server.scheme != "http") {
    cluster["server"].reject("it must begin with https:// or http://");
  }
  if (const JsonView proxy = cluster["proxy-url"]; !proxy.view().empty()) {
    config.proxy = proxy.value_or_reject(http::parse_url(proxy.view(), "http"));
  }
  config.authority = decode_pem(entry, "certificate-authority");
  config.tls_server_name = cluster["tls-server-name"].string();
  config.skip_verification = cluster["insecure-skip-tls-verify"].boolean();
  if (config.skip_verification && !config.authority.empty()) {
    cluster.reject("it has both a certificate authority and insecure-skip-tls-verify; remove one");
  }
}

ExecPlugin decode_exec(const Entry& user, JsonView cluster) {
  const JsonView json = user.body["exec"];
  ExecPlugin exec{.api_version = json["apiVersion"].string(),
                  .install_hint = json["installHint"].string(),
                  .wants_cluster_info = json["provideClusterInfo"].boolean()};
  if (exec.api_version != "client.authentication.k8s.io/v1" &&
      exec.api_version != "client.authentication.k8s.io/v1beta1") {
    json.reject("apiVersion must be client.authentication.k8s.io/v1 or v1beta1");
  }
  if (json["interactiveMode"].view() == "Always") {
    json.reject("Headroom has no terminal for a plugin; set interactiveMode to IfAvailable and log in first");
  }
  const std::string program = json["command"].string();
  if (program.empty()) json.reject("it has no command");
  exec.command.arguments = json["args"].strings();
  exec.command.arguments.insert(exec.command.arguments.begin(), program.find('/') == std::string::npos
                                                                    ? program
                                                                    : path_beside(user.file, program));
  for (const JsonView variable : json["env"].items()) {
    exec.command.environment[variable["name"].string()] = variable["value"].string();
  }
  for (const JsonView extension : cluster["extensions"].items()) {
    if (extension["name"].view() == "client.authentication.k8s.io/exec") {
      exec.cluster_extension = extension["extension"].dump();
    }
  }
  return exec;
}

void decode_impersonation(JsonView user, http::Headers& headers) {
  // Dropping any of these would act with other rights than the file asks for.
  const std::vector<std::string> groups = user["as-groups"].strings();
  if (groups.size() > 1 || !user["as-user-extra"].fields().empty()) {
    user.reject(
        "impersonating several groups or extra fields is not supported; use that identity's own token");
  }
  if (!user["as"].view().empty()) headers["impersonate-user"] = user["as"].string();
  if (!user["as-uid"].view().empty()) headers["impersonate-uid"] = user["as-uid"].string();
  if (!groups.empty()) headers["impersonate-group"] = groups.front();
}

void decode_user(const Entry& entry, JsonView cluster, ClientConfig& config) {
  const JsonView user = entry.body;
  if (user["auth-provider"]) user["auth-provider"].reject("not supported; use the provider's exec plugin");
  config.certificate = decode_pem(entry, "client-certificate");
  config.key = decode_pem(entry, "client-key");
  config.token.content = user["token"].string();
  if (const std::string path = user["tokenFile"].string(); !path.empty()) {
    config.token.path = path_beside(entry.file, path);
  }
  if (const std::string name = user["username"].string(); !name.empty()) {
    config.headers["authorization"] = "Basic " + base64_encode(name + ":" + user["password"].string());
  }
  decode_impersonation(user, config.headers);
  if (user["exec"]) config.exec = decode_exec(entry, cluster);
}

Result<ClientConfig> resolve(const Merged& merged, const std::string& name, const Entry& context) {
  ClientConfig config{.origin = fmt::format("context {} of {}", quote(name), context.file)};
  const Entry* reading = &context;
  const auto named = [&](const Entries& entries, std::string_view field) -> const Entry& {
    const auto found = entries.find(context.body[field].string());
    if (found != entries.end()) return found->second;
    context.body.reject(fmt::format("there is no {} named {}; there are: {}", field,
                                    quote(context.body[field].view()), names_of(entries)));
  };
  const Result<> read = try_decode([&] {
    if (!context.body["namespace"].view().empty()) config.ns = context.body["namespace"].string();
    const Entry& cluster = named(merged.clusters, "cluster");
    const Entry* user = context.body["user"].view().empty() ? nullptr : &named(merged.users, "user");
    reading = &cluster;
    decode_cluster(cluster, config);
    if (user == nullptr) return;
    reading = user;
    decode_user(*user, cluster.body, config);
  });
  if (!read) return fail("{}: {}", reading->file, read.error().message);
  return config;
}

// Merges the files as kubectl does: the first to define a name wins. With no `context`, it takes the
// current one.
Result<ClientConfig> load_kubeconfig(const std::vector<std::string>& paths, const std::string& context) {
  Merged merged;
  for (const std::string& path : paths) {
    if (const Result<> read = merge_file(merged, path); !read) return fail(read.error());
  }
  const std::string& name = context.empty() ? merged.current_context : context;
  const auto found = merged.contexts.find(name);
  if (found != merged.contexts.end()) return resolve(merged, name, found->second);
  return fail("{} has no {}; choose one with --context (there are: {})", join(paths, ":"),
              name.empty() ? "current-context" : "context named " + quote(name), names_of(merged.contexts));
}

// Files in KUBECONFIG that do not exist are skipped, as kubectl skips them.
std::vector<std::string> kubeconfig_paths(const ConfigSearch& search) {
  if (!search.kubeconfig.empty()) return {search.kubeconfig};
  std::string listed = value_of(search.environment, "KUBECONFIG");
  if (listed.empty()) listed = value_of(search.environment, "HOME") + "/.kube/config";
  std::vector<std::string> paths;
  for (const std::string_view path : split(listed, ':')) {
    if (file_exists(std::string(path))) paths.emplace_back(path);
  }
  return paths;
}

Result<ClientConfig> in_cluster_config(const ConfigSearch& search) {
  const std::string host = value_of(search.environment, "KUBERNETES_SERVICE_HOST");
  const auto port = parse_integer(value_of(search.environment, "KUBERNETES_SERVICE_PORT"));
  if (host.empty() || !port) {
    const std::string listed = value_of(search.environment, "KUBECONFIG");
    return fail(
        "no cluster to talk to: {}, and this is not a pod; pass --kubeconfig",
        listed.empty() ? "there is no ~/.kube/config" : "no file in KUBECONFIG=" + listed + " exists");
  }
  const std::string& folder = search.service_account_folder;
  if (!file_exists(folder + "/token")) {
    return fail("{}/token does not exist; set automountServiceAccountToken: true on the pod", folder);
  }
  return ClientConfig{.origin = "the pod's service account",
                      .ns = std::string(trim(read_file(folder + "/namespace").value_or("default"))),
                      .server = {.scheme = "https", .host = host, .port = static_cast<int>(*port)},
                      .authority = {.path = folder + "/ca.crt"},
                      .token = {.path = folder + "/token"}};
}

}  // namespace

Result<ClientConfig> find_config(const ConfigSearch& search) {
  const std::vector<std::string> paths = kubeconfig_paths(search);
  Result<ClientConfig> config =
      paths.empty() ? in_cluster_config(search) : load_kubeconfig(paths, search.context);
  if (!config) return config;
  if (!config->proxy) {
    const auto proxy = http::proxy_from_environment(config->server, search.environment);
    if (!proxy) return fail(proxy.error());
    config->proxy = *proxy;
  }
  if (config->proxy && config->proxy->scheme != "http") {
    return fail(
        "{}: {}:// proxies are not supported; use an http:// proxy, or a port forward with tls-server-name",
        config->origin, config->proxy->scheme);
  }
  return config;
}

}  // namespace headroom::kube
