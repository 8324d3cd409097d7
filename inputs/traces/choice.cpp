#include <algorithm>
#include <array>
#include <cctype>
#include <functional>
#include <map>
#include <set>

#include "base/text/text.h"
#include "inputs/traces/samples.h"

namespace headroom::traces {
namespace {

constexpr size_t kMostListed = 12;
constexpr size_t kLongestWholeName = 60;

bool is_in_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-';
}

// Each with the punctuation that ends it.
std::vector<std::string_view> parts_of(std::string_view name) {
  std::vector<std::string_view> parts;
  while (!name.empty()) {
    parts.push_back(name.substr(0, std::min(name.find_first_of(",.;/{} "), name.size() - 1) + 1));
    name.remove_prefix(parts.back().size());
  }
  return parts;
}

std::set<std::string_view> shared_parts(const std::vector<SeriesCandidate>& candidates) {
  std::map<std::string_view, size_t> counts;
  std::set<std::string_view> shared;
  for (const SeriesCandidate& candidate : candidates) {
    const std::vector<std::string_view> parts = parts_of(candidate.name);
    for (const std::string_view part : std::set(parts.begin(), parts.end())) {
      if (++counts[part] == candidates.size() && candidates.size() > 1) shared.insert(part);
    }
  }
  return shared;
}

std::string shortened(const std::string& name, const std::set<std::string_view>& shared) {
  if (name.size() <= kLongestWholeName) return name;
  std::string text;
  for (const std::string_view part : parts_of(name)) {
    if (!shared.contains(part))
      text += part;
    else if (!text.ends_with("..."))
      text += "...";
  }
  // What still differs most often, such as the pod, comes last.
  constexpr size_t kLongest = 110;
  if (text.size() <= kLongest) return text;
  return "..." + text.substr(truncate(text, text.size() - kLongest).size());
}

// So that web-1 finds {pod=web-1}, and not {pod=web-10}.
bool has_word(const std::string& name, const std::string& word) {
  for (size_t at = name.find(word); at != std::string::npos; at = name.find(word, at + 1)) {
    const size_t end = at + word.size();
    const bool is_label_value =
        at > 0 && std::string_view("=:\"").find(name[at - 1]) != std::string_view::npos;
    if (is_label_value && (end == name.size() || !is_in_word(name[end]))) return true;
  }
  return false;
}

// Positions in `candidates`. A column goes before rows that fit as well.
std::vector<size_t> closest_matches(const std::vector<SeriesCandidate>& candidates,
                                    const std::string& wanted) {
  if (wanted.empty()) return {};
  const std::string lower = lowercase(wanted);
  const bool is_number = parse_integer(wanted).has_value();
  const std::array<std::function<bool(const SeriesCandidate&)>, 5> ways{
      [&](const SeriesCandidate& c) { return c.name == wanted; },
      [&](const SeriesCandidate& c) { return lowercase(c.name) == lower; },
      [&](const SeriesCandidate& c) { return !c.is_rows && std::to_string(c.index + 1) == wanted; },
      [&](const SeriesCandidate& c) { return !is_number && has_word(lowercase(c.name), lower); },
      [&](const SeriesCandidate& c) {
        return !is_number && lowercase(c.name).find(lower) != std::string::npos;
      }};
  std::vector<size_t> matches;
  for (const auto& fits : ways) {
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (fits(candidates[i])) matches.push_back(i);
    }
    if (!matches.empty()) break;
  }
  const auto is_rows = [&](size_t i) { return candidates[i].is_rows; };
  if (!std::ranges::all_of(matches, is_rows)) std::erase_if(matches, is_rows);
  return matches;
}

// A name may hold commas itself.
std::vector<std::string> terms_of(const std::vector<SeriesCandidate>& candidates, const std::string& wanted) {
  if (wanted.empty()) return {};
  if (!closest_matches(candidates, wanted).empty()) return {wanted};
  std::vector<std::string> terms;
  for (const std::string_view term : split(wanted, ',')) terms.emplace_back(trim(term));
  return terms;
}

// What a name tells of the thing that is measured.
std::set<std::string> traits_of(const std::string& name) {
  static const std::map<std::string, std::string, std::less<>> meanings{
      {"cpu", "cpu"},          {"mem", "memory"},   {"memory", "memory"}, {"request", "request"},
      {"requests", "request"}, {"limit", "limit"},  {"limits", "limit"},  {"capacity", "limit"},
      {"replicas", "count"},   {"pods", "count"},   {"total", "total"},   {"sum", "total"},
      {"all", "total"},        {"average", "mean"}, {"avg", "mean"},      {"mean", "mean"},
      {"max", "max"},          {"maximum", "max"},  {"min", "min"},       {"minimum", "min"}};
  std::string words = lowercase(name);
  std::set<std::string> traits;
  // The metric's own name; a pod's total beside its containers; and a pod that two jobs scrape.
  if (const size_t brace = words.find('{'); brace != std::string::npos)
    traits.insert(words.substr(0, brace + 1));
  if (words.find("container=") != std::string::npos) traits.insert("container=");
  if (const size_t job = words.find("job="); job != std::string::npos)
    traits.insert(words.substr(job, words.find_first_of(",}", job) - job));
  std::ranges::replace_if(words, std::not_fn(is_in_word), ' ');
  for (const std::string_view word : split(words, ' ')) {
    const auto meaning = meanings.find(word.substr(word.rfind('-') + 1));
    if (meaning != meanings.end()) traits.insert(meaning->second);
  }
  return traits;
}

}  // namespace

std::string list_of(const std::vector<SeriesCandidate>& candidates) {
  const std::set<std::string_view> shared = shared_parts(candidates);
  std::vector<std::string> entries;
  for (const SeriesCandidate& candidate : candidates) {
    if (entries.size() == kMostListed) {
      entries.push_back(fmt::format("and {} more", candidates.size() - kMostListed));
      break;
    }
    std::vector<std::string> words;
    if (!candidate.is_rows) words.push_back(std::to_string(candidate.index + 1));
    if (candidate.is_rows || !candidate.name.empty())
      words.push_back(quote(shortened(candidate.name, shared)));
    entries.push_back(join(words, " "));
  }
  return join(entries, ", ");
}

std::vector<SeriesCandidate> select(const std::vector<SeriesCandidate>& candidates, const std::string& wanted,
                                    std::string_view flag) {
  std::vector<SeriesCandidate> marked = candidates;
  std::set<size_t> left_out;
  std::set<bool> narrowed;  // By is_rows.
  for (const std::string& term : terms_of(candidates, wanted)) {
    const bool excludes = term.starts_with('-');
    const std::vector<size_t> matches = closest_matches(candidates, term.substr(excludes ? 1 : 0));
    if (matches.empty()) reject("{} {} fits none of its series: {}", flag, quote(term), list_of(candidates));
    if (excludes) {
      left_out.insert(matches.begin(), matches.end());
      continue;
    }
    for (const size_t i : matches) marked[i].chosen_by = term;
    narrowed.insert(candidates[matches.front()].is_rows);
  }
  std::vector<SeriesCandidate> chosen;
  for (size_t i = 0; i < marked.size(); ++i) {
    const bool is_taken = !marked[i].chosen_by.empty() || !narrowed.contains(marked[i].is_rows);
    if (is_taken && !left_out.contains(i)) chosen.push_back(std::move(marked[i]));
  }
  for (const bool is_rows : {false, true}) {
    if (std::ranges::count(chosen, is_rows, &SeriesCandidate::is_rows) == 0 &&
        std::ranges::count(candidates, is_rows, &SeriesCandidate::is_rows) > 0)
      reject("{} {} leaves none of its series: {}", flag, quote(wanted), list_of(candidates));
  }
  return chosen;
}

std::vector<SeriesCandidate> choose(const std::vector<SeriesCandidate>& candidates, const std::string& wanted,
                                    bool may_merge, std::string_view flag) {
  std::vector<SeriesCandidate> chosen = select(candidates, wanted, flag);
  std::vector<SeriesCandidate> columns = chosen;
  std::erase_if(columns, [](const SeriesCandidate& c) { return c.is_rows; });
  if (columns.size() < 2) return chosen;
  const bool are_named = !columns.front().chosen_by.empty();
  const auto is_value = [](const SeriesCandidate& c) { return lowercase(c.name) == "value"; };
  if (!are_named && std::ranges::count_if(columns, is_value) == 1) {
    std::erase_if(chosen, [&](const SeriesCandidate& c) { return !c.is_rows && !is_value(c); });
    return chosen;
  }
  if (may_merge) return chosen;
  const std::string_view adding = flag == "--column" ? "add them up with --repeats=sum, or " : "";
  if (are_named)
    reject("{} {} fits several series; {}choose by number: {}", flag, quote(wanted), adding,
           list_of(columns));
  reject("it has several series; {}choose one by name or number with {}: {}", adding, flag, list_of(columns));
}

void check_alike(const std::vector<SeriesCandidate>& chosen, std::string_view flag) {
  std::map<std::string, std::pair<const SeriesCandidate*, std::set<std::string>>> firsts;
  for (const SeriesCandidate& candidate : chosen) {
    const std::set<std::string> traits = traits_of(candidate.name);
    const auto& [first, its_traits] =
        firsts.try_emplace(candidate.chosen_by, &candidate, traits).first->second;
    if (traits == its_traits) continue;
    reject(
        "these do not seem to be separate parts of one load: {}; name the series to take with {}=NAME,NAME, "
        "or leave some out with -NAME in that list",
        list_of({*first, candidate}), flag);
  }
}

}  // namespace headroom::traces
