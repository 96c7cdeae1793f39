// `sunda` is `java` with the agent loaded.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "options/java_command.h"
#include "options/switches.h"

namespace sunda {
namespace {

constexpr std::string_view kUsage =
    R"(Usage: sunda [switches] [java options] (class | -jar file | -m module) [arguments]
       sunda --help | --version

Runs java (from JAVA_HOME, or else PATH) with its parallel streams offloaded to a GPU.

Switches:
)";

std::string findLibrary() {
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const auto& place : {folder, folder.parent_path() / "lib"}) {
    if (std::filesystem::exists(place / "libsunda.so")) return place / "libsunda.so";
  }
  throw std::runtime_error(fmt::format("Cannot find libsunda.so in {} or in ../lib", folder.string()));
}

[[noreturn]] void runJava(std::vector<std::string> arguments) {
  const char* home = std::getenv("JAVA_HOME");  // NOLINT(concurrency-mt-unsafe): there is one thread
  const bool fromHome = home != nullptr && *home != '\0';
  std::string java = fromHome ? fmt::format("{}/bin/java", home) : "java";
  std::vector<char*> words{java.data()};
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  execvp(java.c_str(), words.data());
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          fmt::format("Cannot run {} (from {})", java, fromHome ? "JAVA_HOME" : "PATH"));
}

int run(const std::vector<std::string>& words) {
  if (words.empty() || words.front() == "--help" || words.front() == "-h") {
    fmt::print(words.empty() ? stderr : stdout, "{}{}", kUsage, switchesAsHelp());
    return words.empty() ? EXIT_FAILURE : EXIT_SUCCESS;
  }
  if (words.front() == "--version") {
    fmt::print("sunda {}\n", SUNDA_VERSION);
    return EXIT_SUCCESS;
  }
  runJava(javaArguments(findLibrary(), words));
}

}  // namespace
}  // namespace sunda

int main(int count, char** words) {
  try {
    return sunda::run({words + 1, words + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "[sunda] %s\n", error.what());
    return EXIT_FAILURE;
  }
}
