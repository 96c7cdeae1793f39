// The two notations for switches. Both throw BadSwitch.
#pragma once

#include <string>
#include <string_view>

#include "options/switches.h"

namespace sunda {

/// What follows `libsunda.so=`: switches between commas, semicolons or spaces, with or without "-XX:". A value may be
/// in quotes.
void applyAgentString(Options& options, std::string_view text);

/// Whether a word of a `java` command line is a -XX: switch that is meant for Sunda, even if it is misspelt.
[[nodiscard]] bool isSundaArgument(std::string_view word);

/// For a word that is no such switch. Throws if it is one but for its "-XX:", which `java` would explain badly.
void refuseMistypedPrefix(std::string_view word);

/// One word for which isSundaArgument holds. Its value, which may be in quotes, runs to the end or to another switch.
void applyArgument(Options& options, std::string_view word);

/// The same switch as a piece of an agent string.
[[nodiscard]] std::string asAgentString(std::string_view word);

}  // namespace sunda
