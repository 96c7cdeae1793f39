#pragma once

#include <span>
#include <string>

namespace sunda {

/// The path of libsunda.so.
[[nodiscard]] std::string findLibrary();

/// Replaces this process with `java`, given the launcher's own arguments.
[[noreturn]] void becomeJava(std::span<const std::string> words);

/// Runs `java` likewise in a child, and tells whether it succeeded.
[[nodiscard]] bool runJava(std::span<const std::string> words);

}  // namespace sunda
