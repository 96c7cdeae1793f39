#include "options/switches.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "options/spelling.h"

namespace sunda {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): read before any Java thread runs
  return value ? value : "";
}

void replaceAll(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

std::optional<uint32_t> numberIn(std::string_view text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// No shell expands a tilde in the middle of a word.
std::string pathIn(std::string_view value) {
  std::string path(value);
  replaceAll(path, "%p", std::to_string(getpid()));
  if (path.starts_with("~/")) path.replace(0, 1, environment("HOME"));
  return path;
}

std::string deviceIn(std::string_view word) {
  std::string name = lowerCase(word);
  if (name == "gpu" || name == "cpu" || name == "cpu:mirrored" || name == "cuda" || name == "hsa") return name;
  if (name == "auto") throw BadSwitch("auto cannot be joined with other devices");
  if (name.starts_with("cuda:") || name.starts_with("hsa:")) {
    const std::string kind = name.substr(0, name.find(':'));
    if (const auto number = numberIn(name.substr(kind.size() + 1))) return fmt::format("{}:{}", kind, *number);
    throw BadSwitch(fmt::format("a device's number follows the colon. Did you mean '{}:0'?", kind));
  }
  if (numberIn(name)) throw BadSwitch("each device needs its kind, as in cuda:0+cuda:1");
  const bool isAmd = name == "amd" || name == "rocm" || name == "hip";
  constexpr std::array<std::string_view, 6> kNames{"auto", "gpu", "cpu", "cpu:mirrored", "cuda", "hsa"};
  throw BadSwitch(fmt::format("the devices are auto, gpu, cpu, cpu:mirrored, cuda[:N] and hsa[:N]. Did you mean '{}'?",
                              isAmd ? "hsa" : nearest(name, kNames)));
}

void setDevices(Options& options, std::string_view value) {
  options.devices.clear();
  if (lowerCase(value) == "auto") return;
  for (const std::string_view word : split(value, "+, \t")) options.devices.push_back(deviceIn(word));
  if (options.devices.empty()) throw BadSwitch("it names no device. Did you mean 'auto'?");
}

void setPolicy(Options& options, std::string_view value) {
  constexpr std::array<std::string_view, 2> kNames{"adaptive", "always"};
  const std::string_view name = nearest(value, kNames);
  if (lowerCase(value) != name) {
    throw BadSwitch(fmt::format("the policies are adaptive and always. Did you mean '{}'?", name));
  }
  options.policy = name == "always" ? Options::Policy::Always : Options::Policy::Adaptive;
}

void setDeviceMemory(Options& options, std::string_view value) {
  constexpr uint64_t kLeastBytes = 64 << 20;
  const std::string size = lowerCase(value);
  options.deviceBytes = UINT64_MAX;
  if (size == "auto") return;
  const size_t digits = std::min(size.find_first_not_of("0123456789"), size.size());
  const std::string_view unit = std::string_view(size).substr(digits);
  const auto number = numberIn(size.substr(0, digits));
  const int shift = unit == "m" || unit == "mb" ? 20 : unit == "g" || unit == "gb" ? 30 : 0;
  if (!number || shift == 0) throw BadSwitch("it must be auto, or a whole number with m or g, such as 512m or 4g");
  options.deviceBytes = uint64_t{*number} << shift;
  if (options.deviceBytes < kLeastBytes) throw BadSwitch("it must be at least 64m");
}

void setVectorBits(Options& options, std::string_view value) {
  constexpr std::array<std::string_view, 5> kNames{"auto", "512", "256", "128", "0"};
  const std::string_view name = nearest(value, kNames);
  if (lowerCase(value) != name) {
    throw BadSwitch(fmt::format("the widths are auto, 512, 256, 128 and 0. Did you mean '{}'?", name));
  }
  options.vectorBits = numberIn(name);
}

void addPatterns(std::vector<std::string>& patterns, std::string_view value) {
  for (const std::string_view word : split(value, "+,; \t")) {
    std::string pattern(word);
    for (const std::string_view separator : {"::", "#", "/"}) replaceAll(pattern, separator, ".");
    if (pattern.find_first_of("(:=") != std::string::npos) {
      throw BadSwitch("a pattern is a class or a method without its parameters, such as com.acme.Model.train*");
    }
    patterns.push_back(pattern);
  }
}

void setReport(Options& options, std::string_view value) {
  options.report = pathIn(value);
  if (value.empty()) return;
  requireReportEnding(value);
  // Found out at exit, this would cost the whole run.
  const std::string folder = options.report.substr(0, options.report.rfind('/') + 1);
  if (!folder.empty() && access(folder.c_str(), F_OK) != 0) {
    throw BadSwitch(fmt::format("the folder {} does not exist", folder));
  }
}

void setCache(Options& options, std::string_view value) {
  const std::string word = lowerCase(value);
  options.cache = word == "off" || word == "false" || word == "no" || word == "none" ? "" : pathIn(value);
}

void disablePasses(Options& options, std::string_view value) {
  for (const std::string_view word : split(value, "+, \t")) {
    const auto* name = std::ranges::find(kOptionalPassNames, lowerCase(word));
    if (name == kOptionalPassNames.end()) {
      throw BadSwitch(fmt::format("the passes are {}. Did you mean '{}'?", fmt::join(kOptionalPassNames, ", "),
                                  nearest(word, kOptionalPassNames)));
    }
    options.disabledPasses.set(name - kOptionalPassNames.begin());
  }
}

void setForcedExit(Options& options, std::string_view value) {
  options.forcedExit = numberIn(value);
  if (!options.forcedExit) throw BadSwitch("it must be a count of bytecodes");
}

void setForcedExitStep(Options& options, std::string_view value) {
  options.forcedExitStep = numberIn(value).value_or(0);
  if (options.forcedExitStep == 0) throw BadSwitch("it must be a count of bytecodes, and not zero");
}

void setForcedHandOver(Options& options, std::string_view value) {
  options.forcedHandOver = numberIn(value).value_or(0);
  if (options.forcedHandOver == 0) throw BadSwitch("it must be a seed, and not zero");
  options.policy = Options::Policy::Always;
}

constexpr std::array kSwitches{
    Switch{"GPUOffload", "", "on", "Off: the agent changes nothing.",
           [](Options& options, std::string_view sign) { options.offload = sign == "+"; }},
    Switch{"GPUOffloadDevice", "DEVICE", "auto",
           "`gpu`, `cpu`, `cuda[:N]`, `hsa[:N]`, or several joined by `+`. `gpu` is every GPU, and `auto` those and "
           "the CPU.",
           setDevices, true},
    Switch{"GPUOffloadPolicy", "POLICY", "adaptive",
           "`adaptive` offloads what pays. `always` offloads every call that compiles, from the first.", setPolicy},
    Switch{"GPUOffloadDeviceMemory", "SIZE", "auto",
           "The most of each GPU's memory to hold data in, such as `512m` or `4g`. `auto` is 7/8 of what is free.",
           setDeviceMemory},
    Switch{"GPUOffloadResidentData", "", "on",
           "Keep data on a GPU between calls, and copy only the pages that have changed. With `-`, no page is "
           "write-protected, and every call copies its data.",
           [](Options& options, std::string_view sign) { options.residentData = sign == "+"; }},
    Switch{"GPUOffloadInclude", "PATTERNS", "", "Offload only the streams whose functions match one of these.",
           [](Options& options, std::string_view value) { addPatterns(options.include, value); }, true},
    Switch{"GPUOffloadExclude", "PATTERNS", "", "Leave the streams whose functions match one of these to the JVM.",
           [](Options& options, std::string_view value) { addPatterns(options.exclude, value); }, true},
    Switch{
        "GPUOffloadExactMath", "", "on",
        "Give the JVM's very bits. With `-`, `Math` has faster functions of its own, whose last bit may differ, and a "
        "floating reduction may group its operands differently.",
        [](Options& options, std::string_view sign) { options.exactMath = sign == "+"; }},
    Switch{
        "GPUOffloadVectorBits", "BITS", "auto",
        "The width of the vectors on `cpu`: 512, 256, 128, or 0 for none. `auto` is the widest that the processor has.",
        setVectorBits},
    Switch{"TraceGPUOffload", "", "off", "One line on stderr for each decision, with source line and reason.",
           [](Options& options, std::string_view sign) { options.trace = sign == "+"; }},
    Switch{"GPUOffloadReport", "FILE", "", "At exit, write a `.json` or `.html` report.", setReport},
    Switch{"GPUOffloadDump", "FOLDER", "", "Write each kernel's IR, LLVM IR, PTX, AMDGPU code and HSAIL there.",
           [](Options& options, std::string_view value) { options.dump = pathIn(value); }},
    Switch{"GPUOffloadCache", "FOLDER", "~/.cache/sunda",
           "Where compiled kernels are kept, and what `adaptive` has learnt about each program; `off` keeps none.",
           setCache},
    Switch{"GPUOffloadDisablePass", "PASSES", "", "", disablePasses, true},
    Switch{"GPUOffloadForcedExit", "COUNT", "", "", setForcedExit},
    Switch{"GPUOffloadForcedExitStep", "COUNT", "", "", setForcedExitStep},
    Switch{"GPUOffloadForcedHandOver", "SEED", "", "", setForcedHandOver},
    Switch{"GPUOffloadCheck", "", "", "", [](Options& options, std::string_view sign) { options.check = sign == "+"; }},
};

std::string spelled(const Switch& entry) {
  if (!entry.isBoolean()) return fmt::format("{}={}", entry.name, entry.placeholder);
  return fmt::format("{}{}", entry.byDefault == "on" ? '-' : '+', entry.name);
}

}  // namespace

std::span<const Switch> switches() { return kSwitches; }

void requireReportEnding(std::string_view path) {
  if (path.ends_with(".json") || path.ends_with(".html")) return;
  constexpr std::array<std::string_view, 2> kEndings{".json", ".html"};
  const size_t dot = path.rfind('.');
  const bool hasEnding = dot != std::string_view::npos && path.find('/', dot) == std::string_view::npos;
  throw BadSwitch(fmt::format("the name must end in .json or .html. Did you mean '{}{}'?",
                              hasEnding ? path.substr(0, dot) : path,
                              hasEnding ? nearest(path.substr(dot), kEndings) : ".json"));
}

Options defaultOptions() {
  Options options;
  if (const std::string cache = environment("XDG_CACHE_HOME"); cache.starts_with('/')) {
    options.cache = cache + "/sunda";
  } else if (const std::string home = environment("HOME"); !home.empty()) {
    options.cache = home + "/.cache/sunda";
  }
  return options;
}

std::string switchesAsHelp() {
  std::string text;
  for (const Switch& entry : kSwitches) {
    if (entry.isHidden()) continue;
    std::string meaning(entry.meaning);
    std::erase(meaning, '`');
    const std::string byDefault = entry.byDefault.empty() ? "" : fmt::format("  (default: {})", entry.byDefault);
    text += fmt::format("  -XX:{}{}\n      {}\n", spelled(entry), byDefault, meaning);
  }
  return text;
}

std::string switchesAsMarkdown() {
  std::string text = "| Switch | Default | Meaning |\n|---|---|---|\n";
  for (const Switch& entry : kSwitches) {
    if (!entry.isHidden()) text += fmt::format("| `{}` | {} | {} |\n", spelled(entry), entry.byDefault, entry.meaning);
  }
  return text;
}

}  // namespace sunda
