#include "options/java_command.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "options/parser.h"
#include "options/spelling.h"

namespace sunda {
namespace {

bool takesNextWord(std::string_view word) {
  constexpr std::array<std::string_view, 15> kOptions{"-cp",
                                                      "-classpath",
                                                      "--class-path",
                                                      "-p",
                                                      "--module-path",
                                                      "--add-modules",
                                                      "--add-exports",
                                                      "--add-opens",
                                                      "--add-reads",
                                                      "--limit-modules",
                                                      "--patch-module",
                                                      "--upgrade-module-path",
                                                      "--source",
                                                      "-d",
                                                      "--enable-native-access"};
  return std::ranges::count(kOptions, word) != 0;
}

bool namesProgram(std::string_view word) {
  return word.starts_with("--module=") || !(word.starts_with('-') || word.starts_with('@'));
}

void refuseMistypedCommand(std::string_view word) {
  for (const std::string_view command : {"--attach", "--report", "--devices", "--check", "--library"}) {
    if (word.starts_with('-') && editDistance(word, command) <= 1) {
      throw BadSwitch(fmt::format("Unexpected '{}'. Did you mean 'sunda {}', with nothing before it?", word, command));
    }
  }
}

/// What the JVM's options say of class-data archives. It refuses to start with an agent if it may write one.
struct Archiving {
  std::string always;
  bool ifNeeded = false;
  std::string file;

  void note(std::string_view option) {
    constexpr std::string_view kFile = "-XX:SharedArchiveFile=";
    if (option.starts_with("-XX:ArchiveClassesAtExit=") || option == "-XX:+RecordDynamicDumpInfo" ||
        option == "-Xshare:dump") {
      always = option;
    }
    if (option.starts_with("-XX:") && option.ends_with("AutoCreateSharedArchive")) ifNeeded = option[4] == '+';
    if (option.starts_with(kFile)) file = option.substr(kFile.size());
  }

  /// The option that has an archive written in this run; empty if none does.
  [[nodiscard]] std::string cause() const {
    const std::string top = file.substr(file.rfind(':') + 1);
    return always.empty() && ifNeeded && access(top.c_str(), F_OK) != 0 ? "-XX:+AutoCreateSharedArchive" : always;
  }
};

Archiving archivingByEnvironment() {
  Archiving archiving;
  for (const char* variable : {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"}) {
    const char* options = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): the launcher has one thread
    for (const std::string_view option : split(options ? options : "", kSpaces)) archiving.note(option);
  }
  return archiving;
}

}  // namespace

JavaCommand javaCommand(std::string_view library, std::span<const std::string> words) {
  if (library.find('=') != std::string_view::npos) {
    throw BadSwitch(fmt::format("The JVM cannot load an agent from {}, because that path contains '='", library));
  }
  Options checked;
  std::string switches;
  std::vector<std::string> arguments(1);
  Archiving archiving = archivingByEnvironment();
  auto word = words.begin();
  for (; word != words.end(); ++word) {
    if (isSundaArgument(*word)) {
      applyArgument(checked, *word);
      switches += (switches.empty() ? "=" : ",") + asAgentString(*word);
      continue;
    }
    refuseMistypedPrefix(*word);
    refuseMistypedCommand(*word);
    if (namesProgram(*word)) break;
    archiving.note(*word);
    arguments.push_back(*word);
    if (takesNextWord(*word) && word + 1 != words.end()) arguments.push_back(*++word);
  }
  arguments.insert(arguments.end(), word, words.end());
  if (const std::string cause = archiving.cause(); !cause.empty()) {
    arguments.erase(arguments.begin());
    return {arguments, fmt::format("This run is without Sunda: the JVM takes no agent with {}", cause)};
  }
  arguments.front() = fmt::format("-agentpath:{}{}", library, switches);
  // The archive exists. If it were out of date, the JVM would want to write it again.
  if (archiving.ifNeeded) {
    const auto lastOption = arguments.end() - (words.end() - word);
    const bool namesKind = lastOption[-1] == "-jar" || lastOption[-1] == "-m" || lastOption[-1] == "--module";
    arguments.insert(lastOption - (namesKind ? 1 : 0), "-XX:-AutoCreateSharedArchive");
  }
  return {arguments};
}

}  // namespace sunda
