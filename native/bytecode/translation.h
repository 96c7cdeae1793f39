// The class that gives a device the JVM's results for an elementary function of Math, or a native one of StrictMath.
// The agent makes it when the compiler first looks for it. It has no methods if the function's own bytecode will do.
#pragma once

#include <string>
#include <string_view>

namespace sunda::translation {

inline constexpr std::string_view kClassPrefix = "sunda/substitutes/Translated$";
/// Its interface, whose methods it calls.
inline constexpr std::string_view kInstructions = "sunda/substitutes/Instructions";
/// The ways that usual arguments take. For any other it calls the whole routine.
inline constexpr std::string_view kUsualMethod = "usual";
inline constexpr std::string_view kWholeMethod = "whole";
/// A static boolean: whether that has given the JVM's results. If not, the function is left to the JVM.
inline constexpr std::string_view kCheckedField = "checked";

/// "sunda/substitutes/Translated$Math$exp" for "java/lang/Math" and "exp".
inline std::string classFor(std::string_view owner, std::string_view name) {
  return std::string(kClassPrefix).append(owner.substr(owner.rfind('/') + 1)).append("$").append(name);
}

}  // namespace sunda::translation
