#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/http/url.h"

// The data of each page, for the query of its address. Where that has a `namespace`, the reader may be
// allowed no other, so the answer must tell of no other.
namespace headroom::insight::dashboard {

class Board;

Result<nlohmann::json> workloads_page(Board& board, const http::Query& query);
Result<nlohmann::json> workload_page(Board& board, const http::Query& query);
Result<nlohmann::json> pending_page(Board& board, const http::Query& query);
Result<nlohmann::json> alerts_page(Board& board, const http::Query& query);

// These are of the whole cluster.
Result<nlohmann::json> overview_page(Board& board, const http::Query& query);
Result<nlohmann::json> nodes_page(Board& board, const http::Query& query);

}  // namespace headroom::insight::dashboard
