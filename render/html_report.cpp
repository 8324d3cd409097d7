#include "render/html_report.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text/text.h"
#include "render/page_files.h"
#include "render/thinning.h"

// Text goes into the page as markup alone, through `escape`. The scripts read it from there, and are
// themselves the same in every report.
namespace headroom::render {
namespace {

// A week at one point a minute stays whole.
constexpr size_t kMostPoints = 12'000;
constexpr size_t kColours = 8;  // As in page.css.

using Table = std::vector<std::vector<std::string>>;

std::string escape(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    if (c == '&' || c == '<' || c == '>' || c == '"') {
      safe += fmt::format("&#{};", static_cast<int>(c));
    } else {
      safe += c;
    }
  }
  return safe;
}

std::string paragraph(std::string_view text) {
  return text.empty() ? "" : fmt::format("<p>{}</p>\n", escape(text));
}

double seconds_of(Duration duration) {
  return to_seconds(std::chrono::floor<std::chrono::milliseconds>(duration));
}

// Whole numbers are counts, and stay exact.
std::string number(double value) {
  return value == std::trunc(value) || std::abs(value) >= 1000 ? fmt::format("{:.0f}", value)
                                                               : fmt::format("{:.4g}", value);
}

// Pairs of the seconds since the point before, or since 1970, and the value.
std::string encode(Series points, Joining joining) {
  std::erase_if(points, [](const Point& point) { return !std::isfinite(point.value); });
  std::string text;
  Time before;
  for (const Point& point : thin(points, joining, kMostPoints)) {
    const Time time = std::chrono::floor<std::chrono::milliseconds>(point.time);
    text += fmt::format("{:.15g} {} ", seconds_of(time - before), number(point.value));
    before = time;
  }
  return text;
}

bool is_numeric_column(const Table& table, size_t column) {
  return column > 0 && std::all_of(table.begin() + 1, table.end(), [&](const std::vector<std::string>& row) {
           if (column >= row.size() || row[column] == "n/a") return true;
           const size_t first = row[column].find_first_not_of("+-<>~$. ");
           return first == std::string::npos || is_digit(row[column][first]);
         });
}

std::string table_html(const Table& table) {
  if (table.empty()) return "";
  std::vector<bool> numeric;
  std::string html = "<div class=\"table\"><table>\n";
  for (const std::vector<std::string>& row : table) {
    while (numeric.size() < row.size()) numeric.push_back(is_numeric_column(table, numeric.size()));
    html += "<tr>";
    for (size_t i = 0; i < row.size(); ++i) {
      html += fmt::format("<{0}{1}>{2}</{0}>", &row == table.data() ? "th" : "td",
                          numeric[i] ? " class=\"number\"" : "", escape(row[i]));
    }
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string tile_html(const Tile& tile) {
  return fmt::format("<div><span>{}</span><b>{}</b><span>{}</span></div>\n", escape(tile.label),
                     escape(tile.value), escape(tile.detail));
}

std::string bar_html(const Bar& bar) {
  const auto width = [](double share) { return share > 0 ? 100 * std::min(share, 1.0) : 0; };
  return fmt::format(
      R"(<b>{}</b><div><i class="pale" style="width: {:.1f}%"></i><i style="width: {:.1f}%"></i></div><span>{}</span>)"
      "\n",
      escape(bar.label), width(bar.pale), width(bar.solid), escape(bar.text));
}

std::string card_html(const Card& card) {
  const auto part = [](std::string_view tag, std::string_view style, const std::string& text) {
    return text.empty() ? "" : fmt::format("<{0} class=\"{1}\">{2}</{0}>\n", tag, style, escape(text));
  };
  return fmt::format("<article{}>\n<div>{}{}{}</div>\n{}{}{}</article>\n",
                     card.warns ? " class=\"warns\"" : "", part("h3", "title", card.title),
                     part("span", "subject", card.subject), part("b", "figure", card.figure),
                     paragraph(card.text), part("p", "action", card.action),
                     part("pre", "command", card.command));
}

template <class Item>
std::string group_html(std::string_view style, const std::vector<Item>& items,
                       std::string (*item_html)(const Item&)) {
  std::string html;
  for (const Item& item : items) html += item_html(item);
  return items.empty() ? "" : fmt::format("<div class=\"{}\">\n{}</div>\n", style, html);
}

std::string notes_html(const std::vector<Note>& notes) {
  std::string html;
  for (const auto& [at, text] : notes) {
    if (!std::isfinite(at.value)) continue;
    html += fmt::format("<p data-at=\"{:.15g} {}\">{}</p>\n", seconds_of(at.time.time_since_epoch()),
                        number(at.value), escape(text));
  }
  return html;
}

using Numbers = std::map<std::string, size_t>;

// Numbers the keys as they first come.
size_t number_in(Numbers& numbers, std::string key) {
  return numbers.emplace(std::move(key), numbers.size()).first->second;
}

class Writer {
 public:
  std::string section(const Section& section, size_t index) {
    std::string html = fmt::format("<section id=\"section-{}\">\n<h2>{}</h2>\n{}", index,
                                   escape(section.title), paragraph(section.text));
    html += group_html("tiles", section.tiles, tile_html) + group_html("bars", section.bars, bar_html);
    html += table_html(section.table) + group_html("cards", section.cards, card_html);
    if (!section.charts.empty()) html += page_files().content("zoom_bar.html");
    for (const Chart& chart : section.charts) html += figure(chart);
    return html + "</section>\n";
  }

  // Each only once, though every mode of a comparison has the same demand.
  std::string series() const {
    std::string html;
    for (const auto& [text, id] : series_) html += fmt::format("<div id=\"series-{}\">{}</div>\n", id, text);
    return html;
  }

 private:
  std::string figure(const Chart& chart) {
    constexpr std::array<std::string_view, 4> kStyles{"area", "solid", "dashed", "steps"};
    std::string legend;
    for (const Line& line : chart.lines) {
      const Joining joining = line.style == Line::Style::Steps ? Joining::Steps : Joining::Straight;
      legend += legend_entry(line.name, number_in(colours_, line.name),
                             kStyles.at(static_cast<size_t>(line.style)), id_of(line.points, joining));
    }
    for (const ShadedBand& band : chart.bands) {
      const std::string lower = id_of(band.lower, Joining::Straight);
      const bool has_line = std::ranges::count(chart.lines, band.name, &Line::name) > 0;
      legend += legend_entry(has_line ? band.name + " band" : band.name, number_in(colours_, band.name),
                             "band", lower + " " + id_of(band.upper, Joining::Straight));
    }
    return fmt::format(fmt::runtime(page_files().content("figure.html")),
                       fmt::arg("title", escape(chart.title)), fmt::arg("unit", escape(chart.unit)),
                       fmt::arg("legend", legend), fmt::arg("notes", notes_html(chart.notes)));
  }

  static std::string legend_entry(const std::string& name, size_t colour, std::string_view style,
                                  const std::string& ids) {
    return fmt::format(
        R"(<button aria-pressed="true" class="colour-{}" data-style="{}" data-series="{}">{}</button>)",
        colour % kColours, style, ids, escape(name));
  }

  std::string id_of(const Series& points, Joining joining) {
    return fmt::format("series-{}", number_in(series_, encode(points, joining)));
  }

  Numbers colours_;
  Numbers series_;
};

std::string navigation(const std::vector<Section>& sections) {
  constexpr size_t kFewestWorthListing = 3;
  if (sections.size() < kFewestWorthListing) return "";
  std::string html = "<nav>";
  for (size_t i = 0; i < sections.size(); ++i) {
    html += fmt::format("<a href=\"#section-{}\">{}</a>", i, escape(sections[i].title));
  }
  return html + "</nav>\n";
}

std::string scripts() {
  std::string joined;
  for (const std::string_view name : page_files().names()) {
    if (name.ends_with(".js")) joined += page_files().content(name);
  }
  return joined;
}

}  // namespace

std::string to_html(const HtmlReport& report) {
  Writer writer;
  std::string sections;
  for (size_t i = 0; i < report.sections.size(); ++i) sections += writer.section(report.sections[i], i);
  const std::string style =
      fmt::format("{}{}", page_files().content("page.css"), page_files().content("report.css"));
  return fmt::format(
      fmt::runtime(page_files().content("page.html")), fmt::arg("title", escape(report.title)),
      fmt::arg("subtitle", paragraph(report.subtitle)), fmt::arg("navigation", navigation(report.sections)),
      fmt::arg("sections", sections), fmt::arg("series", writer.series()), fmt::arg("style", style),
      fmt::arg("chart_js", chart_js_files().content("chart.min.js")), fmt::arg("scripts", scripts()));
}

}  // namespace headroom::render
