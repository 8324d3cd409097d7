#pragma once

#include <set>
#include <string>

#include "kube/client/client.h"
#include "kube/objects/api_resource.h"
#include "kube/store.h"

namespace headroom::kube {

// A Store with its type erased.
struct ObjectSink {
  std::function<void(JsonView object)> put;  // May throw DecodeError.
  std::function<void(const ObjectKey&)> erase;
  std::function<void(const std::set<ObjectKey>&)> keep_only;
};

template <class T, class Decode>
ObjectSink sink_into(Store<T>& store, Decode decode) {
  const auto keep_only = [&store](const std::set<ObjectKey>& present) {
    std::vector<ObjectKey> gone;
    for (const auto& [key, object] : store.all()) {
      if (!present.contains(key)) gone.push_back(key);
    }
    for (const ObjectKey& key : gone) store.erase(key);
  };
  return {[&store, decode](JsonView object) { store.put(decode(object)); },
          [&store](const ObjectKey& key) { store.erase(key); }, keep_only};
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
  std::string collection() const;
  void list();
  void list_page(const std::string& continuation);
  void on_page(const Result<std::string>& body);
  void on_list_failed(const Error& error);
  void finish_list();
  void watch();
  void on_event(std::string_view line);
  void on_watch_ended(const Result<>& outcome);
  void put(JsonView object);
  void retry(const Error& error, void (Reflector::*step)());

  Loop& loop_;
  Client& client_;
  ApiResource resource_;
  ObjectSink sink_;
  ReflectorOptions options_;
  Telemetry::Counter undecodable_;

  JsonParser event_parser_;
  std::set<ObjectKey> listed_;
  std::string version_;
  bool synced_ = false;
  bool absent_ = false;
  std::string last_error_;
  Backoff backoff_{250ms, 8s};
  Duration watch_started_{};
  Handle step_;
};

}  // namespace headroom::kube
