#include "app/cluster_flags.h"
#include "app/command.h"
#include "app/remote.h"
#include "base/yaml.h"
#include "hpa/conversion.h"

namespace headroom::app {
namespace {

constexpr const char* kNotes =
    R"(An Autoscaler has an HPA's spec and status, but only Headroom serves it, so it works on clusters
whose stock controller cannot be turned off. This command changes nothing: it prints the manifest,
and the steps to take on standard error.

Examples:
  headroom adopt web -n shop | kubectl apply -f -              From an HPA
  headroom adopt autoscaler/web -n shop | kubectl apply -f -   The way back
  headroom adopt -f hpa.yaml > autoscaler.yaml                 From a file, with no cluster)";

struct AdoptOptions {
  kube::ConfigSearch cluster;
  std::string ns;                  // If empty, the context's.
  std::vector<std::string> names;  // NAME, hpa/NAME or autoscaler/NAME.
  std::string file;                // In place of names.
};

using Documents = std::vector<std::string>;
using kube::AutoscalerKind;

Result<std::pair<AutoscalerKind, std::string>> parse_name(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const std::string kind = parts.size() == 1 ? "hpa" : lowercase(split(parts.front(), '.').front());
  const std::string name(parts.back());
  if (parts.size() <= 2 && !name.empty()) {
    if (kind == "hpa" || kind.starts_with("horizontalpodautoscaler"))
      return std::pair(AutoscalerKind::Hpa, name);
    if (kind == "autoscaler" || kind == "autoscalers") return std::pair(AutoscalerKind::Autoscaler, name);
  }
  return fail("{} is not NAME, hpa/NAME or autoscaler/NAME", quote(text));
}

Result<Documents> fetch(const AdoptOptions& options) {
  const Result<kube::ClientConfig> config = kube::find_config(options.cluster);
  if (!config) return fail(config.error());
  Remote remote(*config);
  const std::string& ns = options.ns.empty() ? config->ns : options.ns;
  Documents documents;
  for (const std::string& text : options.names) {
    const auto named = parse_name(text);
    if (!named) return fail(named.error());
    const std::string path = kube::resource_of(named->first).path({ns, named->second});
    const Result<std::string> body = remote.get(path);
    if (!body && body.error().http_status == http::kNotFound) {
      return fail("there is no {} {} in namespace {}; choose another with -n",
                  kube::resource_of(named->first).kind, quote(named->second), quote(ns));
    }
    if (!body) return fail(with_remedy(body.error(), config->origin));
    documents.push_back(*body);
  }
  return documents;
}

// Takes the lists that `kubectl get -o yaml` prints, too.
void convert_all(JsonView document, std::vector<hpa::Conversion>& conversions) {
  if (!document.is_object()) document.reject("it is not a Kubernetes object");
  if (document["kind"].view().ends_with("List")) {
    for (const JsonView item : document["items"].items()) convert_all(item, conversions);
  } else if (std::optional<hpa::Conversion> conversion = hpa::convert(document)) {
    conversions.push_back(std::move(*conversion));
  }
}

std::string steps_for(const hpa::Conversion& conversion, const AdoptOptions& options) {
  const std::string& ns = conversion.key.ns.empty() ? options.ns : conversion.key.ns;
  const std::string cluster = cluster_flags(options.cluster);
  const std::string object = conversion.key.name + (ns.empty() ? "" : " -n " + ns) + cluster;
  std::string text = fmt::format(fmt::runtime(conversion.from == AutoscalerKind::Hpa ? R"(
To move the HPA {1} to an Autoscaler (with the chart, first set hpa.mode=autoscalers):
  1. Apply its manifest with kubectl. The Autoscaler only observes while the HPA exists.
  2. See what it would do:  kubectl describe autoscaler {0}
  3. Hand over:             kubectl delete hpa {0}
The way back:
  headroom adopt autoscaler/{0} | kubectl apply -f -{2}
  kubectl delete autoscaler {0}
)"
                                                                                     : R"(
To move the Autoscaler {1} back to an HPA:
  1. Apply its manifest with kubectl. The Autoscaler gives way as soon as the HPA exists.
  2. Tidy up:  kubectl delete autoscaler {0}
)"),
                                 object, conversion.key.name, cluster);
  for (const std::string& caution : conversion.cautions) text += fmt::format("Caution: {}.\n", caution);
  return text;
}

Result<> adopt(const AdoptOptions& options, std::ostream& out, std::ostream& steps) {
  const std::string file = options.file == "-" ? "/dev/stdin" : options.file;
  const Result<Documents> documents = file.empty() ? fetch(options) : read_yaml_file(file);
  if (!documents) return fail(documents.error());
  std::vector<hpa::Conversion> conversions;
  for (size_t i = 0; i < documents->size(); ++i) {
    const Result<> read =
        decode_json((*documents)[i], [&](JsonView json) { convert_all(json, conversions); });
    if (read) continue;
    return fail("{}: {}", file.empty() ? options.names[i] : fmt::format("{}, document {}", file, i + 1),
                read.error().message);
  }
  if (conversions.empty()) return fail("{} holds no HorizontalPodAutoscaler or Autoscaler", file);
  for (const hpa::Conversion& conversion : conversions) out << "---\n" << conversion.yaml;
  out.flush();
  for (const hpa::Conversion& conversion : conversions) steps << steps_for(conversion, options);
  return {};
}

Action declare(Flags& flags) {
  const auto options = std::make_shared<AdoptOptions>();
  flags.add({.names = "names",
             .placeholder = "NAME",
             .help = "NAME or hpa/NAME; autoscaler/NAME for the way back",
             .repeatable = true},
            [options](const std::string& name) {
              return parse_name(name).map([&](const auto&) { options->names.push_back(name); });
            });
  flags.text("-f,--filename", options->file, "FILE", "Read manifests from a file, or - for standard input");
  flags.name("-n,--namespace", options->ns, "Default: the context's namespace");
  flags.cluster(options->cluster);
  flags.check([options]() -> Result<> {
    if (options->names.empty() == options->file.empty())
      return fail("either name an HPA, or give a file with -f");
    return {};
  });
  return [options](std::ostream& out, std::ostream& errors) { return adopt(*options, out, errors); };
}

}  // namespace

Command adopt_command() {
  return {"adopt", "Print the change from an HPA to an Autoscaler, or back", kNotes, declare};
}

}  // namespace headroom::app
