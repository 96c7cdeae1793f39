#include "jni/bindings/device_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "cpu/cpu.h"
#include "cuda/cuda.h"
#include "hsa/devices.h"
#include "jni/hotspot/heap_layout.h"
#include "jni/hotspot/image_device.h"
#include "jni/support/environment.h"
#include "jni/support/library_image.h"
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
  constructLlvm();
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

using DevicesByKind = std::map<std::string, Devices, std::less<>>;

Devices& cached(DevicesByKind& found, std::string_view kind, const HeapRange& heap) {
  Devices& ofKind = found[std::string(kind)];
  if (ofKind.empty()) ofKind = devicesOfKind(kind, heap);
  return ofKind;
}

/// Calls `passOver` with each kind that has none, and the reason.
std::vector<std::unique_ptr<Device>*> everyGpu(DevicesByKind& found, const HeapRange& heap,
                                               const std::function<void(std::string)>& passOver) {
  std::vector<std::unique_ptr<Device>*> gpus;
  for (const Kind& kind : kKinds) {
    if (kind.name == "cpu") continue;
    try {
      for (auto& gpu : cached(found, kind.name, heap)) gpus.push_back(&gpu);
    } catch (const DeviceError& error) {
      passOver(fmt::format("{}: {}", kind.name, error.what()));
    }
  }
  return gpus;
}

std::vector<std::unique_ptr<Device>*> devicesCalled(const std::string& name, DevicesByKind& found,
                                                    const HeapRange& heap) {
  if (name != "gpu") {
    Devices& ofKind = cached(found, name.substr(0, name.find(':')), heap);
    return {&ofKind[positionOf(name, ofKind)]};
  }
  std::vector<std::string> reasons;
  auto gpus = everyGpu(found, heap, [&](std::string reason) { reasons.push_back(std::move(reason)); });
  if (gpus.empty()) throw DeviceError(fmt::format("{}", fmt::join(reasons, "; ")));
  return gpus;
}

/// With no names, every GPU, if there is any. They live as long as the process.
std::vector<Device*> choose(std::span<const std::string> names) {
  const HeapRange heap = readHeapRange();
  DevicesByKind found;
  std::vector<std::unique_ptr<Device>*> chosen;
  if (names.empty()) {
    chosen = everyGpu(found, heap, [](const std::string& reason) {
      if (options().trace) say("passing over " + reason);
    });
  }
  for (const std::string& name : names) {
    try {
      std::ranges::copy(devicesCalled(name, found, heap), std::back_inserter(chosen));
    } catch (const DeviceError& error) {
      throw DeviceError(fmt::format("Device {} is not available: {}", name, error.what()));
    }
  }
  std::vector<Device*> devices;
  for (std::unique_ptr<Device>* device : chosen) {
    if (!*device) continue;  // One that is named twice is gone the second time.
    devices.push_back(concurrentCollector() ? onHeapImage(std::move(*device)).release() : device->release());
  }
  return devices;
}

}  // namespace

std::span<Device* const> devices() {
  static const auto& chosen = *[] {
    std::vector<Device*> kept = choose(options().devices);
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
    return choose(std::vector<std::string>{"cpu"}).front();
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
