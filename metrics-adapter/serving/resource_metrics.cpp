// The resource metrics API. A list may hold every pod of a cluster, so it is written as text, with no tree.
#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "base/async/activity.h"
#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "metrics-adapter/apis.h"
#include "metrics-adapter/serving/server.h"

namespace headroom::metrics {
namespace {

struct Form {
  bool of_pods = false;
  bool table = false;
  std::string name;  // Of the one object that was asked for.

  std::string_view kind() const { return of_pods ? "PodMetrics" : "NodeMetrics"; }
};

std::string json_text(const std::string& text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  return std::ranges::all_of(text, is_plain) ? '"' + text + '"' : to_text(text);
}

std::string encode_meta(const kube::ObjectMeta& meta, const std::string& time) {
  std::vector<std::string> labels;
  for (const auto& [key, value] : *meta.labels) labels.push_back(json_text(key) + ":" + json_text(value));
  return fmt::format(R"({{"name":{},{}"creationTimestamp":"{}","labels":{{{}}}}})", json_text(meta.key.name),
                     meta.key.ns.empty() ? "" : R"("namespace":)" + json_text(meta.key.ns) + ",", time,
                     join(labels, ","));
}

// Not always in the canonical form, which would take most of a reply's time to work out.
std::string encode_usage(Resources used) {
  const int64_t bytes = std::llround(used.memory);
  const bool in_kibis = bytes % 1024 == 0;
  return fmt::format(R"("usage":{{"cpu":"{}n","memory":"{}{}"}})", std::llround(used.cpu * 1e9),
                     in_kibis ? bytes / 1024 : bytes, in_kibis ? "Ki" : "");
}

std::string encode_window(const Usage& usage) {
  return fmt::format("{}s", to_seconds(std::chrono::round<std::chrono::milliseconds>(usage.window)));
}

std::string encode_item(const Form& form, const kube::ObjectMeta& meta, const Usage& usage) {
  std::vector<std::string> containers;
  for (const ContainerUsage& container : usage.containers) {
    if (form.of_pods)
      containers.push_back(
          fmt::format(R"({{"name":{},{}}})", json_text(container.name), encode_usage(container.load())));
  }
  const std::string time = format_time(usage.time);
  const std::string type =
      form.name.empty() ? ""
                        : fmt::format(R"("kind":"{}","apiVersion":"{}",)", form.kind(), kResourceApi.text());
  return fmt::format(
      R"({{{}"metadata":{},"timestamp":"{}","window":"{}",{}}})", type, encode_meta(meta, time), time,
      encode_window(usage),
      form.of_pods ? R"("containers":[)" + join(containers, ",") + "]" : encode_usage(usage.total()));
}

std::string encode_row(const kube::ObjectMeta& meta, const Usage& usage) {
  const Resources total = usage.total();
  const auto rounded = [](double amount, std::string_view suffix) {
    return kube::Quantity::parse(fmt::format("{:.0f}{}", amount, suffix)).value_or(kube::Quantity());
  };
  return fmt::format(
      R"({{"cells":[{},"{}","{}","{}"],"object":{{"kind":"PartialObjectMetadata","apiVersion":"meta.k8s.io/v1","metadata":{}}}}})",
      json_text(meta.key.name), rounded(total.cpu * 1e9, "n").text(), rounded(total.memory, "").binary_text(),
      encode_window(usage), encode_meta(meta, format_time(usage.time)));
}

std::string opening_of(const Form& form) {
  if (!form.table)
    return fmt::format(R"({{"kind":"{}List","apiVersion":"{}","metadata":{{}},"items":[)", form.kind(),
                       kResourceApi.text());
  Json columns = Json::array();
  for (const auto& [name, format] :
       {std::pair{"Name", "name"}, {"cpu", "quantity"}, {"memory", "quantity"}, {"Window", "duration"}}) {
    columns.push_back(
        {{"name", name}, {"type", "string"}, {"format", format}, {"description", ""}, {"priority", 0}});
  }
  return fmt::format(
      R"({{"kind":"Table","apiVersion":"meta.k8s.io/v1","metadata":{{}},"columnDefinitions":{},"rows":[)",
      to_text(columns));
}

// One answer, made a page of objects at a time. The loop does other work between pages, and a long
// answer waits for its caller between parts.
template <class Ptr>
struct UsageListing : std::enable_shared_from_this<UsageListing<Ptr>> {
  UsageListing(Loop& owner, UsageProvider& origin) : loop(owner), provider(origin) {}

  void read_page() {
    const Activity activity("list of", std::string(form.kind()));
    page.clear();
    has_more = fill_page(page, provider.most_at_once());
    std::erase_if(page, [&](const Ptr& object) {
      return !object || (!fields.empty() && !fields.matches({{"metadata.name", object->meta.key.name},
                                                             {"metadata.namespace", object->meta.key.ns}}));
    });
    provider.usage_of(page, [self = this->shared_from_this()](Result<Usages> found) {
      self->form.name.empty() ? self->on_page(std::move(found)) : self->on_named(found);
    });
  }

  void on_named(const Result<Usages>& found) {
    if (!found) return done(fail(found.error()));
    if (page.empty())
      return done(
          kube::not_found(fmt::format("{} {} not found", form.of_pods ? "pods" : "nodes", quote(form.name))));
    const std::optional<Usage>& usage = found->front();
    if (!usage)
      return done(kube::not_found(
          fmt::format("{} has no current sample; a rate takes two scrapes", quote(form.name))));
    form.table ? on_page(found) : done(encode_item(form, page.front()->meta, *usage));
  }

  void on_page(Result<Usages> found) {
    if (!found && !failure) failure = found.error();
    usages = found ? std::move(*found) : Usages();
    written = 0;
    write_page();
  }

  // Like a provider, it fails only when it has nothing to give.
  void write_page() {
    for (; written < usages.size(); ++written) {
      if (text.size() >= http::Part::kEnough) return send_part();
      const std::optional<Usage>& usage = usages[written];
      if (!usage) continue;
      if (std::exchange(has_items, true)) text += ',';
      const kube::ObjectMeta& meta = page[written]->meta;
      text += form.table ? encode_row(meta, *usage) : encode_item(form, meta, *usage);
    }
    if (has_more) return loop.post([self = this->shared_from_this()] { self->read_page(); });
    if (failure && !has_items) return done(fail(*failure));
    done(text + "]}");
  }

  // Only `next` keeps the listing, so it ends when the caller has gone.
  void send_part() {
    const http::Part::Next next = [self = this->shared_from_this()](const Callback<http::Part>& on_part) {
      self->done = on_part;
      self->write_page();
    };
    std::exchange(done, nullptr)(http::Part(std::exchange(text, ""), next));
  }

  Loop& loop;
  UsageProvider& provider;
  Form form;
  kube::Selector fields;
  std::function<bool(std::vector<Ptr>& page, size_t most)> fill_page;  // False after the last.
  Callback<http::Part> done;

  std::vector<Ptr> page;
  Usages usages;       // Of the page.
  size_t written = 0;  // Of those.
  bool has_more = false;
  bool has_items = false;
  std::string text;
  std::optional<Error> failure;
};

template <class Ptr>
auto pages_of(std::vector<Ptr> objects) {
  return [all = std::move(objects), next = size_t{0}](std::vector<Ptr>& page, size_t most) mutable {
    while (next < all.size() && page.size() < most) page.push_back(std::move(all[next++]));
    return next < all.size();
  };
}

// It goes on by key, since pods come and go between pages.
auto pages_of_all_pods(const kube::Store<kube::Pod>& pods, kube::Selector labels) {
  return [&all = pods.all(), selector = std::move(labels), from = kube::ObjectKey()](
             std::vector<kube::PodPtr>& page, size_t most) mutable {
    auto next = all.lower_bound(from);
    for (size_t seen = 0; next != all.end() && seen < most; ++next, ++seen) {
      const kube::PodPtr& pod = next->second;
      if (!pod->finished() && selector.matches(*pod->meta.labels)) page.push_back(pod);
    }
    if (next != all.end()) from = next->first;
    return next != all.end();
  };
}

template <class Ptr, class Pages>
void answer(Loop& loop, UsageProvider& provider, const Form& form, Pages pages, const kube::Selector& fields,
            const Callback<http::Part>& done) {
  const auto listing = std::make_shared<UsageListing<Ptr>>(loop, provider);
  listing->form = form;
  listing->fields = fields;
  listing->fill_page = std::move(pages);
  listing->done = done;
  listing->text = opening_of(form);
  listing->read_page();
}

Result<kube::Selector> checked_fields(const kube::Selector& fields) {
  for (const kube::Requirement& field : fields.requirements()) {
    if (field.key == "metadata.name" || field.key == "metadata.namespace") continue;
    return fail(Error{
        fmt::format("fieldSelector: {} is not one of metadata.name, metadata.namespace", quote(field.key)),
        http::kBadRequest});
  }
  return fields;
}

std::vector<NodePtr> nodes_of(const kube::Cluster& cluster, const std::string& name,
                              const kube::Selector& selector) {
  if (!name.empty()) return {cluster.nodes.find({"", name})};
  std::vector<NodePtr> nodes;
  for (const auto& [key, node] : cluster.nodes.all()) {
    if (selector.matches(*node->meta.labels)) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace

void Server::serve_resource_metrics(const kube::ApiCall& call, const Callback<http::Part>& done) {
  const kube::Access& access = call.access;
  const Form form{access.resource == kube::kPods.plural, call.wants_table, access.name};
  const Result<kube::Selector> labels = call.selector("labelSelector");
  const Result<kube::Selector> fields = call.selector("fieldSelector").and_then(checked_fields);
  if (!access.subresource.empty() ||
      (!form.of_pods && (access.resource != kube::kNodes.plural || !access.ns.empty())))
    return done(kube::not_found());
  if (!labels || !fields) return done(fail(labels ? fields.error() : labels.error()));
  UsageProvider* usage = adapter_.usage();
  if (usage == nullptr)
    return done(
        fail("Headroom runs with {}, so it has none of its own to serve", setting("--resource-metrics=api")));
  const kube::Cluster& cluster = adapter_.cluster();
  if (!form.of_pods)
    return answer<NodePtr>(loop_, *usage, form, pages_of(nodes_of(cluster, form.name, *labels)), *fields,
                           done);
  if (form.name.empty() && access.ns.empty())
    return answer<kube::PodPtr>(loop_, *usage, form, pages_of_all_pods(cluster.pods, *labels), *fields, done);
  answer<kube::PodPtr>(loop_, *usage, form,
                       pages_of(form.name.empty() ? adapter_.pods_of({access.ns, *labels})
                                                  : std::vector{cluster.pods.find({access.ns, form.name})}),
                       *fields, done);
}

}  // namespace headroom::metrics
