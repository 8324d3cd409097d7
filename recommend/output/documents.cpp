#include <algorithm>
#include <cmath>

#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "recommend/report.h"
#include "render/table.h"

namespace headroom::recommend {
namespace {

constexpr std::array<std::string_view, 5> kCauses{"usage", "oom-kill", "throttling", "floor", "cap"};

Json amount(Resource resource, double value) {
  return resource == Resource::Cpu || std::abs(value) >= 9e18 ? Json(value) : Json(std::llround(value));
}

Json amount_if_set(Resource resource, double value) {
  return value > 0 ? amount(resource, value) : Json();
}

Json confidence(const ContainerFinding& finding, double value) {
  return finding.explained ? Json(std::round(100 * value) / 100) : Json();
}

Json encode_resource(const ContainerFinding& finding, Resource resource) {
  const auto& advice = finding.advice[resource];
  if (!advice) return {};
  Json json{{"request", amount(resource, advice->request)},
            {"limit", amount_if_set(resource, advice->limit)},
            {"lower", amount(resource, advice->lower)},
            {"upper", amount(resource, advice->upper)},
            {"confidence", confidence(finding, advice->confidence)},
            {"reason", advice->reason}};
  if (!finding.usage.empty()) json["history_seconds"] = finding.usage.observed(resource) / 1s;
  if (finding.cause_known) json["decided_by"] = kCauses.at(static_cast<size_t>(advice->cause));
  if (const std::optional<double> saved = finding.saved(resource)) {
    json["present_request"] = amount_if_set(resource, finding.present->requests[resource]);
    json["present_limit"] = amount_if_set(resource, finding.present->limits[resource]);
    json["saved"] = amount(resource, *saved);
  }
  return json;
}

Json encode_finding(const ContainerFinding& finding) {
  Json json{{"cpu", encode_resource(finding, Resource::Cpu)},
            {"memory", encode_resource(finding, Resource::Memory)},
            {"confidence", confidence(finding, finding.advice.confidence)},
            {"pods", finding.pods}};
  for (const auto& [key, text] : {std::pair("caution", finding.advice.caution),
                                  {"namespace", finding.ns},
                                  {"kind", finding.workload.kind},
                                  {"name", finding.workload.name},
                                  {"container", finding.container}}) {
    if (!text.empty()) json[key] = text;
  }
  return json;
}

Json encode_amounts(const Resources& amounts) {
  return {{"cpu", amounts.cpu}, {"memory", amount(Resource::Memory, amounts.memory)}};
}

std::string number(std::optional<double> value) {
  return value ? fmt::format("{:.15g}", *value) : "";
}

render::Row csv_cells(const ContainerFinding& finding, Resource resource) {
  const auto if_set = [](double amount) { return amount > 0 ? number(amount) : ""; };
  const Size present = finding.present.value_or(Size());
  const vpa::ResourceAdvice advice = finding.advice[resource].value_or(vpa::ResourceAdvice());
  return {if_set(present.requests[resource]),
          if_set(present.limits[resource]),
          if_set(advice.request),
          if_set(advice.limit),
          if_set(advice.lower),
          if_set(advice.upper),
          number(finding.saved(resource)),
          advice.reason};
}

}  // namespace

std::string to_json(const AdviceReport& report) {
  Json json{{"containers", Json::array()}};
  for (const ContainerFinding& finding : report.findings)
    json["containers"].push_back(encode_finding(finding));
  if (const std::optional<Savings> totals = savings_of(report)) {
    json["saved"] = encode_amounts(totals->saved);
    json["lacking"] = encode_amounts(totals->lacking);
  }
  const Json& shown = report.of_file ? json["containers"].front() : json;
  return printable_document(shown.dump(2, ' ', false, Json::error_handler_t::replace)) + "\n";
}

std::string to_csv(const AdviceReport& report) {
  render::Row header{"namespace", "kind", "name", "container", "pods", "confidence", "caution"};
  for (const Resource resource : kResources) {
    for (const char* field :
         {"present_request", "present_limit", "request", "limit", "lower", "upper", "saved", "reason"})
      header.push_back(fmt::format("{}_{}", name_of(resource), field));
  }
  std::string text = render::csv_line(header);
  for (const ContainerFinding& finding : report.findings) {
    render::Row row{finding.ns,
                    finding.workload.kind,
                    finding.workload.name,
                    finding.container,
                    std::to_string(finding.pods),
                    finding.explained ? fmt::format("{:.2f}", finding.advice.confidence) : "",
                    finding.advice.caution};
    for (const Resource resource : kResources)
      std::ranges::move(csv_cells(finding, resource), std::back_inserter(row));
    text += render::csv_line(row);
  }
  return text;
}

}  // namespace headroom::recommend
