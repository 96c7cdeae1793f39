// A slice's records, turned into instructions for sunda.runtime.ResumeScript. They hold no address, so they stay true
// after the GC lock has opened.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "kernel/kernel_info.h"

namespace sunda::resume {

/// An instruction is one int, `operand << kStepBits | step`, and the ints named below. An object is named by a number:
/// 0 is null, n > 0 is Script::references[n - 1], and ~n is the item's nth new object.
enum class Step : uint8_t {
  End,           ///< Of an item.
  New,           ///< Operand: in Script::classes.
  NewArray,      ///< Likewise; the length.
  Select,        ///< Operand: the object that the following steps write to.
  Put,           ///< Operand: the size, 1, 2, 4 or 8; the offset; the low half; for 8, the high half.
  PutReference,  ///< Operand: the value; the offset's low half; its high half.
  Copy,          ///< Operand: the offset; the number of bytes; the bytes.
  Frame,         ///< Operand: in Script::points. An item's frames come last, outermost first.
  Slot,          ///< Operand: a local's slot, or ~n for the nth on the stack; the Type; the value's low half; its high.
  Store,         ///< A Put into the heap. Operand: the size; the offset's low and high half; the value's.
  ThreadLocal,   ///< Operand: a ThreadLocal; the value that it is to have until the item ends.
  Call,          ///< Operand: a sunda.runtime.DeferredCall to make.
};

inline constexpr int kStepBits = 4;

/// The records of some neighbouring items, which one thread turns into one script.
struct RecordGroup {
  struct Entry {
    int64_t item = 0;
    const uint64_t* record = nullptr;
    auto operator<=>(const Entry&) const = default;
  };

  static constexpr size_t kMost = 64;

  std::vector<Entry> entries;
};

struct Script {
  struct Point {
    BytecodePosition position;
    bool calling = false;
  };

  struct Resumed {
    int64_t item = 0;
    int32_t start = 0;  ///< In `steps`; kRestart if the item has had no effect.
  };

  /// An object that an exit did not expect: one in the heap, or else one of this class in the item's arena.
  struct Receiver {
    uint32_t exit = 0;
    int32_t object = 0;
    const Class* type = nullptr;
  };

  static constexpr int32_t kRestart = -1;

  std::vector<int32_t> steps;
  int32_t finishedEnd = 0;       ///< The steps before this one are of items that lack only their stores.
  std::vector<Resumed> resumed;  ///< By item. One that has finished, but for its calls, has no frames.
  /// No more than the records hold, and each argument once.
  std::vector<Reference> references;
  std::vector<const Class*> classes;
  std::vector<Point> points;
  std::vector<Receiver> receivers;  ///< A sample from each exit.
};

class MalformedRecord : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// At most RecordGroup::kMost, none empty, in the order of their items. They point into `records`. Throws
/// MalformedRecord.
[[nodiscard]] std::vector<RecordGroup> divide(std::span<const uint64_t> records);
/// For whole records that need not be with their items' neighbours.
[[nodiscard]] RecordGroup groupOf(std::span<const uint64_t> records);
[[nodiscard]] size_t groupsFor(size_t records, size_t words);

/// Reads nothing but what it is given. Throws MalformedRecord.
[[nodiscard]] Script writeScript(const KernelInfo& info, std::span<const uint64_t> arguments, RecordGroup group);

}  // namespace sunda::resume
