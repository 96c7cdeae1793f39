#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sunda {

struct JavaCommand {
  std::vector<std::string> arguments;
  std::string notice;  ///< For the user, if the agent had to be left out.
};

/// The arguments for `java` that the launcher's own stand for: Sunda's switches are moved into an -agentpath for
/// `library`, and all else stays as it is. Words after the main class, jar or module are the program's. Throws
/// BadSwitch.
[[nodiscard]] JavaCommand javaCommand(std::string_view library, std::span<const std::string> words);

}  // namespace sunda
