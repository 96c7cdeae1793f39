#include "runtime/executor/device_context.h"

namespace sunda {

uint64_t Workspace::age() {
  uint64_t spare = conveyor.age();
  for (DeviceBuffer* buffer : {&twin, &columns, &packed, &records, &arenas, &partials, &table, &tags, &addends})
    spare += buffer->age();
  return spare;
}

void OpenDevice::freeIdle() {
  for (auto& pool : workspaces) pool.freeIdle();
  for (auto& pool : mirrors) pool.freeIdle();
}

void OpenDevice::tidy() {
  for (auto& pool : workspaces) pool.tidy();
  for (auto& pool : mirrors) pool.tidy();
  pins.tidy();
  trails.tidy();
  distinctness.tidy();
  driver->tidy();
}

}  // namespace sunda
