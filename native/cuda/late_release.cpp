#include "cuda/late_release.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

namespace sunda::cuda {

// If any of this fails, the process only takes longer to end.
void releaseDriverAfterExit() {
  std::vector<int> others;
  std::vector<int> drivers;
  std::error_code error;
  for (std::filesystem::directory_iterator file("/proc/self/fd", error), end; file != end; file.increment(error)) {
    const bool isDrivers = std::filesystem::read_symlink(*file, error).string().starts_with("/dev/nvidia");
    (isDrivers ? drivers : others).push_back(std::stoi(file->path().filename()));
  }
  std::array<int, 2> pipe{};
  posix_spawn_file_actions_t actions;
  if (drivers.empty() || pipe2(pipe.data(), O_CLOEXEC) != 0 || posix_spawn_file_actions_init(&actions) != 0) return;
  // A reader of this process's output, for one, must see its end at once.
  for (const int descriptor : others) {
    if (descriptor != pipe[0]) posix_spawn_file_actions_addclose(&actions, descriptor);
  }
  for (const int descriptor : drivers) posix_spawn_file_actions_adddup2(&actions, descriptor, descriptor);
  posix_spawn_file_actions_adddup2(&actions, pipe[0], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  std::string name = "cat";
  const std::array<char*, 2> arguments{name.data(), nullptr};
  pid_t holder = 0;
  // It reads the pipe, whose other end goes with this process.
  posix_spawn(&holder, "/bin/cat", &actions, nullptr, arguments.data(), &arguments.back());
  posix_spawn_file_actions_destroy(&actions);
}

}  // namespace sunda::cuda
