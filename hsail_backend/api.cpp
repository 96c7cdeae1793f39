#include "hsa/api.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstring>
#include <mutex>

#include "runtime/device/device.h"

namespace sunda::hsa {
namespace {

constexpr const char* kLibrary = "libhsa-runtime64.so.1";
// From ROCm 6.0 on; older headers lack the names.
constexpr int kHardwareExceptionEvent = 1;
constexpr int kMemoryErrorEvent = 2;

struct Fault {
  std::mutex mutex;
  std::optional<std::string> first;
};

Fault& fault() {
  static Fault& instance = *new Fault;  // The runtime's thread may use it during exit.
  return instance;
}

void* find(void* library, const char* name) {
  void* function = dlsym(library, name);
  if (function == nullptr) throw DeviceError(fmt::format("the HSA runtime is too old: it has no {}", name));
  return function;
}

Api start() {
  const DriverCall constructors;
  void* library = dlopen(kLibrary, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw DeviceError(fmt::format("no HSA runtime: {}", dlerror()));
  Api functions;
#define SUNDA_BIND(name) functions.name.pointer = reinterpret_cast<decltype(&::name)>(find(library, #name));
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
  static Api functions = start();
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

hsa_status_t onSystemEvent(const hsa_amd_event_t* event, void* /*data*/) {
  int type = 0;
  std::memcpy(&type, &event->event_type, sizeof type);  // It may lie outside this header's enumeration.
  std::string text;
  switch (type) {
    case HSA_AMD_GPU_MEMORY_FAULT_EVENT:
      text = fmt::format("the GPU had a memory fault at {:#x}", event->memory_fault.virtual_address);
      break;
    case kHardwareExceptionEvent: text = "the GPU was reset"; break;
    case kMemoryErrorEvent: text = "the GPU had a memory error"; break;
    default: return HSA_STATUS_ERROR;
  }
  const std::lock_guard lock(fault().mutex);
  if (!fault().first) fault().first = std::move(text);
  return HSA_STATUS_SUCCESS;
}

std::optional<std::string> gpuFault() {
  const std::lock_guard lock(fault().mutex);
  return fault().first;
}

}  // namespace sunda::hsa
