#pragma once

// Messages differ mostly in their numbers. With those kept apart, many can share one copy of the wording.

#include <algorithm>
#include <string>
#include <string_view>

namespace headroom {

// Gives the text with a 0 for each run of digits, and appends each run and a comma to `numbers`.
inline std::string take_out_numbers(std::string_view text, std::string& numbers) {
  constexpr std::string_view kDigits = "0123456789";
  std::string wording;
  for (size_t start = 0; (start = text.find_first_of(kDigits)) != std::string_view::npos;) {
    const size_t end = std::min(text.find_first_not_of(kDigits, start), text.size());
    wording.append(text.substr(0, start)).push_back('0');
    numbers.append(text.substr(start, end - start)).push_back(',');
    text.remove_prefix(end);
  }
  wording += text;
  wording.shrink_to_fit();
  return wording;
}

// The reverse. It takes the runs that it uses off the front of `numbers`.
inline std::string put_back_numbers(std::string_view wording, std::string_view& numbers) {
  std::string text;
  for (size_t zero = 0; (zero = wording.find('0')) != std::string_view::npos;) {
    const size_t comma = numbers.find(',');
    text.append(wording.substr(0, zero)).append(numbers.substr(0, comma));
    wording.remove_prefix(zero + 1);
    numbers.remove_prefix(comma + 1);
  }
  text += wording;
  return text;
}

}  // namespace headroom
