// How the launcher asks libsunda.so for this machine's devices, without a JVM.
#pragma once

namespace sunda {

/// Called with each device's name and description, or with a kind that has none and the reason.
using DeviceListener = void (*)(void* context, const char* name, bool present, const char* text);

/// The type of the exported function `sunda_list_devices`.
using ListDevices = void (*)(DeviceListener listener, void* context);

}  // namespace sunda
