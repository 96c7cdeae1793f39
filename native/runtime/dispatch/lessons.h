#pragma once

#include <map>
#include <string>
#include <string_view>

#include "runtime/policy/policy.h"

namespace sunda {

/// What the adaptive policy keeps from one run of a program for the next.
struct Lessons {
  /// Empty if the text is not what `text` gave.
  [[nodiscard]] static Lessons parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  double budget = 0;
  std::map<std::string, Lesson> byPipeline;
};

}  // namespace sunda
