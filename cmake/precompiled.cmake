# Every batch would spend two seconds on the same headers of other projects. Ours are left out, so that an edit
# to one of them rebuilds only what includes it.
set(HEADROOM_COMMON_HEADERS
  <algorithm> <chrono> <cmath> <deque> <filesystem> <functional> <list> <map> <memory> <optional> <set> <span>
  <string> <unordered_map> <variant> <vector> <fmt/format.h> <nlohmann/json.hpp> <tl/expected.hpp>)

# A target that only precompiles headers, with its folder's flags, for others to reuse.
function(headroom_precompile target)
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT "")
  add_library(${target} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  target_link_libraries(${target} PRIVATE fmt::fmt nlohmann_json::nlohmann_json tl::expected)
  target_precompile_headers(${target} PRIVATE ${HEADROOM_COMMON_HEADERS} ${ARGN})
endfunction()
