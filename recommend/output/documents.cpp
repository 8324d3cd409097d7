#include <cmath>

#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "recommend/report.h"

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

}  // namespace headroom::recommend
