#include "runtime/executor/device_context.h"

namespace sunda {

uint64_t Workspace::age() {
  uint64_t spare = transfers.age();
  for (DeviceBuffer* buffer : {&twin, &columns, &packed, &records, &arenas, &partials, &table, &tags, &addends})
    spare += buffer->age();
  return spare;
}

void DeviceContext::freeIdle() {
  for (auto& pool : workspaces) pool.freeIdle();
  for (auto& pool : mirrors) pool.freeIdle();
}

void DeviceContext::tidy() {
  for (auto& pool : workspaces) pool.tidy();
  for (auto& pool : mirrors) pool.tidy();
  pins.tidy();
  walkCache.tidy();
  distinctness.tidy();
  driver->tidy();
}

}  // namespace sunda
