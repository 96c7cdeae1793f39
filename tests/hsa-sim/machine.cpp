#include "machine.h"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <utility>

namespace sim {
namespace {

constexpr int kViolationStatus = 70;

std::string_view setting(const char* name, std::string_view otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

template <class T>
T choose(std::string_view variable, std::string_view name,
         std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::string known;
  for (const auto& [spelling, choice] : choices) {
    if (spelling == name) return choice;
    known += fmt::format(" {}", spelling);
  }
  violation(fmt::format("{} is '{}'; it can be one of:{}", variable, name, known));
}

uint64_t number(std::string_view variable, std::string_view text) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) violation(fmt::format("{}: '{}' is not a number", variable, text));
  return value;
}

Machine fromEnvironment() {
  using enum Machine::Fault;
  constexpr Machine::Gpu kApu{.discrete = false};
  constexpr Machine::Gpu kCard{.discrete = true};
  auto result = choose<Machine>("HSA_SIM_MACHINE", setting("HSA_SIM_MACHINE", "apu"),
                                {{"apu", {.gpus = {kApu}, .xnack = true, .svm = true}},
                                 {"svm", {.gpus = {kApu}, .svm = true}},
                                 {"shifted", {.gpus = {kApu}}},
                                 {"discrete", {.gpus = {kCard}}},
                                 {"two", {.gpus = {kApu, kCard}, .svm = true}}});

  result.trace = setting("HSA_SIM_TRACE", "0") != "0";

  const std::string_view fault = setting("HSA_SIM_FAULT", "none");
  const size_t colon = fault.find(':');
  result.fault = choose<Machine::Fault>("HSA_SIM_FAULT", fault.substr(0, colon),
                                        {{"none", None},
                                         {"queue-error", QueueError},
                                         {"memory-fault", MemoryFault},
                                         {"hang", Hang},
                                         {"no-memory", NoMemory},
                                         {"no-sharing", NoSharing}});
  if (colon != std::string_view::npos) result.faultAt = number("HSA_SIM_FAULT", fault.substr(colon + 1));
  return result;
}

}  // namespace

const Machine& machine() {
  // Never destroyed, like all of the simulator's state: the runtime's threads outlive static destructors.
  static const Machine& instance = *new Machine(fromEnvironment());
  return instance;
}

void violation(std::string_view what) {
  fmt::print(stderr, "hsa-sim: {}\n", what);
  _exit(kViolationStatus);
}

}  // namespace sim
