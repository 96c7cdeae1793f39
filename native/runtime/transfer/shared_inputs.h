// Data that all items read crosses the bus once for a slice. Its later chunks copy that within the device, from the
// first chunk's mirror.
//
// They then see it as it was when the first chunk copied it, as the items of a slice in one piece do. That is sound
// for cards in which no kernel writes, and for objects that the first walk had found: one made since then might not
// have been there yet.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "runtime/heapwalk/walk.h"
#include "runtime/transfer/device_memory.h"

namespace sunda {

class SharedInputs {
 public:
  /// Whether a walk has enough of them to be worth the trouble.
  [[nodiscard]] static bool areIn(const Walk& walk);

  /// From the first chunk's walk and mirror.
  SharedInputs(const Walk& walk, std::shared_ptr<const MirrorSpace> space, uint64_t base);

  /// The cards of a later walk that it may take from here; none if it found other objects.
  [[nodiscard]] std::vector<Range> cardsFor(const Walk& walk) const;

  const uint64_t base;
  std::atomic<bool> arrived = false;

 private:
  /// Each visit's node, rows and objects.
  [[nodiscard]] static std::vector<std::byte> objectsOf(const Walk& walk);

  const std::shared_ptr<const MirrorSpace> space_;
  const std::vector<Range> cards_;
  const std::vector<std::byte> objects_;
};

}  // namespace sunda
