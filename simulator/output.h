#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "render/table.h"
#include "simulator/simulation.h"

// The runs of one scenario, one for each mode, in the forms that `headroom simulate` prints.
namespace headroom::simulator {

std::string describe(const Scenario& scenario);

render::Row summary_header();
render::Row summary_cells(const Summary& summary);

render::Row colocation_header();
render::Row colocation_cells(const ColocationResult& result);

std::string as_table(const Scenario& scenario, const std::vector<Run>& runs);
void write_csv(const std::vector<Run>& runs, std::ostream& out);
std::string as_json(const Scenario& scenario, const std::vector<Run>& runs);
std::string as_html(const Scenario& scenario, const std::vector<Run>& runs, const std::string& title);

}  // namespace headroom::simulator
