#include "runtime/transfer/device_memory.h"

#include <fmt/core.h>

#include <bit>

namespace sunda {
namespace {

constexpr uint64_t kAlignment = 256;
constexpr uint64_t kMostSlidingBytes = 256 << 20;
/// So many frugal mirrors share one allowance.
constexpr uint64_t kFrugalShares = 16;

}  // namespace

OutOfDeviceMemory::OutOfDeviceMemory(const Driver& driver, uint64_t bytes)
    : DeviceError(fmt::format("{} has no room for {} MB", driver.name(), divideUp(bytes, 1 << 20))) {}

void DeviceMemory::Refund::operator()(Memory* memory) const {
  delete memory;
  owner->used_ -= bytes;
}

DeviceMemory::Block DeviceMemory::allocate(uint64_t bytes) {
  return obtain(bytes, [&] { return driver.allocate(bytes); });
}

DeviceMemory::Block DeviceMemory::map(Range addresses) {
  return obtain(addresses.size(), [&] { return driver.map(addresses); });
}

bool DeviceMemory::reserve(uint64_t bytes) {
  for (uint64_t used = used_; bytes <= traits.memoryBytes - used;) {
    if (used_.compare_exchange_weak(used, used + bytes)) return true;
  }
  return false;
}

DeviceMemory::Block DeviceMemory::obtain(uint64_t bytes, const std::function<std::unique_ptr<Memory>()>& ask) {
  do {
    if (!reserve(bytes)) continue;
    try {
      if (std::unique_ptr<Memory> memory = ask()) return {memory.release(), {this, bytes}};
    } catch (...) {
      used_ -= bytes;
      throw;
    }
    used_ -= bytes;
  } while (bytes <= traits.memoryBytes && freeSome_());
  throw OutOfDeviceMemory(driver, bytes);
}

uint64_t DeviceBuffer::hold(uint64_t bytes) {
  if (!block_ || size() < bytes) {
    block_.reset();
    // Some room to spare, so that a size which creeps up does not allocate every time.
    block_ = memory_.allocate(roundUp(bytes + 1, std::max<uint64_t>(4096, std::bit_floor(bytes) / 8)));
  }
  idle_.endIfNeeded(bytes, size());
  return block_->address;
}

uint64_t MirrorSpace::bytesFor(const DriverTraits& traits, const std::vector<Range>& extent) {
  if (extent.empty()) return 0;
  if (traits.mapGranule == 0) return extent.back().end - extent.front().start;
  return totalSize(roundOut(extent, traits.mapGranule));
}

uint64_t MirrorSpace::back(const std::vector<Range>& extent, bool exclusive, bool frugal) {
  const uint64_t granule = memory_.traits.mapGranule;
  const Range span = extent.empty() ? Range{} : roundOut({extent.front().start, extent.back().end}, kAlignment);
  if (granule == 0) return span_.hold(span.size()) - span.start;
  // Regions off the heap lie beyond the footprint.
  const Range all = roundOut({references_.start, references_.end + memory_.traits.memoryBytes}, granule);
  if (span.end > all.end) throw OutOfDeviceMemory(memory_.driver, span.size());
  if (!reservation_) {
    reservation_ = memory_.driver.reserve(all.size());
    base_ = reservation_->address - all.start;
  }
  std::vector<Range> granules = roundOut(extent, granule);
  const uint64_t allowed = allowance() / (frugal ? kFrugalShares : 1);
  const uint64_t mostSpan = std::min(allowed / 4, kMostSlidingBytes);
  // The first granules serve wherever the footprint lies, so a fresh array in each call costs no mapping.
  const bool rebases = span.size() <= mostSpan && !exclusive && !memory_.traits.scrubs;
  if (rebases) granules = {roundOut({all.start, all.start + span.size()}, granule)};
  largestFootprint_ = std::max(largestFootprint_, totalSize(granules));
  largestDisuse_.endIfNeeded(totalSize(granules), largestFootprint_);
  if (totalSize(mapped_) > std::max(2 * largestFootprint_, allowed)) {
    mappings_.clear();
    mapped_.clear();
  }
  mapMissing(granules);
  return rebases ? reservation_->address - span.start : base_;
}

void MirrorSpace::mapMissing(const std::vector<Range>& granules) {
  const size_t before = mappings_.size();
  auto mapped = mapped_.begin();
  for (Range rest : granules) {
    while (!rest.empty()) {
      while (mapped != mapped_.end() && mapped->end <= rest.start) ++mapped;
      if (mapped != mapped_.end() && mapped->start <= rest.start) {
        rest.start = mapped->end;
        continue;
      }
      const uint64_t end = mapped == mapped_.end() ? rest.end : std::min(rest.end, mapped->start);
      mappings_.push_back(memory_.map({base_ + rest.start, base_ + end}));
      rest.start = end;
    }
  }
  if (mappings_.size() != before) unite(mapped_, granules);
}

void MirrorSpace::release() {
  if (!memory_.traits.scrubs) return;
  span_.release();
  mappings_.clear();
  mapped_.clear();
}

uint64_t MirrorSpace::age() {
  const uint64_t mapped = totalSize(mapped_);
  return span_.age() + (largestDisuse_.age() ? mapped - std::min(mapped, allowance()) : 0);
}

}  // namespace sunda
