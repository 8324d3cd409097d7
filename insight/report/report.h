#pragma once

// insight/report/ builds the efficiency report from what was gathered, and prints it as a table, HTML, JSON
// or CSV.

#include <set>

#include "insight/anomalies/anomaly.h"
#include "insight/capacity/outlook.h"
#include "insight/opportunities/opportunity.h"
#include "insight/opportunities/subject.h"
#include "insight/usage_summary.h"

namespace headroom::insight {

// Something that the report could not find out. Both are sentences.
struct Unknown {
  std::string what;
  std::string remedy;
};

// What is gathered from a cluster or a simulation.
struct ReportInput {
  std::string source;          // Such as "the cluster at https://10.0.0.1".
  std::string ns;              // Empty for all.
  UsageSummary usage_summary;  // With no nodes, if they are not known or not in the scope.
  std::map<kube::WorkloadId, ReviewSubject> subjects;
  std::optional<std::vector<Anomaly>> anomalies;  // Nothing if none were looked for.
  ClusterHistory history;
  std::vector<Unknown> unknowns;

  std::vector<ReviewSubject*> largest_first();
};

enum class Topic : uint8_t { Summary, Opportunities, Outlook, Anomalies, Namespaces, Workloads, Nodes };

constexpr kube::EnumNames<Topic, 7> kTopics{
    {"summary", "opportunities", "outlook", "anomalies", "namespaces", "workloads", "nodes"}};

struct Prices {
  double core_hour = 0;
  double gibibyte_hour = 0;
  std::string currency = "$";

  double monthly(Resources load) const;
};

struct ReportOptions {
  std::set<Topic> topics;  // Empty for all.
  size_t most_rows = 10;   // Of each list that is for people.
  std::optional<Prices> prices;
  Duration horizon = kOutlookHorizon;
  TimeZone zone;
  std::string kubectl_flags;  // Appended to each command, so that it goes to the cluster that was read.

  bool has(Topic topic) const { return topics.empty() || topics.contains(topic); }
  // The summary sums up the opportunities.
  bool needs_opportunities() const { return has(Topic::Opportunities) || has(Topic::Summary); }
};

struct EfficiencyReport : ReportInput {
  ReportOptions options;
  std::vector<Opportunity> opportunities;  // The largest first: by money if there are prices.
  std::vector<NodeGroupOutlook> outlook;

  bool has_nodes() const { return !usage_summary.nodes.empty(); }
  // What the proven opportunities would free, or what the others would. Two changes to one subject win the
  // same room, so the larger counts.
  Resources freed(bool proven) const;
};

EfficiencyReport make_report(ReportInput input, ReportOptions options);

// The weight of what it claims or uses, whichever is more.
double size_of(const PodTotals& totals);

// One part of what is used. No pod runs in no memory, so that is a figure which the source lacks.
std::optional<double> used_part(const std::optional<Resources>& used, Resource part, const PodTotals& pods);

// Each projection of an outlook, with what it is of.
struct NamedProjection {
  std::string_view figure;  // requested or used.
  Resource part;
  double allocatable;
  const Projection& projection;
};
std::vector<NamedProjection> projections_of(const NodeGroupOutlook& outlook);

std::string to_table(const EfficiencyReport& report);
std::string to_html(const EfficiencyReport& report);
std::string to_json(const EfficiencyReport& report);
std::string to_csv(const EfficiencyReport& report, Topic topic);

}  // namespace headroom::insight
