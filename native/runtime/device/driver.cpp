#include "runtime/device/driver.h"

namespace sunda {

void Queue::copyRowsToHost(uint64_t target, uint64_t source, uint64_t bytes, uint64_t rows, uint64_t pitch) {
  for (uint64_t row = 0; row < rows; row++) copy(Direction::ToHost, target + row * pitch, source + row * pitch, bytes);
}

std::unique_ptr<Memory> Driver::reserve(uint64_t /*bytes*/) { throw DeviceError(name() + " cannot reserve addresses"); }

std::unique_ptr<Memory> Driver::map(Range /*addresses*/) { throw DeviceError(name() + " cannot map memory"); }

std::unique_ptr<Memory> Driver::pin(Range /*pages*/) { return nullptr; }

uint64_t Driver::share(const GcLock::Held& /*pass*/, const FootprintPages& /*footprint*/) { return 0; }

}  // namespace sunda
