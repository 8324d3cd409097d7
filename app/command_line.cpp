#include "app/command_line.h"

#include <array>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "app/commands/command.h"
#include "base/text/text.h"

namespace headroom::app {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongCall = 2;

constexpr const char* kOverview =
    R"(Headroom scales Kubernetes workloads, ahead of their load if you ask, and sizes and places their pods.
It serves ordinary HPAs and VPAs, and binds the pods that have schedulerName: headroom.
)";

constexpr const char* kOverviewExamples = R"(Examples:
  headroom doctor                       Check a cluster, and say what to do next
  headroom run                          Serve the cluster of your current kubectl context
  headroom run --dry-run                Change nothing; log where Headroom would differ
  headroom adopt web -n shop            Print an Autoscaler to replace the HPA shop/web
  headroom status -A                    List the autoscaled workloads, troubled ones first
  headroom explain deploy/web -n shop   Tell why it has its replicas, and when that next changes
  headroom explain pod/web-1 -n shop    Tell why a pod is pending, and what would let it fit
  headroom pause deploy/web -n shop     Hold its replicas and sizes, until `headroom resume`
  headroom report                       Show what is used and wasted, and what to change
  headroom forecast cpu.csv             Plot the next six hours of a trace of load
  headroom recommend usage.csv          What should this container request?
  headroom simulate -f k8s/ --load=web=cpu.csv --compare
                                        See what predictive scaling would gain on your own load

`headroom COMMAND --help` tells more.)";

Action declare_version(Flags& /*none*/) {
  return [](std::ostream& out, std::ostream& /*errors*/) {
    out << "headroom " << version() << "\n";
    return Result<>();
  };
}

struct Subcommand {
  const char* name;
  const char* summary;
  Action (*declare)(Flags&);
};

constexpr auto kSubcommands = std::to_array<Subcommand>({
    {"run", "Run the controllers, the scheduler, the metrics adapter and the dashboard", declare_run},
    {"adopt", "Print the change from an HPA to an Autoscaler, or back", declare_adopt},
    {"forecast", "Forecast a trace of load, with no cluster", declare_forecast},
    {"recommend", "Advise on what containers should request", declare_recommend},
    {"simulate", "Replay a load against your manifests, and see what prediction would gain",
     declare_simulate},
    {"tune", "Find the cheapest HPA settings that serve a load", declare_tune},
    {"status", "List the autoscaled workloads, troubled ones first", declare_status},
    {"explain", "Tell why a workload has its replicas and sizes, or why a pod is pending", declare_explain},
    {"report", "Show what is used and wasted, what to change, and when room runs out", declare_report},
    {"fit", "Tell how many more replicas fit, and what runs out first", declare_fit},
    {"pause", "Hold a workload's replicas and sizes, or stop all resizes and evictions", declare_pause},
    {"resume", "End a pause", declare_resume},
    {"doctor", "Check a cluster, and say what to do next", declare_doctor},
    {"reclaim", "Take back all that colocation lent, once it no longer runs", declare_reclaim},
    {"version", "Print the version", declare_version},
});

// kubectl's users write -o=json, of which CLI11 would take the = for a part of the value.
void drop_equals_of_short_flags(std::vector<std::string>& arguments) {
  for (std::string& argument : arguments) {
    if (argument.size() > 3 && argument[0] == '-' && argument[1] != '-' && argument[2] == '=')
      argument.erase(2, 1);
  }
}

enum class Shell : uint8_t { Bash, Zsh, Fish };

constexpr const char* kBash = R"sh(_headroom() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} offers='{0}'
  if ((COMP_CWORD > 1)); then
    [[ $word == -* ]] || return 0
    case ${{COMP_WORDS[1]}} in
{1}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}}
complete -o default -F _headroom headroom
)sh";

constexpr const char* kZsh = R"sh(#compdef headroom
local offers='{0}'
if ((CURRENT > 2)); then
  [[ $PREFIX == -* && $PREFIX != *=* ]] || {{ compset -P '*='; _files; return; }}
  case ${{words[2]}} in
{1}  esac
fi
compadd -- ${{=offers}}
)sh";

// A script that completes commands, their flags, and else files.
std::string completion_script(Shell shell, const CLI::App& program) {
  std::vector<std::string> names;
  std::string cases;
  for (const CLI::App* command : program.get_subcommands([](const CLI::App*) { return true; })) {
    const std::string& name = names.emplace_back(command->get_name());
    std::vector<std::string> flags;
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& flag : option->get_lnames()) flags.push_back("--" + flag);
    }
    cases += shell == Shell::Fish
                 ? fmt::format("complete -c headroom -n '__fish_seen_subcommand_from {}' -a '{}'\n", name,
                               join(flags, " "))
                 : fmt::format("    {}) offers='{}' ;;\n", name, join(flags, " "));
  }
  if (shell == Shell::Fish)
    return fmt::format("complete -c headroom -f -n __fish_use_subcommand -a '{}'\n{}", join(names, " "),
                       cases);
  return fmt::format(fmt::runtime(shell == Shell::Bash ? kBash : kZsh), join(names, " "), cases);
}

Action declare_completion(Flags flags, const CLI::App& program) {
  flags.notes("Example:\n  source <(headroom completion bash)");
  const auto shell = std::make_shared<Shell>();
  flags.choice("shell", *shell, {{"bash", Shell::Bash}, {"zsh", Shell::Zsh}, {"fish", Shell::Fish}},
               "For zsh, save it as _headroom in a folder of $fpath");
  return [&program, shell](std::ostream& out, std::ostream& /*errors*/) {
    out << completion_script(*shell, program);
    return Result<>();
  };
}

}  // namespace

std::string_view version() {
  return HEADROOM_VERSION;
}

int run_command_line(std::vector<std::string> arguments, std::ostream& out, std::ostream& errors) {
  CLI::App program(kOverview, "headroom");
  program.get_formatter()->column_width(46);
  program.require_subcommand(0, 1);
  program.set_version_flag("--version", fmt::format("headroom {}", version()), "Print the version");
  std::map<const CLI::App*, Action> actions;
  for (const Subcommand& command : kSubcommands) {
    CLI::App* parser = program.add_subcommand(command.name, command.summary);
    Flags flags(*parser);
    actions[parser] = command.declare(flags);
  }
  CLI::App* completion =
      program.add_subcommand("completion", "Print a script that completes commands and flags");
  actions[completion] = declare_completion(Flags(*completion), program);
  program.footer(kOverviewExamples);

  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  drop_equals_of_short_flags(arguments);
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

  Result<> outcome = actions.at(program.get_subcommands().front())(out, errors);
  if (outcome && !out.flush()) outcome = fail("cannot write to standard output");
  if (outcome) return 0;
  if (!outcome.error().message.empty()) errors << "headroom: " << one_line(outcome.error().message) << "\n";
  return kFailure;
}

}  // namespace headroom::app
