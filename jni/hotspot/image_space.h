// The memory that holds the image of the heap: see heap_image.h.
#pragma once

#include <cstdint>
#include <mutex>

#include "runtime/support/idle_reaper.h"
#include "runtime/support/range.h"

namespace sunda::jni {

/// There is one, which slices use in turn. Its pages stay from one slice to the next, so that a device which holds
/// copies of them is sent only those that differ.
class ImageSpace {
 public:
  /// Compressed references into it are shifted by this.
  static constexpr uint32_t kReferenceShift = 3;

  /// The sole use of the space.
  class Turn {
   public:
    Turn();

    /// The address of so many bytes, with any contents. Throws Declined.
    [[nodiscard]] uint64_t allocate(uint64_t bytes);

   private:
    ImageSpace& space_;
    std::unique_lock<std::mutex> lock_;
    uint64_t next_;
  };

  /// Throws JvmError if the addresses cannot be reserved.
  [[nodiscard]] static ImageSpace& instance();

  [[nodiscard]] Range addresses() const { return addresses_; }
  /// For compressed references. Nothing lies at it, so that zero is null.
  [[nodiscard]] uint64_t base() const;
  /// Room for a second copy of the bytes at this place in the space.
  [[nodiscard]] std::byte* twinOf(std::byte* place) const { return place + addresses_.size(); }

 private:
  ImageSpace();
  void freeIfIdle();

  const Range addresses_;
  std::mutex mutex_;
  uint64_t usedBytes_ = 0;
  IdleCounter idle_;
  IdleReaper reaper_;
};

}  // namespace sunda::jni
