// The one table of switches, from which the parser, the help text and the reference page all come.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "options/options.h"

namespace sunda {

/// The message is one line that names the cause and, where there is one, the nearest valid spelling.
class BadSwitch : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Switch {
  std::string_view name;
  std::string_view placeholder;  ///< Stands for the value in help. Empty for a switch that takes + or -.
  std::string_view byDefault;
  std::string_view meaning;  ///< Empty for a switch that only Sunda's own tests and launcher use.
  /// A switch without a placeholder gets "+" or "-". Throws BadSwitch with the cause alone.
  void (*apply)(Options& options, std::string_view value) = nullptr;
  bool takesList = false;  ///< Its value may hold commas.

  [[nodiscard]] bool isBoolean() const { return placeholder.empty(); }
  [[nodiscard]] bool isHidden() const { return meaning.empty(); }
};

[[nodiscard]] std::span<const Switch> switches();

/// Throws BadSwitch unless the name tells the report's format.
void requireReportEnding(std::string_view path);

/// The options before any switch.
[[nodiscard]] Options defaultOptions();

[[nodiscard]] std::string switchesAsHelp();
[[nodiscard]] std::string switchesAsMarkdown();

}  // namespace sunda
