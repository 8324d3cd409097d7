#include "kube/client/discovery.h"

#include <algorithm>
#include <set>

#include "base/formats/json_view.h"
#include "base/log.h"
#include "base/text/text.h"

namespace headroom::kube {
namespace {

constexpr Duration kKeepAnswers = 1min;
constexpr Duration kKeepMisses = 1s;

std::string group_path(const std::string& group) {
  return group.empty() ? "/api" : "/apis/" + http::escape(group);
}

constexpr const char* kAggregated =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,"
    "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList";

std::vector<Kind> decode_kinds(JsonView list) {
  std::vector<Kind> kinds;
  for (const JsonView group : list["items"].items()) {
    const std::string name = group["metadata"]["name"].string();
    if (name.ends_with("metrics.k8s.io")) continue;  // Their "pods" are no objects.
    std::set<std::string_view> seen;
    for (const JsonView version : group["versions"].items()) {
      for (const JsonView resource : version["resources"].items()) {
        const std::string kind = resource["responseKind"]["kind"].string();
        if (kind.empty() || !seen.insert(resource["resource"].view()).second) continue;
        const std::string singular = resource["singularResource"].string();
        kinds.push_back({{name, version["version"].string(), resource["resource"].string(), kind},
                         singular.empty() ? lowercase(kind) : singular,
                         resource["scope"].view() == "Namespaced"});
      }
    }
  }
  if (kinds.empty()) list.reject("the reply lists no kinds");
  return kinds;
}

}  // namespace

void Discovery::fetch(const std::string& path, std::function<void(const Result<Page>&)> done) {
  forget_old();
  Entry& entry = entries_[path];
  if (loop_.uptime() < entry.fresh_until) return done(entry.page);
  entry.waiting.push_back(std::move(done));
  if (entry.waiting.size() > 1) return;

  const auto decode_page = [](JsonView json) {
    Page page;
    const std::string preferred = json["preferredVersion"]["version"].string();
    for (const JsonView item : json["versions"].items()) {
      const std::string version = item.is_string() ? item.string() : item["version"].string();
      page.versions.insert(version == preferred ? page.versions.begin() : page.versions.end(), version);
    }
    for (const JsonView item : json["resources"].items())
      page.resources.emplace(item["name"].view(), item["kind"].view());
    return page;
  };
  client_.send({.path = path, .flow = path, .timeout = 10s}, [this, &entry, decode_page](const auto& body) {
    entry.page = decode_reply(body, decode_page);
    entry.fetched = loop_.uptime();
    entry.fresh_until = entry.fetched + (entry.page ? kKeepAnswers : kKeepMisses);
    for (const auto& waiter : std::exchange(entry.waiting, {})) waiter(entry.page);
  });
}

void Discovery::versions(const std::string& group, Callback<std::vector<std::string>> done) {
  fetch(group_path(group), [group, answer = std::move(done)](const Result<Page>& page) {
    if (page && !page->versions.empty()) return answer(page->versions);
    if (!page && page.error().http_status != http::kNotFound) return answer(fail(page.error()));
    answer(fail(Error{fmt::format("the cluster has no API group {}", quote(group)), http::kNotFound}));
  });
}

void Discovery::find(const std::string& group, const std::string& kind, const std::string& subresource,
                     Callback<ApiResource> done) {
  Search search{
      .wanted = {.group = group, .kind = kind}, .subresource = subresource, .done = std::move(done)};
  versions(group, [this, search](const Result<std::vector<std::string>>& found) mutable {
    if (!found && found.error().http_status != http::kNotFound) return search.done(fail(found.error()));
    if (found) search.versions = *found;
    search_from(std::move(search), 0);
  });
}

void Discovery::search_from(Search search, size_t index) {
  ApiResource& wanted = search.wanted;
  if (index == search.versions.size()) {
    expire_soon(wanted.group);
    if (search.kind_exists)
      return search.done(fail("{} has no {} subresource", wanted.qualified_name(), search.subresource));
    return search.done(fail("no matches for kind {} in group {}", quote(wanted.kind), quote(wanted.group)));
  }
  wanted.version = search.versions[index];
  const std::string path = group_path(wanted.group) + "/" + http::escape(wanted.version);
  fetch(path, [this, search, index](const Result<Page>& page) mutable {
    if (!page) return search.done(fail(page.error()));
    for (const auto& [name, kind] : page->resources) {
      if (kind != search.wanted.kind || name.find('/') != std::string::npos) continue;
      search.kind_exists = true;
      search.wanted.plural = name;
      if (search.subresource.empty() || page->resources.contains(name + "/" + search.subresource))
        return search.done(search.wanted);
    }
    search_from(search, index + 1);
  });
}

void Discovery::expire_soon(const std::string& group) {
  const std::string root = group_path(group);
  for (auto it = entries_.lower_bound(root); it != entries_.end() && it->first.starts_with(root); ++it) {
    auto& [path, entry] = *it;
    if (path == root || path.starts_with(root + "/")) {
      entry.fresh_until = std::min(entry.fresh_until, entry.fetched + kKeepMisses);
    }
  }
}

// Tenants choose the groups that are asked about.
void Discovery::forget_old() {
  const Duration now = loop_.uptime();
  if (now < forgot_ + kKeepAnswers) return;
  forgot_ = now;
  std::erase_if(entries_, [now](const auto& entry) {
    return entry.second.waiting.empty() && now > entry.second.fresh_until + kKeepAnswers;
  });
}

const Kind* Kinds::find(std::string_view name) const {
  const size_t dot = name.find('.');
  const std::string resource = lowercase(name.substr(0, dot));
  const auto found = std::ranges::find_if(all, [&](const Kind& kind) {
    return (kind.plural == resource || kind.singular == resource) &&
           (dot == std::string_view::npos || kind.group == name.substr(dot + 1));
  });
  return found == all.end() ? nullptr : &*found;
}

const Kind* Kinds::find(const Reference& object) const {
  const std::string group = object.group();
  const auto found = std::ranges::find_if(
      all, [&](const Kind& kind) { return kind.kind == object.kind && kind.group == group; });
  return found == all.end() ? nullptr : &*found;
}

void KindCache::keep_current(Task on_first) {
  waiting_.push_back(std::move(on_first));
  if (!ticker_) ticker_.emplace(loop_, 1min, [this] { refresh(); });
}

void KindCache::refresh() {
  client_.send({.path = "/api", .timeout = 10s, .accept = kAggregated},
               [this](const Result<std::string>& core_body) {
                 client_.send({.path = "/apis", .timeout = 10s, .accept = kAggregated},
                              [this, core = decode_reply(core_body, decode_kinds)](const auto& body) {
                                const Result<std::vector<Kind>> others = decode_reply(body, decode_kinds);
                                if (core && others) {
                                  kinds_.all = *core;
                                  kinds_.all.insert(kinds_.all.end(), others->begin(), others->end());
                                } else {
                                  log::warning("cannot list the cluster's kinds",
                                               {{"error", (core ? others : core).error().message}});
                                }
                                for (const Task& task : std::exchange(waiting_, {})) task();
                              });
               });
}

}  // namespace headroom::kube
