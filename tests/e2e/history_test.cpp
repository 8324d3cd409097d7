#include <array>
#include <bit>

#include "base/text/text.h"
#include "history/legacy_colocation.h"
#include "history/workload_format.h"
#include "tests/e2e/fixture.h"
#include "tests/support/must.h"
#include "tests/support/recorded_past.h"
#include "tests/support/waiting.h"

namespace headroom::test {
namespace {

using std::chrono::system_clock;

// As version 0.1 stored them: a week of peaks at 3 cores and 3 bytes, up to now.
std::string legacy_peaks_of(const std::string& workload) {
  const auto newest = static_cast<uint32_t>(system_clock::now().time_since_epoch() / 15min);
  const auto head = std::bit_cast<std::array<char, 8>>(std::array{newest, std::bit_cast<uint32_t>(3.F)});
  const std::string week = std::string(head.data(), head.size()) + std::string(674, '\xff');
  return history::kLegacyColocationEnvelope.seal(workload + '\0' + week + week);
}

TEST_F(EndToEnd, AWorkloadsPastComesFromPrometheusAndTheLastReleaseAndOutlivesARestartWithNoCrd) {
  set_load("web", "cpu", 0.5);
  apply(workload("Deployment", "web", 1));
  post("/api/v1/namespaces/kube-system/configmaps",
       {{"metadata", {{"name", "headroom-colocation-history-7"}}},
        {"binaryData", {{"patterns", base64_encode(legacy_peaks_of("default/Deployment/web"))}}}});
  const Time now = std::chrono::floor<std::chrono::seconds>(system_clock::now());
  const auto charts_the_past = [&](const Headroom& headroom) {
    const Json page =
        Json::parse(ask(headroom, "/api/workload?namespace=default&kind=Deployment&name=web").body);
    const Json first = page.value("/past/cpuUsed/0"_json_pointer, Json::array({0, 0}));
    return first[1] == 2 && Time(1s * first[0].get<int64_t>()) < now - 5h;
  };
  {
    RecordedPast past;
    past.use(labels("default", "web-5b6c7d8f9-bbbbb", "main"), 2, 1e9, 26h);
    const RealPrometheus prometheus(past.options());
    const Headroom headroom = start_headroom({"--components=scheduler,colocation,insight",
                                              "--survey-period=100ms", "--prometheus=" + prometheus.url()});
    wait_until("the chart has the past", [&] { return charts_the_past(headroom); });
    wait_until("both pasts are stored", [&] {
      const Json secret = get("/api/v1/namespaces/kube-system/secrets/headroom-history-0");
      const std::string bytes = must(base64_decode(secret["data"]["workloads"].get<std::string>()));
      const history::WorkloadSeries series = must(history::decode_workloads(bytes, now)).at(0).series;
      return series.at(history::WorkloadSeries::Curve::CpuUsed, now - 5h) == 2 &&
             series.at(history::WorkloadSeries::Curve::PeakCpu, now - (5 * 24h)) == 3;
    });
  }
  const Headroom restarted = start_headroom({"--components=insight"});
  wait_until("the chart has the past again", [&] { return charts_the_past(restarted); });
}

}  // namespace
}  // namespace headroom::test
