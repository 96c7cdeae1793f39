// What the dispatcher sees of a device.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"
#include "kernel/profile.h"
#include "runtime/device/gaps.h"
#include "runtime/device/record_words.h"
#include "runtime/gc/gc_lock.h"
#include "runtime/support/range.h"

namespace sunda {

/// The device failed, and the heap is as if the slice had never begun, unless `heapInDoubt`.
class DeviceError : public std::runtime_error {
 public:
  explicit DeviceError(const std::string& what, bool heapInDoubt = false)
      : std::runtime_error(what), heapInDoubt(heapInDoubt) {}

  bool heapInDoubt;
};

/// The addresses that the JVM has reserved for its heap.
struct HeapRange {
  uint64_t start = 0;
  uint64_t bytes = 0;
  uint64_t base = 0;  ///< ObjectLayout::heapBase.
  /// Aligned blocks of this size are committed whole or not at all.
  uint64_t commitGranule = 4096;
  /// The heap never gives memory back, so a page stays the same page across collections.
  bool fixed = false;
  /// A collection may discard pages and leave their mapping as it is.
  bool discardsPages = false;
  /// The most of each device's memory that may be used for it.
  uint64_t deviceBytes = UINT64_MAX;
  /// Whether its pages are to be tracked, where the system allows, so that copies of them can stay on a device.
  bool isTracked = true;

  [[nodiscard]] Range addresses() const { return {start, start + bytes}; }
  [[nodiscard]] Range references() const { return shifted(addresses(), -base); }
};

/// The fold of some neighbouring items' values.
struct Partial {
  /// Orders it: it comes after the values of resumed or skipped items below `before`, and before all others.
  int64_t before = 0;
  std::vector<uint64_t> words;
  int64_t first = 0;  ///< Of its items, if the slice has no records.
};

struct SliceCosts {
  std::chrono::nanoseconds walk{};
  std::chrono::nanoseconds copy{};
  std::chrono::nanoseconds kernel{};
  std::chrono::nanoseconds commit{};
  uint64_t bytesCopied = 0;
  /// What those of them take on the device's bus that a repeated call would have to move again.
  std::chrono::nanoseconds busTime{};
};

/// See SliceRequest::trustedItems.
inline constexpr int64_t kSliceGrowth = 8;

/// The caller gives only bounds. How many items a slice takes within them is the device's SlicePlanner's choice.
struct SliceRequest {
  std::span<const uint64_t> arguments;  ///< One for each of KernelInfo::arguments.
  int64_t first = 0;
  int64_t end = 0;
  /// Where later items may turn out needless, or all exit: how many have gone well so far. The slice takes at most
  /// kSliceGrowth times as many.
  std::optional<int64_t> trustedItems;
  /// The most that the objects which the slice hands over may take in the heap.
  uint64_t mostObjectBytes = UINT64_MAX;
  /// The items after `first` at which one of the JDK's leaves begins, ascending; some may lie beyond `end`. On the JVM
  /// one thread runs each leaf, in order.
  std::span<const int64_t> leafStarts;
  bool foldsByLeaf = false;  ///< A Partial has items of two leaves only if it is one batch's.
  Gaps gaps;
  uint64_t arenaBytes = 0;
  /// No new item starts once the records take this many words.
  uint64_t recordLimit = 0;
  uint32_t parallelism = 1;  ///< The host threads that the caller's pool would have used.
  /// Slices of this call that were dropped in a row. After a few, items must leave at polls so that the call goes on.
  uint32_t drops = 0;
  bool repeats = false;  ///< The site has been called before, here or elsewhere.
  /// A kernel that runs for longer is told to leave, and its slice is dropped if it can be.
  std::chrono::nanoseconds kernelLimit = std::chrono::nanoseconds::max();
  /// Asked before the commit of a slice that can still be dropped, with its records. False drops it.
  std::function<bool(std::span<const uint64_t> records)> mayCommit;
};

struct SliceResult {
  /// The items [first, end) are finished, or have records. Equal to `first` if the slice was dropped.
  int64_t end = 0;
  RecordWords records;            ///< As launch.h describes them; kPartial ones are also among `partials`.
  std::vector<Partial> partials;  ///< In encounter order.
  /// If there are any, no item was run: the exits of the kernel's assumptions that were found false.
  std::vector<uint32_t> disproved;
  SliceCosts costs;
  bool endsAtExit = false;   ///< The exit of its last item has cost it a launch, and the items after that.
  bool ranInGroups = false;  ///< See LaunchHeader::groups.
};

/// A kernel loaded on a device. Any number of threads may run slices of it at once.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// For the trace, if the device had a choice: "16 items as lanes".
  [[nodiscard]] virtual std::string form() const { return {}; }
  /// The most references that the records of a slice can hold, if it cannot be dropped; zero if it can.
  [[nodiscard]] virtual uint64_t referencesAtRisk(const SliceRequest& request) const = 0;
  /// Runs and commits a slice. Throws DeviceError; or Declined, once its items have been seen to conflict.
  [[nodiscard]] virtual SliceResult run(const SliceRequest& request, const GcLock::Held& held) = 0;
};

class Device {
 public:
  using Dump = std::function<void(std::string_view extension, std::string_view text)>;

  virtual ~Device() = default;

  /// As switches and reports spell it: "cpu", "cpu:mirrored", "cuda:0".
  [[nodiscard]] virtual std::string name() const = 0;
  /// For people: "NVIDIA H100 80GB HBM3".
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual Capabilities capabilities() const = 0;
  /// False once a fault has retired it.
  [[nodiscard]] virtual bool usable() const = 0;
  /// The memory that was free for slices when it was opened. Zero before that, and if it works on the heap itself.
  [[nodiscard]] virtual uint64_t memoryBytes() const { return 0; }
  /// In bytes a nanosecond, as measured when it was opened. Zero before that, and if it has no bus to measure.
  [[nodiscard]] virtual double busSpeed() const { return 0; }
  /// What SliceResult::disproved would be for all of the request's items, without any code or an open device.
  [[nodiscard]] virtual std::vector<uint32_t> disprove(const KernelInfo& /*info*/, const SliceRequest& /*request*/,
                                                       const GcLock::Held& /*held*/) const {
    return {};
  }
  /// Generates code and loads it, opening the device on first use. Throws Declined or DeviceError.
  [[nodiscard]] virtual std::unique_ptr<Kernel> load(std::shared_ptr<const ir::Program> program, const Dump& dump) = 0;
};

/// How each device folder lists its devices, without opening them. Throws DeviceError to say why there is none.
using DeviceFinder = std::vector<std::unique_ptr<Device>> (*)(const HeapRange& heap);

}  // namespace sunda
