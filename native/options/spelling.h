// Small pieces of text handling for what people type.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sunda {

inline constexpr std::string_view kSpaces = " \t\r\n";

[[nodiscard]] std::string lowerCase(std::string_view text);
[[nodiscard]] std::string_view trimmed(std::string_view text);

/// The pieces between any of the separators, without empty ones.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The insertions, deletions, replacements and swaps that turn one word into the other, ignoring case.
[[nodiscard]] size_t editDistance(std::string_view a, std::string_view b);

[[nodiscard]] std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace sunda
