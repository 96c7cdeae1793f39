// `sunda` is `java` with the agent loaded.
#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

#include "attach.h"
#include "devices.h"
#include "java.h"
#include "options/switches.h"

namespace sunda {
namespace {

constexpr std::string_view kUsage =
    R"(Usage: sunda [switches] [java options] (class | -jar file | -m module) [arguments]
       sunda --attach PID [switches]
       sunda --report PID FILE
       sunda --help | --version | --library | --devices | --check [DEVICE...]

Runs java (from JAVA_HOME, or else PATH) with its parallel streams offloaded to a GPU.

  --attach    Loads Sunda into a JVM that is running.
  --report    Has a JVM that runs Sunda write its .json or .html report now.
  --library   Prints the agent's path, for java -agentpath:PATH=SWITCH,SWITCH.
  --devices   Lists this machine's devices, and says why a kind has none.
  --check     Tests each device, or those named. It fails if one is wrong, or is named and missing.

Examples:
  sunda -jar app.jar                                  Offloads the streams for which that pays.
  sunda -XX:+TraceGPUOffload -cp app.jar app.Main     Also says what ran where, and why.
  sunda -XX:GPUOffloadReport=run.html -jar app.jar    Writes that on a page at exit.

Switches:
)";

int run(const std::vector<std::string>& words) {
  if (words.empty() || words.front() == "--help" || words.front() == "-h") {
    fmt::print(words.empty() ? stderr : stdout, "{}{}", kUsage, switchesAsHelp());
    return words.empty() ? EXIT_FAILURE : EXIT_SUCCESS;
  }
  if (words.front() == "--version") {
    fmt::print("sunda {}\n", SUNDA_VERSION);
    return EXIT_SUCCESS;
  }
  if (words.front() == "--library") {
    fmt::print("{}\n", findLibrary());
    return EXIT_SUCCESS;
  }
  if (words.front() == "--attach" || words.front() == "--report") {
    (words.front() == "--attach" ? attach : requestReport)(std::span(words).subspan(1));
    return EXIT_SUCCESS;
  }
  if (words.front() == "--devices") return listDevices();
  if (words.front() == "--check") return checkDevices(std::span(words).subspan(1));
  becomeJava(words);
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
