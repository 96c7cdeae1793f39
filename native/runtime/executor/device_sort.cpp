#include "runtime/executor/device_sort.h"

#include <utility>

namespace sunda {

DeviceSort::DeviceSort(const KernelInfo& info, std::span<const uint64_t> arguments, uint64_t base, int64_t first,
                       int64_t end, DeviceBuffer& scratch)
    : type_(info.sorted->type),
      count_(end - first),
      bytes_(count_ * info.layout.sizeOf(type_)),
      elements_(base + arguments[info.sorted->array] + info.layout.firstElement(type_) +
                first * info.layout.sizeOf(type_)),
      scratch_(scratch.hold(bytes_)) {}

bool DeviceSort::run(TransferQueue& transfers, const std::function<bool()>& giveUp) const {
  const Move::Kind kind = type_ == Type::Int    ? Move::Kind::SortInts
                          : type_ == Type::Long ? Move::Kind::SortLongs
                                                : Move::Kind::SortDoubles;
  uint64_t source = elements_;
  uint64_t target = scratch_;
  for (uint64_t run = 1; run < count_; run *= 2) {
    if (giveUp()) return false;
    transfers.mergeRuns(kind, source, target, count_, run);
    transfers.wait();
    transfers.recycle();
    std::swap(source, target);
  }
  if (source != elements_) transfers.copyOnDevice(source, elements_, bytes_);
  transfers.wait();
  return true;
}

}  // namespace sunda
