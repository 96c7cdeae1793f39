// Memory off the heap has no References. In a mirror it borrows some beyond the footprint, so that it is copied,
// compared and committed like any array.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/support/range.h"

namespace sunda {

class RegionPlaces {
 public:
  /// `touched` has the host addresses that each region's items may touch, from the lowest to the highest. Regions that
  /// overlap are in one block, and stay so.
  explicit RegionPlaces(std::vector<Range> touched);
  RegionPlaces() = default;

  /// Ascending, and of whole cards.
  [[nodiscard]] const std::vector<Range>& blocksOnHost() const { return blocksOnHost_; }
  /// Gives each block its first Reference. Those of two blocks may touch only if they do on the host.
  void place(std::span<const uint64_t> starts);
  /// One after another, from this Reference on.
  void placeTightly(uint64_t first);

  /// Added to a host address in the region, gives its Reference.
  [[nodiscard]] uint64_t shiftOf(size_t region) const { return shifts_.at(region); }
  [[nodiscard]] bool holds(uint64_t reference) const { return !blocks_.empty() && reference >= blocks_.front().start; }
  [[nodiscard]] std::byte* hostAddress(uint64_t reference) const;

 private:
  struct Block {
    uint64_t start = 0;  ///< A Reference.
    Range host;
  };

  std::vector<Range> touched_;
  std::vector<Range> blocksOnHost_;
  std::vector<Block> blocks_;  ///< By their References.
  std::vector<uint64_t> shifts_;
};

}  // namespace sunda
