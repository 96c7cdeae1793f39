#include "options/parser.h"

#include <fmt/format.h>

#include <algorithm>

#include "options/spelling.h"

namespace sunda {
namespace {

constexpr std::string_view kPrefix = "-XX:";
constexpr std::string_view kSeparators = ",; \t\r\n";
constexpr std::string_view kNameEnds = "=,; \t\r\n";

/// A switch as it was typed.
struct Setting {
  std::string_view sign;
  std::string_view name;
  std::optional<std::string> value;
};

void skip(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

bool hasPrefix(std::string_view text) { return lowerCase(text.substr(0, kPrefix.size())) == "-xx:"; }

/// Takes "-XX:+Name" or a shorter form from the front of `text`.
Setting takeName(std::string_view& text) {
  if (hasPrefix(text)) text.remove_prefix(kPrefix.size());
  Setting setting;
  if (text.starts_with('+') || text.starts_with('-')) setting.sign = text.substr(0, 1);
  text.remove_prefix(setting.sign.size());
  setting.name = text.substr(0, text.find_first_of(kNameEnds));
  text.remove_prefix(setting.name.size());
  return setting;
}

const Switch* switchNamed(std::string_view name) {
  const auto all = switches();
  const auto found = std::ranges::find(all, name, &Switch::name);
  return found == all.end() ? nullptr : &*found;
}

/// None of HotSpot's own flags comes this close.
bool resemblesSwitch(std::string_view name) {
  if (name.find_first_of("./*") != std::string_view::npos) return false;
  return lowerCase(name).find("gpuoffload") != std::string::npos ||
         std::ranges::any_of(switches(), [&](const Switch& entry) { return editDistance(name, entry.name) <= 3; });
}

/// Whether the separator at the front of `rest` ends a value, or is a part of it.
bool endsValue(std::string_view rest, bool inList) {
  const bool comma = rest.starts_with(',');
  if (comma && !inList) return true;
  skip(rest, kSeparators);
  if (rest.empty() || hasPrefix(rest)) return true;
  const Setting next = takeName(rest);
  return resemblesSwitch(next.name) || (comma && (!next.sign.empty() || rest.starts_with('=')));
}

/// Inside quotes, a doubled quote stands for itself.
std::string takeQuoted(std::string_view& text, std::string_view name) {
  const char quote = text.front();
  std::string value;
  while (true) {
    const size_t close = text.find(quote, 1);
    if (close == std::string_view::npos) throw BadSwitch(fmt::format("Missing closing quote in the value of {}", name));
    value += text.substr(1, close - 1);
    text.remove_prefix(close + 1);
    if (!text.starts_with(quote)) return value;
    value += quote;
  }
}

/// No shell has removed the quotes from what is typed into an IDE or a build file.
std::string_view unquoted(std::string_view text) {
  const bool isQuoted =
      (text.starts_with('"') || text.starts_with('\'')) && text.find(text.front(), 1) == text.size() - 1;
  return isQuoted ? text.substr(1, text.size() - 2) : text;
}

std::string takeValue(std::string_view& text, std::string_view name) {
  if (const std::string_view rest = trimmed(text); rest.starts_with('"') || rest.starts_with('\'')) {
    return takeQuoted(text = rest, name);
  }
  const Switch* entry = switchNamed(name);
  size_t end = text.find_first_of(kSeparators);
  while (end != std::string_view::npos && !endsValue(text.substr(end), entry && entry->takesList)) {
    end = text.find_first_of(kSeparators, end + 1);
  }
  const std::string_view value = text.substr(0, end);
  text.remove_prefix(value.size());
  return std::string(trimmed(value));
}

std::string suggestionFor(const Setting& setting) {
  std::vector<std::string_view> names;
  for (const Switch& entry : switches()) {
    if (!entry.isHidden() || entry.name == setting.name) names.push_back(entry.name);
  }
  const Switch& entry = *switchNamed(nearest(setting.name, names));
  if (!entry.isBoolean())
    return fmt::format("{}={}", entry.name, setting.value.value_or(std::string(entry.placeholder)));
  const std::string value = lowerCase(setting.value.value_or(""));
  const bool off = setting.sign == "-" || value == "false" || value == "off" || value == "no" || value == "0";
  return fmt::format("{}{}", off ? '-' : '+', entry.name);
}

void apply(Options& options, const Setting& setting) {
  const Switch* entry = switchNamed(setting.name);
  if (!entry) {
    const bool isAscii = std::ranges::all_of(setting.name, [](unsigned char letter) { return letter < 0x80; });
    throw BadSwitch(fmt::format("Unknown switch '{}'{}. Did you mean '{}'?", setting.name,
                                isAscii ? "" : ", with a dash, space or letter that is not ASCII",
                                suggestionFor(setting)));
  }
  if (entry->isBoolean() == setting.sign.empty() || entry->isBoolean() == setting.value.has_value()) {
    throw BadSwitch(fmt::format("Wrong form of {}: it takes {}. Did you mean '{}'?", entry->name,
                                entry->isBoolean() ? "+ or - and no value" : "a value and no + or -",
                                suggestionFor(setting)));
  }
  const std::string value = setting.value.value_or(std::string(setting.sign));
  try {
    entry->apply(options, value);
  } catch (const BadSwitch& cause) {
    throw BadSwitch(fmt::format("Bad value '{}' for {}: {}", value, entry->name, cause.what()));
  }
}

/// Where a value goes on with another switch, as in an agent string.
size_t startOfNextSwitch(std::string_view value) {
  for (size_t at = 0; (at = value.find_first_of(kSeparators, at)) != std::string_view::npos; at++) {
    std::string_view rest = value.substr(at + 1);
    const Setting next = takeName(rest);
    if (switchNamed(next.name) && (!next.sign.empty() || rest.starts_with('='))) return at;
  }
  return value.size();
}

/// Leaves in `word` the agent string that follows the value, if any does.
Setting takeArgument(std::string_view& word) {
  Setting setting = takeName(word);
  skip(word, kSpaces);
  if (word.starts_with('=')) {
    word = trimmed(word.substr(1));
    const size_t end = unquoted(word) == word ? startOfNextSwitch(word) : word.size();
    setting.value = unquoted(word.substr(0, end));
    word.remove_prefix(end);
  } else if (!split(word, kSeparators).empty()) {
    throw BadSwitch(fmt::format("Unexpected '{}' after {}: give each switch its own -XX:", word, setting.name));
  }
  return setting;
}

}  // namespace

void applyAgentString(Options& options, std::string_view text) {
  text = unquoted(trimmed(text));
  for (skip(text, kSeparators); !text.empty(); skip(text, kSeparators)) {
    Setting setting = takeName(text);
    skip(text, kSpaces);
    if (text.starts_with('=')) {
      text.remove_prefix(1);
      setting.value = takeValue(text, setting.name);
    }
    apply(options, setting);
  }
}

bool isSundaArgument(std::string_view word) {
  return word.starts_with(kPrefix) && resemblesSwitch(takeName(word).name);
}

void refuseMistypedPrefix(std::string_view word) {
  const std::string_view name = word.substr(0, word.find('='));
  for (const Switch& entry : switches()) {
    if (!lowerCase(name).ends_with(lowerCase(entry.name))) continue;
    const std::string before = lowerCase(name.substr(0, name.size() - entry.name.size()));
    // The bytes are those of the en and em dash. A bare name may be a main class.
    if (before.find_first_not_of("-+x:\xE2\x80\x93\x94") != std::string::npos) continue;
    if (name == word && before.find_first_not_of('x') == std::string::npos) continue;
    Setting setting{.sign = before.ends_with(":-") || before == "-" ? "-" : "+", .name = entry.name};
    if (name != word) setting.value = word.substr(name.size() + 1);
    throw BadSwitch(fmt::format("Wrong form of {}: it starts with -XX:. Did you mean '-XX:{}'?", entry.name,
                                suggestionFor(setting)));
  }
}

void applyArgument(Options& options, std::string_view word) {
  apply(options, takeArgument(word));
  applyAgentString(options, word);
}

std::string asAgentString(std::string_view word) {
  const Setting setting = takeArgument(word);
  std::string text = fmt::format("{}{}", setting.sign, setting.name);
  if (!setting.value) return text;
  text += "=\"";
  for (const char c : *setting.value) text.append(c == '"' ? 2 : 1, c);
  return text + '"' + std::string(word);
}

}  // namespace sunda
