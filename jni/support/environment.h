// What the whole agent shares. None of it is ever destroyed: daemon threads may still use it while the process exits.
#pragma once

#include <jni.h>
#include <jvmti.h>

#include <string>
#include <string_view>
#include <vector>

#include "options/switches.h"

namespace sunda::jni {

struct Environment {
  JavaVM* vm = nullptr;
  jvmtiEnv* jvmti = nullptr;
  Options options = defaultOptions();
  std::vector<void (*)(JNIEnv*)> atDeath;
};

/// For the agent to fill in while it loads. All else reads it through the functions below.
[[nodiscard]] Environment& environment();

[[nodiscard]] const Options& options();
[[nodiscard]] JavaVM* javaVm();
[[nodiscard]] jvmtiEnv* jvmti();

/// 17, 21, 25.
[[nodiscard]] int javaVersion();

/// As the JVM began with it, or empty.
[[nodiscard]] std::string systemProperty(const char* name);

/// Writes "[sunda] ", the text and a newline to stderr, in one piece.
void say(std::string_view text);

/// At namespace scope, has `action` called when the JVM dies, if offloading is switched on, even if no stream ever ran.
/// No thread can take the GC lock by then, but JNI still works.
class AtVmDeath {
 public:
  explicit AtVmDeath(void (*action)(JNIEnv*)) noexcept;
};

}  // namespace sunda::jni
