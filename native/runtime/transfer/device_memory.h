// The device's memory, within the bound that its driver states.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "runtime/device/driver.h"
#include "runtime/support/idle_reaper.h"

namespace sunda {

/// A smaller slice might still fit.
class OutOfDeviceMemory : public DeviceError {
 public:
  OutOfDeviceMemory(const Driver& driver, uint64_t bytes);
};

class DeviceMemory {
 public:
  struct Refund {
    DeviceMemory* owner;
    uint64_t bytes;
    void operator()(Memory* memory) const;
  };
  using Block = std::unique_ptr<Memory, Refund>;

  /// `freeSome` is asked to give back some of what is only being kept for later, and tells whether there was any.
  DeviceMemory(Driver& driver, const DriverTraits& traits, std::function<bool()> freeSome)
      : driver(driver), traits(traits), freeSome_(std::move(freeSome)) {}

  /// Both throw OutOfDeviceMemory.
  [[nodiscard]] Block allocate(uint64_t bytes);
  [[nodiscard]] Block map(Range addresses);

  Driver& driver;
  const DriverTraits& traits;

 private:
  /// Before the driver is asked, since other callers go on meanwhile.
  [[nodiscard]] bool reserve(uint64_t bytes);
  [[nodiscard]] Block obtain(uint64_t bytes, const std::function<std::unique_ptr<Memory>()>& ask);

  std::function<bool()> freeSome_;
  std::atomic<uint64_t> used_ = 0;
};

/// An allocation that is kept from one slice to the next, and grows as needed.
class DeviceBuffer {
 public:
  explicit DeviceBuffer(DeviceMemory& memory) : memory_(memory) {}

  /// The address of at least so many bytes. What it held may be lost.
  [[nodiscard]] uint64_t hold(uint64_t bytes);
  void release() { block_.reset(); }
  /// See ObjectPool.
  [[nodiscard]] uint64_t age() { return idle_.age() ? size() : 0; }

 private:
  [[nodiscard]] uint64_t size() const { return block_ ? block_.get_deleter().bytes : 0; }

  DeviceMemory& memory_;
  DeviceMemory::Block block_;
  IdleCounter idle_;
};

/// Device addresses that lie as far apart as the heap's do, with memory behind those of one slice's footprint.
class MirrorSpace {
 public:
  MirrorSpace(DeviceMemory& memory, Range references) : memory_(memory), references_(references), span_(memory) {}

  /// The memory that `back` needs for these ascending ranges of References.
  [[nodiscard]] static uint64_t bytesFor(const DriverTraits& traits, const std::vector<Range>& extent);

  /// Returns the mirror's LaunchHeader::base. With `exclusive`, and if the driver can reserve addresses, no other
  /// memory lies where any object of the heap would. A `frugal` one spends less memory on saving later mappings.
  [[nodiscard]] uint64_t back(const std::vector<Range>& extent, bool exclusive, bool frugal);
  /// The slice is over. Mapping is slow, so the memory stays where it is unless the driver scrubs.
  void release();
  /// See ObjectPool.
  [[nodiscard]] uint64_t age();

 private:
  /// What may stay mapped whatever the footprints' size. Fresh arrays wander through the heap, and come round again.
  [[nodiscard]] uint64_t allowance() const { return memory_.traits.memoryBytes / 64; }
  void mapMissing(const std::vector<Range>& granules);

  DeviceMemory& memory_;
  const Range references_;
  DeviceBuffer span_;  ///< Only if the driver cannot map.
  std::unique_ptr<Memory> reservation_;
  uint64_t base_ = 0;
  std::vector<Range> mapped_;
  std::vector<DeviceMemory::Block> mappings_;
  uint64_t largestFootprint_ = 0;
  IdleCounter largestDisuse_;
};

}  // namespace sunda
