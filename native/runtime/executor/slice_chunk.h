// What the two files of Slice share.
#pragma once

#include <utility>

#include "runtime/executor/slice.h"
#include "runtime/support/bus_speed.h"

namespace sunda {

struct Slice::Chunk {
  size_t index = 0;
  int64_t first = 0;
  int64_t end = 0;
  SliceResult result;
  SliceOutcome outcome;
  // Its mirror is one of these.
  std::shared_ptr<MirrorSpace> space;
  std::unique_ptr<ResidentMirror::Claim> claim;
  uint64_t bytesThatMayStay = 0;  ///< Of those that it copies in.
  Clock::time_point start = Clock::now();
  Clock::time_point lapStart = start;

  Clock::duration lap() {
    const auto before = std::exchange(lapStart, Clock::now());
    return lapStart - before;
  }
};

inline std::chrono::nanoseconds busTimeFor(uint64_t bytes, double busSpeed) {
  const double speed = busSpeed > 0 ? busSpeed : kUnmeasuredBusSpeed;
  return std::chrono::nanoseconds(static_cast<int64_t>(static_cast<double>(bytes) / speed));
}

/// For a failure after the heap may have been written to.
template <class Work>
void writingToHeap(Work work) {
  try {
    work();
  } catch (const std::exception& error) {
    throw DeviceError(error.what(), true);
  }
}

}  // namespace sunda
