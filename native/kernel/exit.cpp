#include "kernel/exit.h"

#include <array>

namespace sunda {

std::string_view nameOf(Reason reason) {
  static constexpr std::array kNames{"null",         "bounds",          "zero",         "overflow", "negative-size",
                                     "cast",         "array-store",     "throw",        "unlinked", "uninitialised",
                                     "thread-local", "receiver",        "synchronized", "native",   "invokedynamic",
                                     "volatile",     "reference-store", "arena",        "stack",    "poll",
                                     "loop-test",    "unsupported",     "forced",       "overlap",  "alias",
                                     "views",        "unwind"};
  static_assert(kNames.size() == static_cast<size_t>(Reason::Unwind) + 1);
  return kNames.at(static_cast<size_t>(reason));
}

bool isLearnable(Reason reason) {
  return reason == Reason::Uninitialised || reason == Reason::Receiver || reason == Reason::LoopTest ||
         isAssumption(reason);
}

bool isAssumption(Reason reason) {
  return reason == Reason::Overlap || reason == Reason::Alias || reason == Reason::Views;
}

std::string describe(const Exit& exit) {
  return exit.line + " (" + std::string(nameOf(exit.reason)) + "): " + exit.detail;
}

}  // namespace sunda
