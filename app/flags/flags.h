#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/text/text.h"
#include "base/time/time.h"
#include "kube/client/config.h"
#include "kube/objects/meta.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace headroom::app {

enum class Output : uint8_t { Table, Json, Csv, Patch, Kustomize, Html };

// Declares one command's flags. A variable's value at the time is shown as its default, and a flag's last
// use wins. It keeps CLI11, which is slow to compile, out of the commands' files.
class Flags {
 public:
  using Assign = std::function<Result<>(const std::string&)>;

  struct Spec {
    std::string names;  // "-f,--filename". With no dash it is positional.
    std::string placeholder;
    std::string help;
    std::string shown_default;
    bool repeatable = false;
  };

  explicit Flags(CLI::App& command) : command_(command) {}

  // Printed at the end of the command's help.
  void notes(const std::string& text);

  // The heading of the flags that follow.
  void group(const std::string& title);

  void add(const Spec& spec, Assign assign);

  // A positional argument of one or more words, which `assign` gets together.
  void words(const Spec& spec, std::function<Result<>(const std::vector<std::string>&)> assign);

  // `parse` turns text into a Result.
  template <class T, class Parse>
  void parsed(const Spec& spec, T& into, const Parse& parse) {
    add(spec, [&into, read = std::decay_t<Parse>(parse)](const std::string& text) {
      return read(text).map([&](auto value) { into = std::move(value); });
    });
  }

  // Each use adds to the list.
  template <class T, class Parse>
  void repeated(Spec spec, std::vector<T>& into, const Parse& parse) {
    spec.repeatable = true;
    add(spec, [&into, read = std::decay_t<Parse>(parse)](const std::string& text) {
      return read(text).map([&](auto value) { into.push_back(std::move(value)); });
    });
  }
  void repeated(const Spec& spec, std::vector<std::string>& into);

  // -o, with the forms that the command offers.
  void output(Output& into, const std::vector<Output>& offered, const std::string& help);

  template <class T>
  void choice(const std::string& names, T& into, const std::vector<std::pair<std::string, T>>& choices,
              const std::string& help) {
    std::vector<std::string> words;
    std::string present;
    for (const auto& [word, value] : choices) {
      words.push_back(word);
      if (value == into) present = word;
    }
    parsed({names, join(words, "|"), help, present}, into,
           [choices, words](const std::string& text) -> Result<T> {
             const auto found = std::ranges::find(words, text);
             if (found == words.end()) return fail("{} is not one of {}", quote(text), join(words, ", "));
             return choices[found - words.begin()].second;
           });
  }

  void text(const std::string& names, std::string& into, const std::string& placeholder,
            const std::string& help);
  void name(const std::string& names, std::string& into, const std::string& help);
  void object(const std::string& names, kube::ObjectKey& into, const std::string& help);
  void address(const std::string& names, std::string& into, const std::string& help);
  void number(const std::string& names, double& into, double least, double most, const std::string& help);
  void duration(const std::string& names, Duration& into, Duration least, Duration most,
                const std::string& help);

  // Alone it means true. It also takes true or false.
  void boolean(const std::string& names, bool& into, const std::string& help);

  // The same, but it never takes the next word, which may be a positional argument.
  void toggle(const std::string& names, bool& into, const std::string& help);

  void cluster(kube::ConfigSearch& search);

  // Runs once all flags are read. A failure is a wrong call. A second check replaces the first.
  void check(std::function<Result<>()> check);

 private:
  CLI::App& command_;
};

}  // namespace headroom::app
