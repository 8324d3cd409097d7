#include "base/text/text.h"
#include "render/html_report.h"
#include "render/table.h"

namespace headroom::render {
namespace {

constexpr size_t kWidth = 110;

std::string wrapped(std::string_view text, std::string_view indent) {
  if (text.empty()) return "";
  const std::string safe = one_line(text);
  std::string lines;
  size_t column = 0;
  for (const std::string_view word : split(safe, ' ')) {
    const bool breaks = column > 0 && column + 1 + display_width(word) > kWidth;
    if (breaks) lines += '\n';
    if (breaks) column = 0;
    const std::string_view before = column == 0 ? indent : " ";
    lines.append(before).append(word);
    column += before.size() + display_width(word);
  }
  return lines + '\n';
}

std::string card_text(const Card& card) {
  std::string heading = card.title;
  if (!card.subject.empty()) heading += ": " + card.subject;
  if (!card.figure.empty()) heading += fmt::format(" ({})", card.figure);
  std::string text =
      heading.empty() ? wrapped(card.text, "") : one_line(heading) + "\n" + wrapped(card.text, "    ");
  text += wrapped(card.action, "    ");
  for (const std::string_view command : split(card.command, '\n')) {
    if (!command.empty()) text += fmt::format("    $ {}\n", one_line(command));
  }
  return text;
}

}  // namespace

std::string to_terminal(const HtmlReport& report) {
  std::string text = one_line(report.title) + "\n" + wrapped(report.subtitle, "");
  for (const Section& section : report.sections) {
    const std::string title = one_line(section.title);
    text +=
        fmt::format("\n{}\n{}\n{}", title, std::string(display_width(title), '-'), wrapped(section.text, ""));
    if (!section.table.empty()) text += (section.text.empty() ? "" : "\n") + to_table(section.table);
    for (const Card& card : section.cards) text += "\n" + card_text(card);
  }
  return text;
}

}  // namespace headroom::render
