// The addresses and the memory of a device's resident mirror. Ranges here are of References.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "runtime/transfer/device_memory.h"

namespace sunda {

/// Its owner does the locking. Only `obtain` is slow, and it may run beside all else.
class ResidentSpace {
 public:
  struct Mapping {
    Range references;
    DeviceMemory::Block block;
    uint64_t lastUse = 0;
    IdleCounter idle;
  };

  ResidentSpace(DeviceMemory& memory, Range heap);

  /// The mirror's LaunchHeader::base. If the driver cannot map, there is one mapping, and a new one has another base.
  [[nodiscard]] uint64_t base() const { return base_; }
  [[nodiscard]] bool canMap() const { return memory_.traits.mapGranule != 0; }
  [[nodiscard]] bool empty() const { return mappings_.empty(); }

  /// Counts these ascending ranges as used, and returns the mappings that they still need.
  [[nodiscard]] std::vector<Range> use(const std::vector<Range>& ranges);
  /// For one of those. One thread may call it at a time. Throws OutOfDeviceMemory.
  [[nodiscard]] Mapping obtain(Range references);
  void add(Mapping mapping);
  /// Takes out the one that was used longest ago, of those that may go.
  [[nodiscard]] std::optional<Mapping> takeOldest(const std::function<bool(Range)>& mayGo);
  /// Counts a round, and takes out those that have long been idle.
  [[nodiscard]] std::vector<Mapping> takeIdle(const std::function<bool(Range)>& mayGo);

  /// The Reference of the first of these addresses off the heap, which stays the same from call to call. Nothing if
  /// there are no more to give.
  [[nodiscard]] std::optional<uint64_t> placeOffHeap(Range host);
  /// Returns the References that are free again.
  [[nodiscard]] Range forgetOffHeap();

 private:
  struct OffHeapPlace {
    Range host;
    uint64_t start = 0;
  };

  [[nodiscard]] std::vector<Range> useSpan(Range hull);

  DeviceMemory& memory_;
  const Range heap_;
  const uint64_t granule_;
  const Range offHeap_;
  std::unique_ptr<Memory> reservation_;
  uint64_t base_ = 0;
  std::map<uint64_t, Mapping> mappings_;  ///< By their ends.
  uint64_t uses_ = 0;
  std::vector<OffHeapPlace> places_;
};

}  // namespace sunda
