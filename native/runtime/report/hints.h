// What a user can change when a site stays on the JVM. docs/troubleshooting.md has a heading for each entry.
#pragma once

#include <span>
#include <string_view>

namespace sunda {

struct Hint {
  std::string_view words;  ///< A part of the reason.
  std::string_view change;
};

[[nodiscard]] std::span<const Hint> hints();

/// Never empty.
[[nodiscard]] std::string_view hintFor(std::string_view reason);

}  // namespace sunda
