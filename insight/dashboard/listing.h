#pragma once

#include <functional>
#include <map>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "base/http/url.h"

namespace headroom::insight::dashboard {

// Rows that are known by their number, and encoded only if they are shown.
struct Listing {
  static constexpr size_t kPageSize = 50;

  size_t size = 0;
  std::function<const std::string&(size_t)> name;
  std::function<std::string(size_t)> text;                      // What a search looks through.
  std::map<std::string, std::function<double(size_t)>> orders;  // Beside "name". Ties stay as they are.
  std::string usual_order;
  std::function<nlohmann::json(size_t)> encode;
  std::function<bool(size_t)> passes = [](size_t) { return true; };
};

// One page, by the query's `q` (words that must all occur), `sort` (an order, reversed by a leading minus)
// and `page`. A row whose name is the whole search comes first. A page past the end is the last.
Result<nlohmann::json> page_of(const Listing& listing, const http::Query& query);

// Empty if it is absent.
std::string parameter(const http::Query& query, const std::string& name);

// With the status 400.
Error bad_parameter(const http::Query& query, const std::string& name, std::string_view expected);

}  // namespace headroom::insight::dashboard
