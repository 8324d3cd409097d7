#pragma once

// kube/client/ calls the API server: kubeconfig and credentials, rate limits, discovery, list and watch,
// events and leader election.

#include <list>
#include <string>

#include "base/telemetry.h"
#include "kube/client/request_queue.h"
#include "kube/client/session.h"

namespace headroom::kube {

struct ApiRequest {
  std::string method = "GET";
  std::string path;
  std::string body;
  std::string content_type = "application/json";
  Lane lane = Lane::Read;
  std::string flow;
  std::string tenant;  // The namespace that it is made for, if that chooses the flow or how many there are.
  Duration timeout = 30s;  // From when it is sent. A GET also waits no longer than this in the queue.
  std::string accept = "application/json";
  http::Headers headers;  // Further ones, for a server behind the API server's proxy.
};

constexpr const char* kMergePatch = "application/merge-patch+json";
constexpr const char* kStrategicMergePatch = "application/strategic-merge-patch+json";
constexpr const char* kJsonPatch = "application/json-patch+json";
constexpr const char* kApplyPatch = "application/apply-patch+yaml";

struct ClientOptions {
  double requests_per_second = 200;
  std::string user_agent = "headroom";
  http::Connector connect = http::connect;
  // For a client on another thread than its Telemetry's: runs a task on that one.
  std::function<void(Task)> on_telemetry_thread;
};

// The API server, within a rate limit, with deadlines and with retries where the server asks for them.
class Client {
 public:
  Client(Loop& loop, Telemetry& telemetry, ClientConfig config, ClientOptions options = {});

  // Answers with the body, or with the server's message and status.
  void send(ApiRequest request, Callback<std::string> done);

  // Streams lines until the server ends the response, or is silent for `idle_timeout`.
  [[nodiscard]] Handle stream(const std::string& path, Duration idle_timeout,
                              std::function<void(std::string_view line)> on_line, Callback<> done);

  // From now on a write, other than to the Lease, is sent only if `allowed` holds at that very moment.
  void gate_writes(std::function<bool()> allowed) { writes_allowed_ = std::move(allowed); }

  bool has_pending_writes() const;
  const Credentials* credentials() const { return session_.credentials(); }

 private:
  struct Call {
    ApiRequest request;
    Callback<std::string> done;
    int attempts = 0;
    Handle deadline;
    Handle slot;
    Handle step;  // The call's place in the queue, its request, or its wait to retry.
  };
  using CallRef = std::list<Call>::iterator;
  struct Stream;

  http::Request to_http(const ApiRequest& request) const;
  void enqueue(CallRef call);
  void transmit(CallRef call, Handle slot);
  void on_response(CallRef call, Result<http::Response> response);
  void fail_at_timeout(CallRef call, fmt::format_string<std::string> message);
  void finish(CallRef call, Result<std::string> result);

  Loop& loop_;
  std::string user_agent_;
  Session session_;
  RequestQueue queue_;
  std::function<bool()> writes_allowed_;
  Telemetry::Counter requests_;
  std::list<Call> calls_;
};

// For the reply to a write: to learn only whether it took effect, or the object's new resourceVersion.
Callback<std::string> ignoring_body(Callback<> done);
Callback<std::string> taking_version(Callback<std::string> done);

}  // namespace headroom::kube
