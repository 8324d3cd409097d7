#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/http/url.h"
#include "insight/dashboard/page_data.h"

// What several pages have in common. render/page/dashboard/api.d.ts describes the JSON.
namespace headroom::insight::dashboard {

// To four digits, which is more than a page shows. Null for nothing.
nlohmann::json number(std::optional<double> value);

// Thinned to what a chart can show.
nlohmann::json samples(const Series& series);

nlohmann::json encode_room(const Capacity& capacity, Resource part);
nlohmann::json encode_node(const std::string& name, const NodeTotals& node);
nlohmann::json encode_pause(const std::optional<Paused>& pause);
nlohmann::json encode_line(const WorkloadLine& line);
nlohmann::json encode_alert(const Alert& alert);

// With the status 400.
Error bad_parameter(const http::Query& query, const std::string& name, std::string_view expected);

}  // namespace headroom::insight::dashboard
