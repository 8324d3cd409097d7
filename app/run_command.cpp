#include "app/command.h"
#include "app/hpa_flags.h"
#include "app/run.h"
#include "base/log.h"

namespace headroom::app {
namespace {

constexpr const char* kNotes =
    R"(Two controllers never fight over one HPA. --stock-hpas chooses how Headroom stays clear:
  auto      Manage those whose status no other controller has written. Observe the rest.
  manage    Take the rest too, but stand down whenever another controller writes.
  observe   Write to no HPA. Decide, and count and log where Headroom would differ.
            Autoscalers are still served; --dry-run writes nothing at all.
Where the stock controller cannot be turned off, see `headroom adopt --help`.

Examples:
  headroom run --kubeconfig ~/.kube/staging --components=hpa
  headroom run --http-address=:8480 --log-format=json)";

struct Options : RunOptions {
  log::Level log_level = log::Level::Info;
  log::Format log_format = log::Format::Text;
};

Result<> choose_components(const std::string& list, RunOptions& options) {
  options.runs_hpa = options.runs_scheduler = false;
  for (const std::string_view item : split(list, ',')) {
    const std::string_view name = trim(item);
    if (name != "hpa" && name != "scheduler") return fail("{} is not one of hpa, scheduler", quote(name));
    (name == "hpa" ? options.runs_hpa : options.runs_scheduler) = true;
  }
  return {};
}

Result<std::string> parse_address(const std::string& text) {
  const std::string port = text.substr(text.rfind(':') + 1);
  if (port == text || !parse_integer(port)) return fail("{} is not HOST:PORT or :PORT", quote(text));
  return http::parse_url(text.starts_with(':') ? "0.0.0.0" + text : text, "http").map([&](const auto&) {
    return text;
  });
}

void add_flags(Flags& flags, Options& options) {
  using hpa::StockHpas;
  using log::Level;
  flags.add({"--components", "LIST", "What to run", "hpa,scheduler"},
            [&options](const std::string& list) { return choose_components(list, options); });
  flags.name("--scheduler-name", options.scheduler_name, "Place the pods that have this schedulerName");

  flags.boolean("--dry-run", options.dry_run,
                "Only read: log where Headroom would differ, and take no Lease");

  flags.group("Cluster");
  flags.cluster(options.cluster);
  flags.number("--kube-api-qps", options.requests_per_second, 0.1, 1e6,
               "Requests a second; bursts may be twice that");

  flags.group("Scaling");
  flags.choice("--stock-hpas", options.hpa.stock_hpas,
               {{"auto", StockHpas::Auto}, {"manage", StockHpas::Manage}, {"observe", StockHpas::Observe}},
               "Which autoscaling/v2 objects to write to; see below");
  add_hpa_flags(flags, options.hpa.settings);

  flags.group("Replicas");
  flags.boolean("--leader-elect", options.leader_elect,
                "Write only while holding a Lease; false suits a lone copy");
  flags.name("--leader-elect-namespace", options.lease.ns, "The Lease's namespace");
  flags.name("--leader-elect-name", options.lease.name,
             "The Lease's name. Components that run apart need one each");
  flags.duration("--leader-elect-lease-duration", options.lease_duration, 1s, 24h,
                 "How long a standby waits for a silent leader");

  flags.group("Monitoring");
  flags.parsed({"--http-address", "HOST:PORT", "Serves /healthz, /readyz and /metrics", options.http_address},
               options.http_address, parse_address);
  flags.choice("--log-format", options.log_format, {{"text", log::Format::Text}, {"json", log::Format::Json}},
               "Logs go to standard error");
  flags.choice(
      "--log-level", options.log_level,
      {{"debug", Level::Debug}, {"info", Level::Info}, {"warning", Level::Warning}, {"error", Level::Error}},
      "The least that is logged");
}

Action declare(Flags& flags) {
  const auto options = std::make_shared<Options>();
  add_flags(flags, *options);
  return [options](std::ostream& /*out*/, std::ostream& /*errors*/) -> Result<> {
    log::configure(options->log_level, options->log_format);
    if (options->dry_run) {
      options->leader_elect = options->runs_scheduler = false;
      options->hpa.stock_hpas = hpa::StockHpas::Observe;
    }
    Result<> outcome = run(*options);
    if (outcome || options->log_format == log::Format::Text) return outcome;
    log::error(outcome.error().message);
    return fail(Error{});
  };
}

}  // namespace

Command run_command() {
  return {"run", "Run the HPA controller and the scheduler", kNotes, declare};
}

}  // namespace headroom::app
