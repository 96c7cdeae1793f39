#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace sunda {

/// The one virtual or interface call of `callee` in the methods named `caller` becomes a call of a static method of the
/// same name, whose first parameter is the receiver.
struct Redirection {
  std::string_view caller;
  std::string_view callee;
  std::string_view newOwner;
};

/// No bytecode moves, so frames, handlers and lines stay as they are. Throws MalformedClass, also if a redirection
/// matches no call or several.
[[nodiscard]] std::vector<uint8_t> redirectCalls(std::span<const uint8_t> classFile,
                                                 std::span<const Redirection> redirections);

}  // namespace sunda
