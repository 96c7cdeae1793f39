// What the launcher and Agent_OnAttach say to each other. The JVM carries one string there, and one number back.
#pragma once

#include <string_view>

namespace sunda {

/// A string that starts with this asks for the report, in the file that follows. Any other holds switches.
inline constexpr std::string_view kReportRequest = "report:";

/// For each failure, the JVM's stderr has the cause.
enum class AttachResult : int {
  Done = 0,
  BadSwitch = 100,
  MissingDevice,
  UnsupportedJvm,
  AlreadyRunning,
  NotRunning,
  CannotWrite,
};

}  // namespace sunda
