#include "hsa/api.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <atomic>

#include "runtime/device/device.h"

namespace sunda::hsa {
namespace {

constexpr const char* kLibrary = "libhsa-runtime64.so.1";
constexpr uint64_t kNoFault = UINT64_MAX;

std::atomic<uint64_t> faultAddress = kNoFault;

/// Unless a handler accepts a fault, the runtime aborts the process.
hsa_status_t onSystemEvent(const hsa_amd_event_t* event, void*) {
  if (event->event_type != HSA_AMD_GPU_MEMORY_FAULT_EVENT) return HSA_STATUS_ERROR;
  faultAddress = event->memory_fault.virtual_address;
  return HSA_STATUS_SUCCESS;
}

void* find(void* library, const char* name) {
  void* function = dlsym(library, name);
  if (function == nullptr) throw DeviceError(fmt::format("the HSA runtime is too old: it has no {}", name));
  return function;
}

Api start() {
  void* library = dlopen(kLibrary, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw DeviceError(fmt::format("no HSA runtime: {}", dlerror()));
  Api functions;
#define SUNDA_BIND(name) functions.name = reinterpret_cast<decltype(functions.name)>(find(library, #name));
  SUNDA_HSA_FUNCTIONS(SUNDA_BIND)
#undef SUNDA_BIND

  // hsa_status_string is of no use until the runtime has started.
  if (const hsa_status_t status = functions.hsa_init(); status != HSA_STATUS_SUCCESS) {
    throw DeviceError(fmt::format(
        "the HSA runtime did not start (hsa_init gave {:#x}): it needs an AMD GPU, and the right to open /dev/kfd",
        static_cast<int>(status)));
  }
  if (functions.hsa_amd_register_system_event_handler(onSystemEvent, nullptr) != HSA_STATUS_SUCCESS) {
    throw DeviceError("hsa_amd_register_system_event_handler failed");
  }
  return functions;
}

}  // namespace

const Api& api() {
  static const Api functions = start();
  return functions;
}

std::string describe(hsa_status_t status) {
  const char* text = nullptr;
  if (api().hsa_status_string(status, &text) == HSA_STATUS_SUCCESS) return text;
  return fmt::format("status {:#x}", static_cast<int>(status));
}

void check(hsa_status_t status, const char* function) {
  if (status != HSA_STATUS_SUCCESS) throw DeviceError(fmt::format("{} failed: {}", function, describe(status)));
}

std::optional<std::string> memoryFault() {
  const uint64_t address = faultAddress;
  if (address == kNoFault) return std::nullopt;
  return fmt::format("the GPU had a memory fault at {:#x}", address);
}

}  // namespace sunda::hsa
