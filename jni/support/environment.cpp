#include "jni/support/environment.h"

#include <fmt/core.h>

#include <cstdio>

#include "jni/support/jni_support.h"
#include "jni/support/jvmti_memory.h"

namespace sunda::jni {

Environment& environment() {
  static auto& instance = *new Environment;
  return instance;
}

const Options& options() { return environment().options; }
JavaVM* javaVm() { return environment().vm; }
jvmtiEnv* jvmti() { return environment().jvmti; }

int javaVersion() {
  static const int version = [] {
    jint number = 0;
    check(jvmti()->GetVersionNumber(&number), "GetVersionNumber");
    return (number & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
  }();
  return version;
}

std::string systemProperty(const char* name) {
  JvmtiMemory<char> text;
  return jvmti()->GetSystemProperty(name, &text.data) == JVMTI_ERROR_NONE ? text.data : "";
}

void say(std::string_view text) {
  std::string line = "[sunda] ";
  // Names and paths come from the program: they must neither start a line of their own nor steer the terminal.
  for (const unsigned char letter : text) {
    line +=
        letter < ' ' || letter == 0x7f ? fmt::format("\\x{:02x}", letter) : std::string(1, static_cast<char>(letter));
  }
  line += '\n';
  (void)std::fwrite(line.data(), 1, line.size(), stderr);  // There is nowhere to report that stderr failed.
}

AtVmDeath::AtVmDeath(void (*action)(JNIEnv*)) noexcept { environment().atDeath.push_back(action); }

}  // namespace sunda::jni
