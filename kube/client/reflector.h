#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/async/worker.h"
#include "kube/client/client.h"
#include "kube/objects/api_resource.h"
#include "kube/store.h"

namespace headroom::kube {

// A Store with its type erased.
struct ObjectSink {
  std::function<void(JsonView object)> put;  // May throw DecodeError.
  std::function<void(const ObjectKey&)> erase;
  // Null if there is none, as in a sink that holds nothing. What they give is valid until the store changes.
  std::function<const ObjectMeta*(const ObjectKey&)> find = [](const auto&) { return nullptr; };
  std::function<const ObjectMeta*(const std::optional<ObjectKey>& after)> next = [](const auto&) {
    return nullptr;
  };
};

template <class T, class Decode>
ObjectSink sink_into(Store<T>& store, Decode decode) {
  const auto find = [&store](const ObjectKey& key) -> const ObjectMeta* {
    const auto found = store.find(key);
    return found ? &found->meta : nullptr;
  };
  const auto next = [&store](const std::optional<ObjectKey>& after) -> const ObjectMeta* {
    const auto found = after ? store.all().upper_bound(*after) : store.all().begin();
    return found == store.all().end() ? nullptr : &found->second->meta;
  };
  return {[&store, decode](JsonView object) { store.put(decode(object)); },
          [&store](const ObjectKey& key) { store.erase(key); }, find, next};
}

struct ReflectorOptions {
  // If set, a cluster that lacks the kind counts as having none of it, and this is logged once.
  std::string note_if_absent;
  Task on_synced;  // After each list.
  ObjectKey only;  // If it has a name, the one object to follow. That needs no right to the others.
};

// Keeps a store equal to the cluster: lists in pages, then watches from there, for ever.
// An object that cannot be decoded is reported, and its last good version stays.
class Reflector {
 public:
  Reflector(Loop& loop, Client& client, Telemetry& telemetry, ApiResource resource, ObjectSink sink,
            ReflectorOptions options = {});
  Reflector(const Reflector&) = delete;
  Reflector& operator=(const Reflector&) = delete;

  // False until the first list has ended, and again while changes that were lost are being listed.
  bool synced() const { return synced_; }

 private:
  struct Page;

  std::string collection() const;
  void list();
  void note_held(Task then);
  void list_page(const std::string& continuation);
  void on_body(Result<std::string> body);
  void on_page(const Result<Page>& page);
  void on_list_failed(const Error& error);
  void finish_list(Task then);
  void watch();
  void on_event(std::string_view line);
  void on_watch_ended(const Result<>& outcome);
  void put(JsonView object, bool listed);
  void retry(const Error& error, void (Reflector::*step)());

  Loop& loop_;
  Client& client_;
  ApiResource resource_;
  ObjectSink sink_;
  ReflectorOptions options_;
  Telemetry::Counter undecodable_;

  JsonParser event_parser_;
  Worker worker_{loop_};
  std::set<ObjectKey> unlisted_;  // What the store holds, and the list under way has not shown yet.
  std::string version_;
  bool synced_ = false;
  bool absent_ = false;
  std::string last_error_;
  Backoff backoff_{250ms, 8s};
  Duration watch_started_{};
  Handle step_;
};

}  // namespace headroom::kube
