#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sunda {

/// The arguments for `java` that the launcher's own stand for: Sunda's switches are moved into an -agentpath for
/// `library`, and all else stays as it is. Words after the main class, jar or module are the program's. Throws
/// BadSwitch.
[[nodiscard]] std::vector<std::string> javaArguments(std::string_view library, std::span<const std::string> words);

}  // namespace sunda
