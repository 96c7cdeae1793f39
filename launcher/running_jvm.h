// HotSpot's attach mechanism, as jcmd uses it. The launcher needs no JDK for it, and no right that jcmd does not need.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

namespace sunda {

class RunningJvm {
 public:
  /// Throws unless this is the process id of a JVM that the user may look at.
  explicit RunningJvm(std::string_view pid);

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// The path of the library with this name, if the JVM has loaded one.
  [[nodiscard]] std::optional<std::string> library(std::string_view name) const;
  /// Whether there is such a file among the JVM's own mounts.
  [[nodiscard]] bool sees(const std::string& path) const;
  /// What the library's Agent_OnAttach returns.
  [[nodiscard]] int loadAgent(const std::string& library, const std::string& options) const;

 private:
  class Socket;

  [[nodiscard]] std::string inProc(std::string_view name) const;
  /// The last word of a line of its `status`.
  [[nodiscard]] std::string status(std::string_view key) const;
  /// The JVM names these files by its id within its own container.
  [[nodiscard]] std::string temporaryFile(std::string_view stem) const;
  [[nodiscard]] bool connect(const Socket& socket) const;
  void startListenerAndConnect(const Socket& socket) const;

  pid_t pid_ = 0;
};

}  // namespace sunda
