#include "java.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "options/java_command.h"

namespace sunda {
namespace {

class Command {
 public:
  explicit Command(std::span<const std::string> words) {
    JavaCommand command = javaCommand(findLibrary(), words);
    if (!command.notice.empty()) fmt::print(stderr, "[sunda] {}\n", command.notice);
    arguments_ = std::move(command.arguments);
    const char* home = std::getenv("JAVA_HOME");  // NOLINT(concurrency-mt-unsafe): nothing changes the environment
    fromHome_ = home != nullptr && *home != '\0';
    arguments_.insert(arguments_.begin(), fromHome_ ? fmt::format("{}/bin/java", home) : "java");
    for (std::string& argument : arguments_) pointers_.push_back(argument.data());
    pointers_.push_back(nullptr);
  }

  [[nodiscard]] char* const* words() const { return pointers_.data(); }

  [[noreturn]] void fail(int error) const {
    throw std::system_error(
        error, std::generic_category(),
        fmt::format("Cannot run {} (from {})", arguments_.front(), fromHome_ ? "JAVA_HOME" : "PATH"));
  }

 private:
  std::vector<std::string> arguments_;
  std::vector<char*> pointers_;
  bool fromHome_ = false;
};

}  // namespace

std::string findLibrary() {
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const auto& place : {folder, folder.parent_path() / "lib"}) {
    if (std::filesystem::exists(place / "libsunda.so")) return place / "libsunda.so";
  }
  throw std::runtime_error(fmt::format("Cannot find libsunda.so in {} or in ../lib", folder.string()));
}

void becomeJava(std::span<const std::string> words) {
  const Command command(words);
  execvp(*command.words(), command.words());
  command.fail(errno);
}

bool runJava(std::span<const std::string> words) {
  const Command command(words);
  pid_t child = 0;
  const int error = posix_spawnp(&child, *command.words(), nullptr, nullptr, command.words(), environ);
  if (error != 0) command.fail(error);
  int status = 0;
  if (waitpid(child, &status, 0) < 0) command.fail(errno);
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace sunda
