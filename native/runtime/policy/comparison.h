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
  double saved = 0;            ///< What the items that left the JVM would have taken there, less what they took.
  std::vector<Entry> entries;  ///< The JVM's comes first.
  size_t chosen = 0;
  bool isJvmWarm = false;  ///< It has run this size after its JIT had had time. Otherwise no gain is known.

  [[nodiscard]] double speedUp() const { return entries.front().time / entries.at(chosen).time; }
};

}  // namespace sunda
