#include "options/java_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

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
  for (const std::string_view command : {"--devices", "--check", "--library"}) {
    if (word.starts_with('-') && editDistance(word, command) <= 1) {
      throw BadSwitch(fmt::format("Unexpected '{}'. Did you mean 'sunda {}', with nothing before it?", word, command));
    }
  }
}

}  // namespace

std::vector<std::string> javaArguments(std::string_view library, std::span<const std::string> words) {
  if (library.find('=') != std::string_view::npos) {
    throw BadSwitch(fmt::format("The JVM cannot load an agent from {}, because that path contains '='", library));
  }
  Options checked;
  std::string switches;
  std::vector<std::string> arguments(1);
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
    arguments.push_back(*word);
    if (takesNextWord(*word) && word + 1 != words.end()) arguments.push_back(*++word);
  }
  arguments.insert(arguments.end(), word, words.end());
  arguments.front() = fmt::format("-agentpath:{}{}", library, switches);
  return arguments;
}

}  // namespace sunda
