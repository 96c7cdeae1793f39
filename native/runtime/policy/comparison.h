#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sunda {

/// What the adaptive policy has measured for one size of a pipeline's calls. Times are in nanoseconds.
struct Comparison {
  struct Entry {
    std::string name;
    double time = 0;
    bool isWhole = false;  ///< Otherwise the time is scaled up from a part of a call.
    double fixed = 0;
    double perItem = 0;
    double perByte = 0;
    double bytes = 0;
  };

  int64_t items = 0;  ///< Of the last such call, which the entries are for.
  int64_t calls = 0;
  /// What all those calls would have taken on the JVM, less what they took. Trials count against it.
  double saved = 0;
  std::vector<Entry> entries;  ///< The JVM's comes first.
  size_t chosen = 0;

  [[nodiscard]] double speedUp() const { return entries.front().time / entries.at(chosen).time; }
};

}  // namespace sunda
