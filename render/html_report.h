#pragma once

#include <string>
#include <vector>

#include "base/series.h"

namespace headroom::render {

struct Line {
  enum class Style : uint8_t { Area, Solid, Dashed, Steps };

  std::string name;  // Lines of one name have one colour throughout a report.
  Style style = Style::Solid;
  Series points;
};

struct ShadedBand {
  std::string name;  // With a line's name it has that line's colour, and the legend calls it "NAME band".
  Series lower;
  Series upper;
};

// A marked point whose text shows on hover.
struct Note {
  Point at;
  std::string text;
};

struct Chart {
  std::string title;
  std::string unit;
  std::vector<Line> lines;
  std::vector<ShadedBand> bands;
  std::vector<Note> notes;
};

// A headline figure.
struct Tile {
  std::string label;
  std::string value;
  std::string detail;
};

// Two shares of one whole, drawn over each other.
struct Bar {
  std::string label;
  double solid = 0;
  double pale = 0;
  std::string text;
};

// One item of a list that is too wordy for a table.
struct Card {
  std::string title;
  std::string subject;
  std::string figure;
  bool warns = false;
  std::string text;
  std::string action;
  std::string command;
};

struct Section {
  std::string title;
  std::string text;
  std::vector<std::vector<std::string>> table;  // The first row is the header.
  std::vector<Chart> charts;                    // They share one time axis.
  std::vector<Tile> tiles;
  std::vector<Bar> bars;
  std::vector<Card> cards;
};

struct HtmlReport {
  std::string title;
  std::string subtitle;
  std::vector<Section> sections;
};

// One page that loads nothing from outside. All text stays text.
std::string to_html(const HtmlReport& report);

// The same report for a terminal: its texts, tables and cards. Control characters become escapes.
std::string to_terminal(const HtmlReport& report);

}  // namespace headroom::render
