#include "jni/bindings/device_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cpu/cpu.h"
#include "cuda/cuda.h"
#include "hsa/devices.h"
#include "jni/hotspot/heap_layout.h"
#include "jni/support/environment.h"
#include "options/device_list.h"

namespace sunda::jni {
namespace {

using Devices = std::vector<std::unique_ptr<Device>>;

struct Kind {
  std::string_view name;
  DeviceFinder find;
};

Devices findCpus(const HeapRange& heap) { return cpu::findDevices(heap, options().vectorBits); }

constexpr std::initializer_list<Kind> kKinds{{"cpu", findCpus}, {"cuda", cuda::findDevices}, {"hsa", hsa::findDevices}};

/// Throws DeviceError instead of finding none.
Devices devicesOfKind(std::string_view kind, const HeapRange& heap) {
  const auto* entry = std::ranges::find(kKinds, kind, &Kind::name);
  if (entry == kKinds.end()) throw DeviceError("this build of Sunda has no such back end");
  Devices found = entry->find(heap);
  if (found.empty()) throw DeviceError("its driver lists no device");
  return found;
}

/// A kind alone stands for its first device.
size_t positionOf(const std::string& name, const Devices& ofKind) {
  std::vector<std::string> names;
  for (const auto& device : ofKind) names.push_back(device->name());
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  if (name.find(':') == std::string::npos) return 0;
  throw DeviceError(fmt::format("this machine has only {}", fmt::join(names, ", ")));
}

Devices namedDevices(std::span<const std::string> names, const HeapRange& heap) {
  std::map<std::string, Devices> byKind;
  std::vector<std::unique_ptr<Device>*> chosen;
  for (const std::string& name : names) {
    try {
      const std::string kind = name.substr(0, name.find(':'));
      Devices& ofKind = byKind[kind];
      if (ofKind.empty()) ofKind = devicesOfKind(kind, heap);
      chosen.push_back(&ofKind[positionOf(name, ofKind)]);
    } catch (const DeviceError& error) {
      throw DeviceError(fmt::format("Device {} is not available: {}", name, error.what()));
    }
  }
  Devices devices;
  for (std::unique_ptr<Device>* device : chosen) {
    if (*device) devices.push_back(std::move(*device));  // One that is named twice is gone the second time.
  }
  return devices;
}

Devices everyGpu(const HeapRange& heap) {
  Devices gpus;
  for (const Kind& kind : kKinds) {
    if (kind.name == "cpu") continue;
    try {
      std::ranges::move(devicesOfKind(kind.name, heap), std::back_inserter(gpus));
    } catch (const DeviceError& error) {
      if (options().trace) say(fmt::format("passing over {}: {}", kind.name, error.what()));
    }
  }
  return gpus;
}

}  // namespace

std::span<Device* const> devices() {
  static const auto& chosen = *[] {
    std::vector<Device*> kept;
    const HeapRange heap = readHeapRange();
    for (auto& device : options().devices.empty() ? everyGpu(heap) : namedDevices(options().devices, heap))
      kept.push_back(device.release());
    if (kept.empty()) kept.push_back(&cpuDevice());
    return new std::vector(std::move(kept));
  }();
  return chosen;
}

Device& cpuDevice() {
  static Device& cpu = *[] {
    const auto named = options().devices.empty() ? std::span<Device* const>() : devices();
    const auto found = std::ranges::find(named, "cpu", &Device::name);
    if (found != named.end()) return *found;
    return namedDevices(std::vector<std::string>{"cpu"}, readHeapRange()).front().release();
  }();
  return cpu;
}

extern "C" JNIEXPORT void sunda_list_devices(DeviceListener listener, void* context) noexcept {
  for (const Kind& kind : kKinds) {
    try {
      for (const auto& device : devicesOfKind(kind.name, HeapRange{})) {
        listener(context, device->name().c_str(), true, device->description().c_str());
      }
    } catch (const std::exception& error) {
      listener(context, std::string(kind.name).c_str(), false, error.what());
    }
  }
}

}  // namespace sunda::jni
