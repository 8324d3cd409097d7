// Runs every component of the real program on a large cluster. docs/benchmarks.md gives the method.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <span>

#include <sys/resource.h>

#include "base/log.h"
#include "base/text/text.h"
#include "bench/harness/arguments.h"
#include "bench/harness/subject.h"
#include "bench/scale/caller.h"
#include "bench/scale/headroom_log.h"
#include "bench/scale/stage.h"
#include "tests/support/http_call.h"

namespace headroom::bench {
namespace {

constexpr const char* kUsage = R"(Usage: ./dev bench scale [FLAG...] [-- FLAG_FOR_HEADROOM...]

  --nodes=N      From 10 to 5000, which is the default
  --real         Fill a real API server in the place of the generated one
  --settle=TIME  From the failover until the rest: 2m, and 30ms for each node
  --rest=TIME    5m, which is one round of advice
  --burst=TIME   How long the burst is watched: 45s
  --churn=TIME   At the end, replace 10 pods each second for that long
  --log=FILE     Keep Headroom's log there)";

constexpr Duration kBetweenReviews = 50ms;
constexpr int kPodsReplacedEachSecond = 10;
constexpr size_t kCausesShown = 8;
constexpr size_t kWarningsShown = 10;

struct Options {
  explicit Options(Arguments& given)
      : nodes(given.number("--nodes", 10, 5000, 5000)),
        real(given.word("--real")),
        settle(given.duration("--settle", 2min + (nodes * 30ms))),
        rest(given.duration("--rest", 5min)),
        burst(given.duration("--burst", 45s)),
        churn(given.duration("--churn", 0s)),
        log_file(given.text("--log")) {}

  int nodes;
  bool real;
  Duration settle;
  Duration rest;
  Duration burst;
  Duration churn;
  std::optional<std::string> log_file;
};

std::string percentile(std::vector<double> milliseconds, double share) {
  if (milliseconds.empty()) return "";
  std::ranges::sort(milliseconds);
  const auto rank = static_cast<size_t>(std::ceil(share * static_cast<double>(milliseconds.size())));
  return fmt::format("{:.1f} ms", milliseconds[rank - 1]);
}

class Bench {
 public:
  Bench(Options options, const std::vector<std::string>& more_flags)
      : options_(std::move(options)), headroom_(command(more_flags), log_file_) {}

  // The details come even after a failure, since they may explain it.
  void run() {
    try {
      run_phases();
    } catch (...) {
      print_details();
      throw;
    }
    print_details();
    if (!faults_.empty()) throw std::runtime_error("the figures do not count: " + join(faults_, "; "));
  }

 private:
  std::vector<std::string> command(const std::vector<std::string>& more_flags) const {
    std::vector<std::string> all{test::built_program("headroom"),
                                 "run",
                                 "--kubeconfig=" + stage_.kubeconfig(),
                                 "--kube-api-qps=1000",
                                 "--components=metrics-adapter,hpa,vpa,scheduler,colocation,insight",
                                 "--pod-metrics=off",
                                 "--log-level=debug",
                                 "--kubelet-certificate-authority=" + stage_.files().path("ca.crt"),
                                 "--tls-cert-file=" + stage_.files().path("server.crt"),
                                 "--tls-private-key-file=" + stage_.files().path("server.key"),
                                 fmt::format("--https-address=127.0.0.1:{}", https_port_),
                                 fmt::format("--http-address=127.0.0.1:{}", port_)};
    all.insert(all.end(), more_flags.begin(), more_flags.end());
    return all;
  }

  void run_phases() {
    std::cout << fmt::format("{} nodes; the dashboard is at http://127.0.0.1:{}/\n\n", options_.nodes, port_)
              << "| Phase | Took | Cores | Memory | Peak so far | Longest turn | Webhook p50 | p99 |\n"
                 "|---|---|---|---|---|---|---|---|\n"
              << std::flush;
    headroom_.let_run_until("the caches have synced", [this] { return log_.has_said("ready"); });
    end_phase("Start");

    caller_.start_reviews(stage_.reviews(200), kBetweenReviews);
    headroom_.let_run_until("Headroom is ready", [this] {
      headroom_.let_run(500ms);
      return test::call_port(port_, {.target = "/readyz"}).succeeded();
    });
    if (log_.has_said("leading")) faults_.emplace_back("Headroom did not stand by");
    end_phase("Standing by");

    stage_.release_lease();
    headroom_.let_run_until("Headroom leads", [this] { return log_.has_said("leading"); });
    headroom_.let_run(options_.settle);
    end_phase("Failover");
    scrape();

    const int64_t writes_before = writes();
    headroom_.let_run(options_.rest);
    end_phase("Rest");
    scrape();
    notes_.push_back(fmt::format("At rest there were {} writes, counting those that renew the Lease.",
                                 writes() - writes_before));

    get_secure("/apis/metrics.k8s.io/v1beta1/pods");
    end_phase("List of all pods' metrics");
    use_dashboard();
    end_phase("Dashboard and status");
    burst();
    churn();
  }

  // The first page may have to work out what the rest share.
  void use_dashboard() {
    for (const char* page :
         {"/api/overview", "/api/workloads", "/api/workloads?q=storefront-004&sort=-cpu", "/api/nodes",
          "/api/workload?namespace=team-000&kind=Deployment&name=storefront-00000"})
      get_plain(page);
    const std::string insight = "/apis/insight.headroom.dev/v1alpha1";
    get_secure(insight + "/autoscaledworkloads");
    get_secure(insight + "/namespaces/team-000/explanations/Deployment.storefront-00000");
  }

  void burst() {
    stage_.double_some_load();
    stage_.replace_pods(options_.nodes);
    headroom_.let_run(options_.burst);
    end_phase("Burst");
    scrape();
    const int64_t placed = count("headroom_scheduler_attempts_total", {"\"scheduled\""});
    const int64_t scales = count("headroom_hpa_rescales_total", {""});
    notes_.push_back(fmt::format("In the burst {} of {} pods were placed, and there were {} scales.", placed,
                                 options_.nodes, scales));
    if (placed == 0 || scales == 0)
      faults_.emplace_back("the burst was not acted on, or --burst is too short");
    notes_.push_back(fmt::format("Of the kubelets' scrapes, {} succeeded and {} failed.",
                                 count("headroom_adapter_scrapes_total", {"success"}),
                                 count("headroom_adapter_scrapes_total", {"failure"})));
  }

  void churn() {
    for (Duration done = 1s; done <= options_.churn; done += 1s) {
      stage_.replace_pods(kPodsReplacedEachSecond);
      headroom_.let_run(1s);
      if (done % 5min == 0s || done + 1s > options_.churn) end_phase("Churn, to " + format_duration(done));
    }
  }

  // A phase of its own, wherever the counters are needed, so that it is blamed on no other.
  void scrape() {
    metrics_ = get_plain("/metrics");
    end_phase("Scrape of /metrics");
  }

  // The sum, at the last scrape, of a counter's series that have one of these label values.
  int64_t count(std::string_view counter, std::initializer_list<std::string_view> values) const {
    int64_t sum = 0;
    for (const std::string_view line : split(metrics_, '\n')) {
      const auto is_in_line = [&](std::string_view value) {
        return line.find(value) != std::string_view::npos;
      };
      if (line.starts_with(counter) && std::ranges::any_of(values, is_in_line))
        sum += std::llround(parse_double(line.substr(line.rfind(' ') + 1)).value());
    }
    return sum;
  }

  int64_t writes() const { return count("headroom_api_requests_total", {"POST", "PUT", "PATCH", "DELETE"}); }

  std::string get_plain(const std::string& target) {
    const Duration began = steady_time();
    return note_answer(target, began, test::call_port(port_, {.target = target}));
  }

  void get_secure(const std::string& target) {
    const Duration began = steady_time();
    note_answer(target, began, caller_.get(target));
  }

  std::string note_answer(const std::string& target, Duration began, http::Response answer) {
    notes_.push_back(
        fmt::format("{}: {} KB in {} ms", target, answer.body.size() / 1000, (steady_time() - began) / 1ms));
    if (!answer.succeeded())
      faults_.push_back(fmt::format("{} gave {}: {}", target, answer.status, truncate(answer.body, 200)));
    return std::move(answer.body);
  }

  // Each phase begins where the last one ended, so no turn goes uncounted.
  void end_phase(const std::string& name) {
    headroom_.let_run(300ms);  // A turn is logged only after its answer has gone out.
    const std::vector<SlowTurns> turns = log_.take_turns();
    const Caller::Reviews reviews = caller_.take_reviews();
    const Duration now = steady_time();
    const double cpu = headroom_.cpu_seconds();
    const double seconds = to_seconds(now - std::exchange(phase_began_, now));
    const int64_t longest = turns.empty() ? 0 : turns.front().longest_ms;
    std::cout << fmt::format("| {} | {:.1f} s | {:.3f} | {:.0f} MiB | {:.0f} MiB | {} | {} | {} |\n", name,
                             seconds, (cpu - std::exchange(cpu_before_, cpu)) / seconds,
                             headroom_.resident_mib(), headroom_.peak_mib(), turn_text(longest),
                             percentile(reviews.milliseconds, 0.5), percentile(reviews.milliseconds, 0.99))
              << std::flush;
    longest_turn_ms_ = std::max(longest_turn_ms_, longest);
    review_ms_.insert(review_ms_.end(), reviews.milliseconds.begin(), reviews.milliseconds.end());
    if (reviews.failed > 0) faults_.push_back(fmt::format("{}: {} reviews failed", name, reviews.failed));
    for (const SlowTurns& slow : std::span(turns).first(std::min(kCausesShown, turns.size())))
      causes_ += fmt::format("| {} | {} ms | {} | {} |\n", name, slow.longest_ms, slow.count, slow.cause);
  }

  static std::string turn_text(int64_t ms) { return ms == 0 ? "Under 10 ms" : fmt::format("{} ms", ms); }

  void print_details() const {
    std::cout << fmt::format("| All | | | | | {} | {} | {} |\n\n", turn_text(longest_turn_ms_),
                             percentile(review_ms_, 0.5), percentile(review_ms_, 0.99))
              << "| Phase | Longest turn | Turns of 10 ms or more | Cause |\n|---|---|---|---|\n"
              << causes_ << "\n";
    for (const std::string& note : notes_) std::cout << "- " << note << "\n";
    size_t shown = 0;
    for (const auto& [warning, times] : log_.warnings()) {
      if (++shown <= kWarningsShown) std::cout << fmt::format("- Logged {} times: {}\n", times, warning);
    }
    std::cout << std::flush;
  }

  Options options_;
  int port_ = test::free_port();
  int https_port_ = test::free_port();
  Stage stage_{options_.nodes, options_.real};
  std::string log_file_ = options_.log_file.value_or(stage_.files().path("headroom.log"));
  HeadroomLog log_{log_file_};
  Duration phase_began_ = steady_time();
  Subject headroom_;
  Caller caller_{https_port_, stage_.admin_tls()};

  double cpu_before_ = 0;
  int64_t longest_turn_ms_ = 0;
  std::vector<double> review_ms_;
  std::string metrics_;
  std::string causes_;
  std::vector<std::string> notes_;
  std::vector<std::string> faults_;
};

int run_at_scale(const std::vector<std::string>& given) {
  const auto dashes = std::ranges::find(given, "--");
  Arguments own{std::vector<std::string>(given.begin(), dashes)};
  const Options options(own);
  if (!own.left.empty()) {
    std::cerr << kUsage << "\n";
    return 2;
  }
  Bench(options, std::vector<std::string>(dashes == given.end() ? dashes : dashes + 1, given.end())).run();
  return 0;
}

}  // namespace
}  // namespace headroom::bench

int main(int count, char** arguments) {
  using namespace headroom;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;  // Each kubelet has a port.
  setrlimit(RLIMIT_NOFILE, &files);
  http::skip_default_ca_bundle();
  log::configure(log::Level::Error, log::Format::Text);
  try {
    return bench::run_at_scale(std::vector<std::string>(arguments + 1, arguments + count));
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
