// While ClassFileLoadHook is enabled, every class from a CDS archive is also read from its file, and if it is enabled
// before VMInit, JDK 25 refuses its AOT cache. So it is on only while this thread loads the one class.
#include "jni/stream_hook.h"

#include <algorithm>
#include <array>
#include <memory>

#include "bytecode/class_patch.h"
#include "jni/agent.h"
#include "jni/embedded_classes.h"
#include "jni/jni_support.h"

namespace sunda::jni {
namespace {

constexpr const char* kPipeline = "java/util/stream/AbstractPipeline";
constexpr std::array kRedirections{Redirection{"evaluate", "evaluateParallel", kHookClass},
                                   Redirection{"evaluate", "evaluateToNode", kHookClass},
                                   Redirection{"evaluateToArrayNode", "opEvaluateParallel", kHookClass},
                                   Redirection{"sourceSpliterator", "opEvaluateParallelLazy", kHookClass}};

struct Outcome {
  bool seen = false;
  std::string error;
};

void JNICALL patch(jvmtiEnv* tool, JNIEnv* /*env*/, jclass /*redefined*/, jobject loader, const char* name,
                   jobject /*domain*/, jint length, const unsigned char* bytes, jint* newLength,
                   unsigned char** newBytes) noexcept {
  void* storage = nullptr;
  if (loader || !name || std::string_view(name) != kPipeline) return;
  if (tool->GetEnvironmentLocalStorage(&storage) != JVMTI_ERROR_NONE) return;
  Outcome& outcome = *static_cast<Outcome*>(storage);
  outcome.seen = true;
  try {
    const std::vector<uint8_t> patched = redirectCalls({bytes, static_cast<size_t>(length)}, kRedirections);
    check(tool->Allocate(static_cast<jlong>(patched.size()), newBytes), "Allocate");
    std::ranges::copy(patched, *newBytes);
    *newLength = static_cast<jint>(patched.size());
  } catch (const std::exception& error) {
    outcome.error = error.what();
  }
}

using Patcher = std::unique_ptr<jvmtiEnv, decltype([](jvmtiEnv* tool) { tool->DisposeEnvironment(); })>;

/// What an environment that cannot retransform has changed outlasts other agents' retransformations.
Patcher startPatching(Outcome& outcome, bool canRetransform) {
  void* created = nullptr;
  if (javaVm()->GetEnv(&created, JVMTI_VERSION_11) != JNI_OK) throw JvmError("this JVM has no JVMTI");
  Patcher tool(static_cast<jvmtiEnv*>(created));
  jvmtiCapabilities capabilities{};
  capabilities.can_retransform_classes = canRetransform ? 1 : 0;
  check(tool->AddCapabilities(&capabilities), "AddCapabilities");
  check(tool->SetEnvironmentLocalStorage(&outcome), "SetEnvironmentLocalStorage");
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassFileLoadHook = patch;
  check(tool->SetEventCallbacks(&callbacks, sizeof callbacks), "SetEventCallbacks");
  check(tool->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, nullptr),
        "SetEventNotificationMode");
  return tool;
}

}  // namespace

void installStreamHook(JNIEnv* env) {
  Outcome outcome;
  Patcher patcher = startPatching(outcome, false);
  jclass pipeline = checked(env, env->FindClass(kPipeline));
  if (!outcome.seen) {
    // The module system, an AOT cache or another agent has loaded it already.
    patcher = startPatching(outcome, true);
    check(patcher->RetransformClasses(1, &pipeline), "RetransformClasses");
  }
  if (!outcome.seen) throw JvmError("this JVM does not let an agent change AbstractPipeline");
  if (!outcome.error.empty()) throw JvmError("AbstractPipeline is not as expected: " + outcome.error);
}

}  // namespace sunda::jni
