#pragma once

#include <functional>

#include "runtime/transfer/field_columns.h"
#include "runtime/transfer/pinned_pages.h"

namespace sunda {

/// A footprint at the same offsets in the device's memory, and a twin of the cards whose elements the kernel may write.
struct Mirror {
  const Walk& walk;
  const FieldColumns& columns;
  PinnedPages pinned;
  uint64_t base = 0;
  uint64_t twin = 0;                                 ///< Holds Walk::written, one run after another.
  const std::vector<Range>* cards = &walk.read();    ///< Those that it lacks.
  const std::vector<Range>* stale = &walk.extent();  ///< Where it may hold other references than the walk found.
  std::vector<Range> borrowed;  ///< Those of `cards` that come from another mirror, and not from the host.

  /// Whether the twin is filled from the host along with the cards, and not from those afterwards.
  [[nodiscard]] bool sendsTwin() const;
  /// About how much of the copy in will pass through the staging buffer.
  [[nodiscard]] uint64_t bytesToStage() const;
  /// Asks for the cards and the columns' lists, and returns their bytes. Nothing if it gave up.
  [[nodiscard]] std::optional<uint64_t> copyCards(TransferQueue& transfers, const std::function<bool()>& giveUp) const;
  void copyBorrowed(TransferQueue& transfers, uint64_t sourceBase) const;
  /// After the cards, in which another thread may have changed references since the walk: puts back those that the
  /// walk followed, so that the kernel stays within the footprint. Returns their bytes.
  [[nodiscard]] uint64_t restoreReferences(TransferQueue& transfers) const;
  /// After those. Keeps what the kernel may change, to compare it with later.
  void fillTwin(TransferQueue& transfers) const;
};

}  // namespace sunda
