#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/async/walk.h"
#include "base/http/url.h"
#include "insight/dashboard/page_data.h"

// The JSON of each page, and the parts that several share. render/page/dashboard/api.d.ts describes it.
namespace headroom::insight::dashboard {

// The data of each page, for the query of its address. Where that has a `namespace`, the reader may be
// allowed no other, so the answer must tell of no other.
Result<nlohmann::json> workloads_page(PageData& page_data, const http::Query& query);
Walk workload_page(PageData& page_data, const http::Query& query, const Callback<nlohmann::json>& done);
Result<nlohmann::json> pending_page(PageData& page_data, const http::Query& query);
Result<nlohmann::json> alerts_page(PageData& page_data, const http::Query& query);

// These are of the whole cluster.
Result<nlohmann::json> overview_page(PageData& page_data, const http::Query& query);
Result<nlohmann::json> nodes_page(PageData& page_data, const http::Query& query);

// To four digits, which is more than a page shows. Null for nothing.
nlohmann::json number(std::optional<double> value);

// Thinned to what a chart can show.
nlohmann::json samples(const Series& series);

// Of a workload's or the cluster's history, with a null wherever it has no data, which breaks the line.
nlohmann::json samples_with_gaps(const Series& series);

nlohmann::json encode_room(const Capacity& capacity, Resource part);
nlohmann::json encode_node(const std::string& name, const NodeTotals& node);
nlohmann::json encode_pause(const std::optional<Paused>& pause);
nlohmann::json encode_line(const WorkloadLine& line);
nlohmann::json encode_alert(const Alert& alert);

// With the status 400.
Error bad_parameter(const http::Query& query, const std::string& name, std::string_view expected);

}  // namespace headroom::insight::dashboard
