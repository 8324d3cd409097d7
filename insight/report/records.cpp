#include <algorithm>
#include <cmath>

#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "insight/report/report.h"
#include "render/table.h"

// Each topic is a list of flat records, so that JSON and CSV have the same fields.
namespace headroom::insight {
namespace {

using Record = nlohmann::ordered_json;
using Records = std::vector<Record>;

constexpr int kFormatVersion = 1;

Record fraction(std::optional<double> value) {
  return value ? Record(std::round(*value * 1e4) / 1e4) : Record();
}

Record amount(Resource part, std::optional<double> value) {
  constexpr double kLargest = 9e18;
  return value && part == Resource::Memory && std::abs(*value) < kLargest ? Record(std::llround(*value))
                                                                          : fraction(value);
}

Record time_or_null(std::optional<Time> time) {
  return time ? Record(format_time(*time)) : Record();
}

// As NAME_cores and NAME_bytes.
void add_load(Record& record, const std::string& name, Resources load) {
  record[name + "_cores"] = amount(Resource::Cpu, load.cpu);
  record[name + "_bytes"] = amount(Resource::Memory, load.memory);
}

void add_used(Record& record, const std::string& name, const std::optional<Resources>& used,
              const PodTotals& pods) {
  record[name + "_cores"] = amount(Resource::Cpu, used_part(used, Resource::Cpu, pods));
  record[name + "_bytes"] = amount(Resource::Memory, used_part(used, Resource::Memory, pods));
}

Record with_totals(Record record, const PodTotals& totals) {
  record.update({{"pods", totals.pods},
                 {"pending_pods", totals.pending},
                 {"unmeasured_pods", totals.running - totals.measured},
                 {"offline_pods", totals.offline},
                 {"guaranteed_pods", totals.by_qos[2]},
                 {"burstable_pods", totals.by_qos[1]},
                 {"best_effort_pods", totals.by_qos[0]}});
  add_used(record, "used", totals.used(), totals);
  add_load(record, "requested", totals.requested);
  add_load(record, "borrowed", totals.borrowed);
  return record;
}

Record with_capacity(Record record, const Capacity& capacity) {
  record = with_totals(std::move(record), capacity.pods);
  add_used(record, "node_used", capacity.used(), capacity.pods);
  add_load(record, "allocatable", capacity.allocatable);
  add_load(record, "lent", capacity.lent);
  for (const auto& [name, ratio] : {std::pair("allocation_rate", &Capacity::allocation_rate),
                                    {"oversold_ratio", &Capacity::oversold_ratio},
                                    {"colocation_efficiency", &Capacity::colocation_efficiency}}) {
    record[fmt::format("cpu_{}", name)] = fraction((capacity.*ratio)(Resource::Cpu));
    record[fmt::format("memory_{}", name)] = fraction((capacity.*ratio)(Resource::Memory));
  }
  return record;
}

Record record_of(const kube::WorkloadId& id) {
  return {{"namespace", id.ns}, {"kind", id.kind}, {"name", id.name}};
}

Record summary_record(const EfficiencyReport& report) {
  const Capacity& cluster = report.usage_summary.cluster;
  Record record = report.has_nodes()
                      ? with_capacity({{"nodes", cluster.nodes},
                                       {"unmeasured_nodes", cluster.nodes - cluster.measured_nodes}},
                                      cluster)
                      : with_totals(Record::object(), cluster.pods);
  const Resources freed = report.freed(/*proven=*/true);
  add_load(record, "freeable", freed);
  if (report.options.prices) record["freeable_monthly"] = fraction(report.options.prices->monthly(freed));
  return record;
}

Record opportunity_record(const Opportunity& opportunity, const std::optional<Prices>& prices) {
  Record record{{"type", kOpportunityKinds[opportunity.kind]}};
  record.update(record_of(opportunity.subject));
  record.update({{"effect", opportunity.frees() ? "frees" : "lacks"},
                 {"cores", amount(Resource::Cpu, opportunity.amount.cpu)},
                 {"bytes", amount(Resource::Memory, opportunity.amount.memory)},
                 {"monthly", prices ? fraction(prices->monthly(opportunity.amount)) : Record()},
                 {"proven", opportunity.proven},
                 {"evidence", opportunity.evidence},
                 {"change", opportunity.change},
                 {"command", opportunity.command}});
  return record;
}

Record anomaly_record(const Anomaly& anomaly) {
  Record record{{"type", kAnomalyKinds[anomaly.kind]}};
  record.update(record_of({anomaly.ns, anomaly.workload.kind, anomaly.workload.name}));
  record.update({{"pod", anomaly.pod},
                 {"resource", name_of(anomaly.resource)},
                 {"since", format_time(anomaly.since)},
                 {"message", anomaly.message}});
  return record;
}

Record projection_record(const NodeGroupOutlook& outlook, const NamedProjection& named) {
  const std::vector<forecast::Band>& bands = named.projection.bands;
  const std::optional<Shortage>& shortage = named.projection.shortage;
  const auto peak = [&](double forecast::Band::* edge) {
    return bands.empty() ? Record() : amount(named.part, std::ranges::max(bands, {}, edge).*edge);
  };
  Record record{{"place", kNodeGroupKinds[outlook.node_group.kind]},
                {"name", outlook.node_group.name},
                {"resource", name_of(named.part)},
                {"figure", named.figure},
                {"history_seconds", outlook.history / 1s},
                {"allocatable", amount(named.part, named.allocatable)},
                {"peak_median", peak(&forecast::Band::median)},
                {"peak_upper", peak(&forecast::Band::upper)},
                {"may_run_out", time_or_null(shortage ? std::optional(shortage->possible) : std::nullopt)},
                {"likely_runs_out", time_or_null(shortage ? shortage->likely : std::nullopt)},
                {"lacking", shortage ? amount(named.part, shortage->lacking) : Record()},
                {"hours", Record::array()}};
  for (const forecast::Band& band : bands) {
    record["hours"].push_back({{"time", format_time(band.time)},
                               {"lower", amount(named.part, band.lower)},
                               {"median", amount(named.part, band.median)},
                               {"upper", amount(named.part, band.upper)}});
  }
  return record;
}

Records records_of(const EfficiencyReport& report, Topic topic) {
  Records records;
  switch (topic) {
    case Topic::Summary:
      return Records(1, summary_record(report));
    case Topic::Opportunities:
      for (const Opportunity& each : report.opportunities)
        records.push_back(opportunity_record(each, report.options.prices));
      break;
    case Topic::Outlook:
      for (const NodeGroupOutlook& outlook : report.outlook) {
        for (const NamedProjection& named : projections_of(outlook))
          records.push_back(projection_record(outlook, named));
      }
      break;
    case Topic::Anomalies:
      for (const Anomaly& anomaly : report.anomalies.value_or(std::vector<Anomaly>()))
        records.push_back(anomaly_record(anomaly));
      break;
    case Topic::Namespaces:
      for (const auto& [name, totals] : report.usage_summary.namespaces)
        records.push_back(with_totals({{"namespace", name}}, totals));
      break;
    case Topic::Workloads:
      for (const auto& [id, totals] : report.usage_summary.workloads)
        records.push_back(with_totals(record_of(id), totals));
      break;
    case Topic::Nodes:
      for (const auto& [name, node] : report.usage_summary.nodes) {
        records.push_back(with_capacity(
            {{"name", name}, {"pool", node.pool}, {"zone", node.zone}, {"schedulable", node.schedulable}},
            node));
      }
      break;
  }
  return records;
}

// A report with one of everything, for the header of a topic that has no record.
EfficiencyReport specimen() {
  EfficiencyReport report;
  report.opportunities.emplace_back();
  report.outlook.emplace_back();
  report.anomalies.emplace(1);
  report.usage_summary.namespaces[""];
  report.usage_summary.workloads[{}];
  report.usage_summary.nodes[""];
  return report;
}

std::string cell_of(const Record& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_null() ? "" : value.dump();
}

}  // namespace

std::string to_json(const EfficiencyReport& report) {
  Record json{{"version", kFormatVersion},
              {"source", report.source},
              {"namespace", report.ns},
              {"time", format_time(report.usage_summary.time)}};
  for (size_t i = 0; i < kTopics.names.size(); ++i) {
    const auto topic = static_cast<Topic>(i);
    if (!report.options.has(topic)) continue;
    const Records records = records_of(report, topic);
    json[std::string(kTopics.names.at(i))] = topic == Topic::Summary ? records.front() : Record(records);
  }
  if (json.contains("anomalies") && !report.anomalies) json["anomalies"] = nullptr;
  json["unknown"] = Record::array();
  for (const Unknown& unknown : report.unknowns)
    json["unknown"].push_back({{"what", unknown.what}, {"remedy", unknown.remedy}});
  return printable_document(json.dump(2, ' ', false, Record::error_handler_t::replace)) + "\n";
}

std::string to_csv(const EfficiencyReport& report, Topic topic) {
  const Records records = records_of(report, topic);
  const Record first = records.empty() ? records_of(specimen(), topic).front() : records.front();
  render::Row header;
  for (const auto& field : first.items()) {
    if (!field.value().is_array()) header.push_back(field.key());
  }
  std::string text = render::csv_line(header);
  for (const Record& record : records) {
    render::Row row;
    for (const std::string& name : header) row.push_back(cell_of(record.at(name)));
    text += render::csv_line(row);
  }
  return text;
}

}  // namespace headroom::insight
