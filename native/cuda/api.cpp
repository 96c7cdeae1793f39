#include "cuda/api.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "runtime/device/device.h"

namespace sunda::cuda {
namespace {

void* openLibrary() {
  const DriverCall constructors;
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw DeviceError(fmt::format("NVIDIA's driver cannot be loaded ({})", dlerror()));
  return library;
}

}  // namespace

Api::Api() : library_(openLibrary()) {}

void* Api::symbol(const char* name) const {
  void* found = dlsym(library_, name);
  if (found == nullptr) throw DeviceError(fmt::format("NVIDIA's driver is too old: it lacks {}", name));
  return found;
}

std::string Api::describe(const char* call, Status status) const {
  const char* text = nullptr;
  if (errorName.function(status, &text) == Status::Success) return fmt::format("{} failed with {}", call, text);
  return fmt::format("{} failed with error {}", call, static_cast<int>(status));
}

}  // namespace sunda::cuda
