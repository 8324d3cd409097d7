#include "kube/client/reflector.h"

#include "base/async/activity.h"
#include "base/async/slices.h"
#include "base/log.h"

namespace headroom::kube {
namespace {

constexpr int kPageSize = 250;
constexpr Duration kListTimeout = 90s;
// Bookmarks are not promised, so the server is asked to end each watch before it would count as dead.
constexpr Duration kShortestWatchLife = 60s;
constexpr Duration kDeadAfter = 90s;
constexpr Duration kHealthyAfter = 10s;  // A watch that lasts this long was not refused.
constexpr int kGatewayTimeout = 504;     // "Too large resource version", as after a restore of etcd.

bool is_same_version(const ObjectMeta* held, JsonView metadata) {
  return held != nullptr && !held->uid.empty() && held->uid == metadata["uid"].view() &&
         !held->resource_version.empty() && held->resource_version == metadata["resourceVersion"].view();
}

}  // namespace

struct Reflector::Page {
  static Page parse(const std::string& body) {
    auto parser = std::make_shared<JsonParser>();
    const JsonView json = parser->parse(body);
    std::string version = json["metadata"]["resourceVersion"].string();
    // Taking some other reply for an empty list would empty the cache.
    if (version.empty()) json.reject("the reply is not a list");
    return {std::move(parser), json["items"].items(), std::move(version),
            json["metadata"]["continue"].string()};
  }

  std::shared_ptr<JsonParser> document;  // The items point into it.
  std::vector<JsonView> items;
  std::string version;
  std::string continuation;
};

Reflector::Reflector(Loop& loop, Client& client, Telemetry& telemetry, ApiResource resource, ObjectSink sink,
                     ReflectorOptions options)
    : loop_(loop),
      client_(client),
      resource_(std::move(resource)),
      sink_(std::move(sink)),
      options_(std::move(options)),
      undecodable_(telemetry.counter("headroom_undecodable_objects_total",
                                     "Versions of objects that could not be decoded, by resource.")) {
  list();
}

std::string Reflector::collection() const {
  const ObjectKey& only = options_.only;
  if (only.name.empty()) return resource_.path();
  return http::with_query(resource_.path({only.ns}), {{"fieldSelector", "metadata.name=" + only.name}});
}

void Reflector::list() {
  note_held([this] { list_page(""); });
}

void Reflector::note_held(Task then) {
  const auto step = [this, last = std::optional<ObjectKey>()]() mutable {
    const ObjectMeta* held = sink_.next(last);
    if (held == nullptr) return false;
    last = held->key;
    unlisted_.insert(unlisted_.end(), held->key);
    return true;
  };
  step_ = run_in_slices(loop_, step, std::move(then));
}

void Reflector::list_page(const std::string& continuation) {
  const std::string path =
      http::with_query(collection(), {{"limit", std::to_string(kPageSize)}, {"continue", continuation}});
  client_.send({.path = path, .flow = resource_.plural, .timeout = kListTimeout},
               [this](Result<std::string> body) { on_body(std::move(body)); });
}

// A page may have hundreds of megabytes.
void Reflector::on_body(Result<std::string> body) {
  if (!body) return on_list_failed(body.error());
  step_ = worker_.run([text = std::move(*body)] { return try_decode([&text] { return Page::parse(text); }); },
                      [this](const Result<Page>& page) { on_page(page); });
}

void Reflector::on_page(const Result<Page>& page) {
  if (!page) return on_list_failed(page.error());
  version_ = page->version;
  const auto take = [this, document = page->document](JsonView item) {
    put(item.as_root(), /*listed=*/true);
  };
  step_ = for_each_in_slices(loop_, page->items, take, [this, continuation = page->continuation] {
    if (!continuation.empty()) return list_page(continuation);
    if (std::exchange(absent_, false))
      log::info(fmt::format("{} are now served", resource_.qualified_name()));
    finish_list([this] { watch(); });
  });
}

void Reflector::on_list_failed(const Error& error) {
  // Without a rule for the kind the answer is 403, whether or not it is installed.
  const bool missing = error.http_status == http::kNotFound || error.http_status == http::kForbidden;
  if (!missing || options_.note_if_absent.empty()) return retry(error, &Reflector::list);
  if (!std::exchange(absent_, true)) {
    if (error.http_status == http::kNotFound) log::info(options_.note_if_absent);
    if (error.http_status == http::kForbidden)
      log::warning(error.message + "; those objects are not served until it may");
  }
  note_held([this] { finish_list([this] { step_ = loop_.after(backoff_.next(), [this] { list(); }); }); });
}

void Reflector::finish_list(Task then) {
  const auto erase_one = [this] {
    if (!unlisted_.empty()) sink_.erase(unlisted_.extract(unlisted_.begin()).value());
    return !unlisted_.empty();
  };
  step_ = run_in_slices(loop_, erase_one, [this, go_on = std::move(then)] {
    synced_ = true;
    if (options_.on_synced) options_.on_synced();
    go_on();
  });
}

void Reflector::watch() {
  watch_started_ = loop_.uptime();
  const std::string path = http::with_query(
      collection(), {{"watch", "true"},
                     {"allowWatchBookmarks", "true"},
                     {"resourceVersion", version_},
                     {"timeoutSeconds", std::to_string(with_jitter(kShortestWatchLife, 0.25) / 1s)}});
  step_ = client_.stream(
      path, kDeadAfter, [this](std::string_view line) { on_event(line); },
      [this](const Result<>& outcome) { on_watch_ended(outcome); });
}

void Reflector::on_event(std::string_view line) {
  std::optional<Error> refusal;
  const Result<> read = try_decode([&] {
    const JsonView event = event_parser_.parse(line);
    const JsonView object = event["object"].as_root();
    const std::string_view type = event["type"].view();
    if (type == "ERROR") {
      refusal = Error{object["message"].string(), object["code"].int32()};
      return;
    }
    if (const JsonView version = object["metadata"]["resourceVersion"]) version_ = version.string();
    if (type == "DELETED") sink_.erase(decode_key(object));
    if (type == "ADDED" || type == "MODIFIED") put(object, /*listed=*/false);
  });
  if (refusal) on_watch_ended(fail(*refusal));
  // What the line said is lost, and only a list can recover it.
  if (!read) retry(read.error(), &Reflector::list);
}

void Reflector::on_watch_ended(const Result<>& outcome) {
  const bool was_healthy = loop_.uptime() - watch_started_ >= kHealthyAfter;
  if (was_healthy) {
    backoff_.reset();
    last_error_.clear();
  }
  if (outcome) {
    step_ = loop_.after(was_healthy ? 0s : backoff_.next(), [this] { watch(); });
    return;
  }
  const int status = outcome.error().http_status;
  const bool version_lost = status == http::kGone || status == kGatewayTimeout || status == http::kNotFound;
  retry(outcome.error(), version_lost ? &Reflector::list : &Reflector::watch);
}

void Reflector::put(JsonView object, bool listed) {
  ObjectKey key;
  const Result<> stored = try_decode([&] {
    key = decode_key(object);
    if (listed && unlisted_.erase(key) > 0 && is_same_version(sink_.find(key), object["metadata"])) return;
    const Activity activity("change to", resource_.plural + " " + key.text());
    sink_.put(object);
  });
  if (stored) return;
  undecodable_({{"resource", resource_.qualified_name()}});
  log::warning(
      "cannot decode an object, so this version of it is ignored",
      {{"resource", resource_.qualified_name()}, {"object", key.text()}, {"error", stored.error().message}});
}

void Reflector::retry(const Error& error, void (Reflector::*step)()) {
  const bool routine = error.http_status == http::kGone || error.message == last_error_;
  last_error_ = error.message;
  if (step == &Reflector::list && !absent_) synced_ = false;
  log::write(routine ? log::Level::Debug : log::Level::Warning, "cannot follow a resource; retrying",
             {{"resource", resource_.qualified_name()}, {"error", error.message}});
  step_ = loop_.after(backoff_.next(), [this, step] { (this->*step)(); });
}

}  // namespace headroom::kube
