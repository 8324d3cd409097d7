#include "app/print/forecast.h"

#include "app/commands/command.h"
#include "app/flags/shared.h"
#include "inputs/cluster/kinds.h"
#include "inputs/prometheus/traces.h"
#include "render/progress.h"

namespace headroom::app {
namespace {

constexpr const char* kForecastNotes =
    R"(FILE holds a time and a value on each line, such as 2026-01-31T09:00:00Z,1.5. Exports from Grafana
and spreadsheets work as they are, and so do the replies to Prometheus range queries. Give it total
demand (cores, requests a second) and not utilisation, which moves with the number of replicas.

There is nothing to tune. It finds cycles itself, once the history holds a few of each: a few days
for the daily one, a few weeks for the weekly. The forecast is the median, so half of the values
should come out above it. It is the predictor that predictive scaling uses.

Examples:
  headroom forecast cpu.csv                                The next six hours, with a plot
  headroom forecast cpu.csv --horizon=2d --output=csv      Every step of two days
  headroom forecast cpu.csv --backtest                     How well would it have done?
  headroom forecast export.csv --column=web --time-zone=Europe/Berlin
  headroom forecast pods.csv --column=web --repeats=sum    The total of a series for each pod
  headroom forecast deployment/web -n shop --prometheus=monitoring/prometheus:9090
  headroom forecast --query='sum(rate(requests_total[2m]))' --prometheus=http://localhost:9090)";

constexpr int64_t kMostRows = 100'000;
constexpr Duration kLongestHorizon = 366 * 24h;

struct ForecastOptions {
  std::string file;
  Duration horizon = 6h;
  double interval = 0.9;
  Output format = Output::Table;
  bool backtest = false;
  traces::SeriesOptions reading;
  inputs::HistoryOptions history;
  std::string query;
  std::string metric = "cpu";
};

// In whole seconds, as times are printed.
Duration median_spacing(const Series& series) {
  std::vector<Duration> gaps;
  for (size_t i = 1; i < series.size(); ++i) gaps.push_back(series[i].time - series[i - 1].time);
  const auto middle = gaps.begin() + ((std::ssize(gaps) - 1) / 2);
  std::ranges::nth_element(gaps, middle);
  return std::max(1s, std::chrono::round<std::chrono::seconds>(*middle));
}

Result<Duration> step_of(const Series& series, Duration horizon) {
  if (series.size() < 2) return fail("the trace has one sample, and a forecast needs at least two");
  const Duration step = median_spacing(series);
  if (step > horizon) {
    return fail("the samples are {} apart, which is more than the horizon of {}; give a longer --horizon",
                rough_duration(step), rough_duration(horizon));
  }
  if (horizon / step > kMostRows) {
    return fail("{} in steps of {} is {} rows, and the limit is {}; give a shorter --horizon",
                rough_duration(horizon), rough_duration(step), horizon / step, kMostRows);
  }
  return step;
}

Result<forecast::Backtest> backtest(const Series& series, const ForecastOptions& options,
                                    std::ostream& errors) {
  render::Progress progress(errors, "Backtesting");
  return forecast::backtest(series, options.reading.zone, options.horizon, options.interval,
                            [&](double fraction) { progress.show(fraction); });
}

ForecastReport predict(Series series, Duration step, const ForecastOptions& options) {
  forecast::Predictor predictor(options.reading.zone);
  predictor.observe(series);
  return {.history = std::move(series),
          .zone = options.reading.zone,
          .step = step,
          .interval = options.interval,
          .reliability = predictor.reliability(),
          .bands = predictor.forecast(step, options.horizon / step, options.interval)};
}

Result<Series> read_trace(const ForecastOptions& options, std::vector<std::string>& notes) {
  const inputs::HistoryOptions& history = options.history;
  if (!history.given()) return traces::read_series(options.file, options.reading, &notes);
  if (!options.query.empty()) return inputs::read_query(history, options.query, notes);
  return inputs::parse_workload(options.file).and_then([&](const kube::Reference& named) {
    const kube::Reference workload = inputs::resolve_kind(history.cluster, named).value_or(named);
    return inputs::read_total(history, namespace_of(history), workload, inputs::metric_named(options.metric),
                              notes);
  });
}

Result<> check_input(const ForecastOptions& options) {
  if (options.history.given() && options.file.empty() == options.query.empty())
    return fail("with --prometheus, either name a workload or give --query");
  if (options.history.given()) return {};
  if (!options.query.empty()) return fail("--query needs --prometheus");
  if (options.file.empty()) return fail("name a file of times and values, or - for standard input");
  return {};
}

Result<> run_forecast(const ForecastOptions& options, std::ostream& out, std::ostream& errors) {
  std::vector<std::string> notes;
  Result<Series> series = read_trace(options, notes);
  for (const std::string& note : notes) errors << "headroom: " << one_line(note) << "\n";
  if (!series) return fail(series.error());
  const Result<Duration> step = step_of(*series, options.horizon);
  if (!step) return fail(step.error());
  if (options.backtest) {
    return backtest(*series, options, errors).map([&](const forecast::Backtest& result) {
      out << print(result, options.interval, options.format);
    });
  }
  const ForecastReport report = predict(std::move(*series), *step, options);
  out << print(report, options.format);
  // The table has a line for it.
  const std::string caution = options.format == Output::Table ? "" : caution_for(report.reliability);
  if (!caution.empty()) errors << "headroom: " << one_line(caution) << "\n";
  return {};
}

}  // namespace

Action declare_forecast(Flags& flags) {
  flags.notes(kForecastNotes);
  const auto options = std::make_shared<ForecastOptions>();
  flags.words({"file", "FILE", "The trace, or - for standard input. With --prometheus, a workload"},
              [options](const std::vector<std::string>& words) -> Result<> {
                const std::vector<std::string> joined = inputs::with_kind_joined(words);
                if (joined.size() > 1)
                  return fail("give one file or workload, and not {}", quote(join(words, " ")));
                options->file = joined.front();
                return {};
              });
  flags.duration("--horizon", options->horizon, 1s, kLongestHorizon, "How far ahead: 30m, 6h, 2d, 1w");
  flags.number("--interval", options->interval, 0.01, 0.999,
               "The share of values to expect between lower and upper");
  flags.output(options->format, {Output::Table, Output::Csv, Output::Json},
               "The table is a summary; CSV and JSON have every step");
  flags.toggle("--backtest", options->backtest, "Forecast the trace's own past, beside simple rules");
  add_history_flags(flags, options->history);
  flags.text("--metric", options->metric, "NAME", "The workload's: cpu, memory, or a metric of its pods");
  flags.text("--query", options->query, "PROMQL", "In the place of a workload. It must give one series");
  add_series_flags(flags, options->reading);
  flags.check([options] { return check_input(*options); });
  return [options](std::ostream& out, std::ostream& errors) { return run_forecast(*options, out, errors); };
}

}  // namespace headroom::app
