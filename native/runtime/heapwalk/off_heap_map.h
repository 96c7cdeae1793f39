// Memory off the heap has no References. In a mirror it borrows those just beyond the footprint, so that it is copied,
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
  /// overlap stay so. References from `first` on are free.
  RegionPlaces(std::span<const Range> touched, uint64_t first);
  RegionPlaces() = default;

  /// Added to a host address in the region, gives its Reference.
  [[nodiscard]] uint64_t shiftOf(size_t region) const { return shifts_.at(region); }
  [[nodiscard]] bool holds(uint64_t reference) const { return !blocks_.empty() && reference >= blocks_.front().start; }
  [[nodiscard]] std::byte* hostAddress(uint64_t reference) const;

 private:
  struct Block {
    uint64_t start = 0;  ///< A Reference.
    Range host;
  };

  std::vector<Block> blocks_;
  std::vector<uint64_t> shifts_;
};

}  // namespace sunda
