// What the whole agent shares. None of it is ever destroyed: daemon threads may still use it while the process exits.
#pragma once

#include <jni.h>
#include <jvmti.h>

#include <span>
#include <string_view>

#include "kernel/object_layout.h"
#include "options/options.h"
#include "runtime/device.h"

namespace sunda::jni {

[[nodiscard]] const Options& options();
[[nodiscard]] JavaVM* javaVm();
[[nodiscard]] jvmtiEnv* jvmti();

/// 17, 21, 25.
[[nodiscard]] int javaVersion();

/// Valid once SundaHook.start has returned true.
[[nodiscard]] const ObjectLayout& objectLayout();

/// Those that GPUOffloadDevice names, in its order. For `auto`, every GPU or else the CPU: the first call then loads
/// the drivers, which takes a while, so make it only when a stream needs a device. Never empty. Calls no JNI.
[[nodiscard]] std::span<Device* const> devices();

/// The CPU device, whether or not it is among those.
[[nodiscard]] Device& cpuDevice();

/// Writes "[sunda] ", the text and a newline to stderr, in one piece.
void say(std::string_view text);

/// At namespace scope, has `action` called when the JVM dies, if offloading is switched on, even if no stream ever ran.
/// The gate is closed for good by then, and JNI still works.
class AtVmDeath {
 public:
  explicit AtVmDeath(void (*action)(JNIEnv*)) noexcept;
};

}  // namespace sunda::jni
