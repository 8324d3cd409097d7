#include "tests/support/cluster/chart.h"

#include "base/files.h"
#include "tests/support/must.h"
#include "tests/support/scratch.h"

namespace headroom::test {

std::string rendered_chart(const std::string& templates) {
  const std::string heading = "---\n# Source: headroom/templates/";
  const std::string all = must(read_file(project_path("tests/support/cluster/chart.yaml")));
  std::string chosen;
  for (size_t at = 0; (at = all.find(heading + templates, at)) != std::string::npos; ++at)
    chosen += all.substr(at, all.find(heading, at + 1) - at);
  if (chosen.empty()) throw std::runtime_error("the chart renders nothing from templates/" + templates);
  return chosen;
}

std::vector<std::string> flags_of(const Json& deployment) {
  const Json& arguments = deployment.at("/spec/template/spec/containers/0/args"_json_pointer);
  return {arguments.begin() + 1, arguments.end()};
}

}  // namespace headroom::test
