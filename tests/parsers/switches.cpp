// Any text, as an agent string and as the launcher's words, is taken or refused with BadSwitch.
#include <cstdlib>
#include <sstream>

#include "options/java_command.h"
#include "options/parser.h"

namespace {

template <class Parse>
void takeOrRefuse(const Parse& parse) {
  try {
    parse();
  } catch (const sunda::BadSwitch& refusal) {
    if (std::string_view(refusal.what()).empty()) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  // Both come as C strings.
  const std::string text(bytes.substr(0, bytes.find('\0')));
  takeOrRefuse([&] {
    sunda::Options options = sunda::defaultOptions();
    sunda::applyAgentString(options, text);
    static_cast<void>(sunda::matchesAny(options.include, "com/acme/Model$Part", "lambda$train$0"));
  });
  std::vector<std::string> words;
  std::istringstream lines(text);
  for (std::string word; std::getline(lines, word);) words.push_back(word);
  takeOrRefuse([&] { static_cast<void>(sunda::javaCommand("libsunda.so", words)); });
  return 0;
}
