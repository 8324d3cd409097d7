#pragma once

// app/flags/ declares command-line flags: flags.h has the means, and this file the flags that commands share.

#include <string>
#include <vector>

#include "app/flags/flags.h"
#include "hpa/decision/settings.h"
#include "inputs/cluster/copy.h"
#include "simulator/scenario/scenario_reader.h"
#include "vpa/options.h"

// The flags that several commands have: the controllers' settings, and what a command reads.
namespace headroom::app {

void add_hpa_flags(Flags& flags, hpa::Settings& settings);
void add_vpa_flags(Flags& flags, vpa::Options& options);

// `prefix` starts each name: "--" for `recommend`, and "--vpa-" for `run`.
void add_recommender_flags(Flags& flags, vpa::Settings& settings, const std::string& prefix);

// A quantity that is not negative, in cores or bytes.
Result<double> parse_amount(const std::string& text);

// -f, whose paths are for inputs::read_documents. `what` begins its help.
void add_manifests_flag(Flags& flags, std::vector<std::string>& paths, const std::string& what);

void add_scheduler_config_flag(Flags& flags, inputs::ClusterSource& source);

// The positional argument KIND/NAME or KIND NAME, -n, and all of the source.
void add_subject_flags(Flags& flags, kube::WorkloadId& subject, inputs::ClusterSource& source,
                       const std::string& help,
                       Result<kube::Reference> (*parse)(const std::string&) = inputs::parse_placeable);

// These flags start their own group in the help.
void add_prometheus_flags(Flags& flags, inputs::PrometheusOptions& prometheus);

void add_history_flags(Flags& flags, inputs::HistoryOptions& history);

// Each use adds to a list between commas.
void add_column_flag(Flags& flags, const std::string& name, std::string& list, const std::string& help);

// How a file writes its times and numbers.
void add_notation_flags(Flags& flags, traces::SeriesOptions& options);

// The flags of every command that reads traces. They open a group of their own, so declare them last.
void add_series_flags(Flags& flags, traces::SeriesOptions& options);

void add_scenario_flags(Flags& flags, simulator::ScenarioOptions& inputs);

// The check that add_scenario_flags() installs. A command that replaces that check must call this itself.
Result<> check_scenario_flags(const simulator::ScenarioOptions& inputs);

}  // namespace headroom::app
