#include "app/command_line.h"

#include <algorithm>

#include <CLI/CLI.hpp>

#include "app/adopt.h"
#include "app/run.h"
#include "app/version.h"
#include "base/log.h"

namespace headroom::app {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongCall = 2;

constexpr const char* kOverview = R"(Headroom scales Kubernetes workloads, and places their pods.
It serves ordinary HorizontalPodAutoscalers, and binds the pods that have schedulerName: headroom.
)";

constexpr const char* kOverviewExamples = R"(Examples:
  headroom run                          Serve the cluster of your current kubectl context
  headroom run --stock-hpas=observe     Change no HPA; log where Headroom would differ
  headroom adopt web -n shop            Print an Autoscaler to replace the HPA shop/web

`headroom COMMAND --help` tells more.)";

constexpr const char* kRunNotes =
    R"(Two controllers never fight over one HPA. --stock-hpas chooses how Headroom stays clear:
  auto      Manage those whose status no other controller has written. Observe the rest.
  manage    Take the rest too, but stand down whenever another controller writes.
  observe   Write to no HPA. Decide, and count and log where Headroom would differ.
Where the stock controller cannot be turned off, see `headroom adopt --help`.

Examples:
  headroom run --kubeconfig ~/.kube/staging --components=hpa
  headroom run --http-address=:8480 --log-format=json)";

constexpr const char* kAdoptNotes =
    R"(An Autoscaler has an HPA's spec and status, but only Headroom serves it, so it works on clusters
whose stock controller cannot be turned off. This command changes nothing: it prints the manifest,
and the steps to take on standard error.

Examples:
  headroom adopt web -n shop | kubectl apply -f -              From an HPA
  headroom adopt autoscaler/web -n shop | kubectl apply -f -   The way back
  headroom adopt -f hpa.yaml > autoscaler.yaml                 From a file, with no cluster)";

struct LogOptions {
  log::Level level = log::Level::Info;
  log::Format format = log::Format::Text;
};

// A flag whose text `parse` turns into a Result.
template <class T, class Parse>
CLI::Option* add_parsed(CLI::App& command, const std::string& flag, T& into, Parse parse,
                        const std::string& help) {
  const auto assign = [&into, parse, flag](const std::string& text) {
    const auto parsed = parse(text);
    if (!parsed) throw CLI::ValidationError(flag, parsed.error().message);
    into = *parsed;
  };
  return command.add_option_function<std::string>(flag, assign, help);
}

template <class T>
void add_choice(CLI::App& command, const std::string& flag, T& into,
                const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
  std::vector<std::string> names;
  std::string present;
  for (const auto& [name, value] : choices) {
    names.push_back(name);
    if (value == into) present = name;
  }
  const auto parse = [choices, names](const std::string& text) -> Result<T> {
    const auto found = std::ranges::find(names, text);
    if (found == names.end()) return fail("{} is not one of {}", quote(text), join(names, ", "));
    return choices[found - names.begin()].second;
  };
  add_parsed(command, flag, into, parse, help)->type_name(join(names, "|"))->default_str(present);
}

void add_duration(CLI::App& command, const std::string& flag, Duration& into, Duration least,
                  const std::string& help) {
  const auto parse = [least](const std::string& text) -> Result<Duration> {
    Result<Duration> parsed = parse_duration(text);
    if (parsed && (*parsed < least || *parsed > 24h))
      return fail("it must be from {} to 24h", format_duration(least));
    return parsed;
  };
  add_parsed(command, flag, into, parse, help)->type_name("DURATION")->default_str(format_duration(into));
}

void add_number(CLI::App& command, const std::string& flag, double& into, double least, double most,
                const std::string& help) {
  const auto parse = [least, most](const std::string& text) -> Result<double> {
    double value = 0;
    if (CLI::detail::lexical_cast(text, value) && value >= least && value <= most) return value;
    return fail("{} is not a number from {} to {}", quote(text), least, most);
  };
  add_parsed(command, flag, into, parse, help)->type_name("NUMBER")->default_str(fmt::format("{}", into));
}

void add_name(CLI::App& command, const std::string& flag, std::string& into, const std::string& help) {
  const auto parse = [](const std::string& text) -> Result<std::string> {
    if (kube::is_valid_name(text)) return text;
    return fail("{} is not a Kubernetes name: lower-case letters, digits, - and .", quote(text));
  };
  add_parsed(command, flag, into, parse, help)->type_name("NAME")->default_str(into);
}

void add_cluster_flags(CLI::App& command, kube::ConfigSearch& search) {
  command
      .add_option("--kubeconfig", search.kubeconfig,
                  "Default: $KUBECONFIG, ~/.kube/config, or the pod's service account")
      ->type_name("FILE");
  command.add_option("--context", search.context, "Default: the kubeconfig's current context")
      ->type_name("NAME");
}

void add_components_flag(CLI::App& command, RunOptions& options) {
  const auto choose = [&options](const std::string& text) {
    options.runs_hpa = options.runs_scheduler = false;
    for (const std::string_view name : split(text, ',')) {
      if (trim(name) != "hpa" && trim(name) != "scheduler") {
        throw CLI::ValidationError("--components", quote(name) + " is not one of hpa, scheduler");
      }
      (trim(name) == "hpa" ? options.runs_hpa : options.runs_scheduler) = true;
    }
  };
  command.add_option_function<std::string>("--components", choose, "What to run")
      ->type_name("LIST")
      ->default_str("hpa,scheduler");
}

void add_run_flags(CLI::App& command, RunOptions& options, LogOptions& logging) {
  const auto group = [&](const std::string& title) { command.option_defaults()->group(title); };
  add_components_flag(command, options);
  add_name(command, "--scheduler-name", options.scheduler_name,
           "Place the pods that have this schedulerName");

  group("Cluster");
  add_cluster_flags(command, options.cluster);
  add_number(command, "--kube-api-qps", options.requests_per_second, 0.1, 1e6,
             "Requests a second; bursts may be twice that");

  group("Scaling");
  using hpa::StockHpas;
  hpa::Settings& settings = options.hpa.settings;
  add_choice(command, "--stock-hpas", options.hpa.stock_hpas,
             {{"auto", StockHpas::Auto}, {"manage", StockHpas::Manage}, {"observe", StockHpas::Observe}},
             "Which autoscaling/v2 objects to write to; see below");
  add_duration(command, "--hpa-sync-period", settings.sync_period, 100ms,
               "How often each autoscaler is evaluated");
  add_number(command, "--hpa-tolerance", settings.tolerance, 0, 1,
             "How far from its target a metric may be without scaling");
  add_duration(command, "--hpa-downscale-stabilization", settings.down_window, 0s,
               "The scale-down window, where the spec has none");
  add_duration(command, "--hpa-cpu-initialization-period", settings.cpu_initialization, 0s,
               "How long after its start a pod's CPU counts only once it is ready");
  add_duration(command, "--hpa-initial-readiness-delay", settings.readiness_delay, 0s,
               "A pod that turned unready this soon after its start has never been ready");

  group("Replicas");
  command
      .add_option("--leader-elect", options.leader_elect,
                  "Write only while holding a Lease; false suits a lone copy")
      ->expected(0, 1)
      ->type_name("BOOL")
      ->default_str("true");
  add_name(command, "--leader-elect-namespace", options.lease.ns, "The Lease's namespace");
  add_name(command, "--leader-elect-name", options.lease.name,
           "The Lease's name. Components that run apart need one each");
  add_duration(command, "--leader-elect-lease-duration", options.lease_duration, 1s,
               "How long a standby waits for a silent leader");

  group("Monitoring");
  const auto parse_address = [](const std::string& text) -> Result<std::string> {
    const std::string port = text.substr(text.rfind(':') + 1);
    if (port == text || !parse_integer(port)) return fail("{} is not HOST:PORT or :PORT", quote(text));
    return http::parse_url(text.starts_with(':') ? "0.0.0.0" + text : text, "http").map([&](const auto&) {
      return text;
    });
  };
  add_parsed(command, "--http-address", options.http_address, parse_address,
             "Serves /healthz, /readyz and /metrics")
      ->type_name("HOST:PORT")
      ->default_str(options.http_address);
  add_choice(command, "--log-format", logging.format,
             {{"text", log::Format::Text}, {"json", log::Format::Json}}, "Logs go to standard error");
  add_choice(command, "--log-level", logging.level,
             {{"debug", log::Level::Debug},
              {"info", log::Level::Info},
              {"warning", log::Level::Warning},
              {"error", log::Level::Error}},
             "The least that is logged");
}

void add_adopt_flags(CLI::App& command, AdoptOptions& options) {
  CLI::Option* names =
      command.add_option("names", options.names, "NAME or hpa/NAME; autoscaler/NAME for the way back")
          ->type_name("NAME")
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
          ->check(check_adopt_name);
  command.add_option("-f,--filename", options.file, "Read manifests from a file, or - for standard input")
      ->type_name("FILE")
      ->excludes(names);
  add_name(command, "-n,--namespace", options.ns, "Default: the context's namespace");
  add_cluster_flags(command, options.cluster);
  command.callback([&options] {
    if (options.names.empty() && options.file.empty())
      throw CLI::ValidationError("name an HPA, or a file with -f");
  });
}

}  // namespace

int run_command_line(std::vector<std::string> arguments, std::ostream& out, std::ostream& errors) {
  RunOptions run_options;
  LogOptions logging;
  AdoptOptions adopt_options;

  CLI::App program(kOverview, "headroom");
  program.get_formatter()->column_width(46);
  program.option_defaults()->take_last();
  program.require_subcommand(0, 1);
  const std::string version_line = fmt::format("headroom {}", version());
  program.set_version_flag("--version", version_line, "Print the version");
  CLI::App& run_command = *program.add_subcommand("run", "Run the HPA controller and the scheduler");
  add_run_flags(*run_command.footer(kRunNotes), run_options, logging);
  CLI::App& adopt_command =
      *program.add_subcommand("adopt", "Print the change from an HPA to an Autoscaler, or back");
  add_adopt_flags(*adopt_command.footer(kAdoptNotes), adopt_options);
  const CLI::App& version_command = *program.add_subcommand("version", "Print the version");
  program.footer(kOverviewExamples);

  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  try {
    std::ranges::reverse(arguments);  // As CLI11 wants them.
    program.parse(arguments);
  } catch (const CLI::Success& request) {
    return program.exit(request, out, errors);
  } catch (const CLI::ParseError& error) {
    const auto chosen = program.get_subcommands();
    errors << fmt::format("headroom: {}; see `headroom {}--help`\n", one_line(error.what()),
                          chosen.empty() ? "" : chosen.front()->get_name() + " ");
    return kWrongCall;
  }

  if (program.get_subcommands().empty()) {
    errors << program.help();
    return kWrongCall;
  }
  log::configure(logging.level, logging.format);
  Result<> outcome;
  if (version_command.parsed()) out << version_line << "\n";
  if (adopt_command.parsed()) outcome = adopt(adopt_options, out, errors);
  if (run_command.parsed()) outcome = run(run_options);
  if (outcome) return 0;
  if (logging.format == log::Format::Json) {
    log::error(outcome.error().message);
  } else {
    errors << "headroom: " << one_line(outcome.error().message) << "\n";
  }
  return kFailure;
}

}  // namespace headroom::app
