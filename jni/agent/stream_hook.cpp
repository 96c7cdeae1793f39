// While ClassFileLoadHook is enabled, every class from a CDS archive is also read from its file, and if it is enabled
// before VMInit, JDK 25 refuses its AOT cache. So it is on only while this thread loads the one class.
//
// The exception is a launch with modules, whose resolution uses streams before VMInit. Retransforming the class then
// costs more than the hook does from the JVM's start until the class can first be loaded.
#include "jni/agent/stream_hook.h"

#include <algorithm>
#include <array>
#include <memory>
#include <string_view>

#include "bytecode/class_patch.h"
#include "jni/classes/embedded_classes.h"
#include "jni/hotspot/vm_structs.h"
#include "jni/support/environment.h"
#include "jni/support/jni_support.h"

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
Patcher startPatching(Outcome& outcome, const jvmtiCapabilities& capabilities, jvmtiEventVMStart atStart = nullptr) {
  void* created = nullptr;
  if (javaVm()->GetEnv(&created, JVMTI_VERSION_11) != JNI_OK) throw JvmError("this JVM has no JVMTI");
  Patcher tool(static_cast<jvmtiEnv*>(created));
  check(tool->AddCapabilities(&capabilities), "AddCapabilities");
  check(tool->SetEnvironmentLocalStorage(&outcome), "SetEnvironmentLocalStorage");
  const jvmtiEventCallbacks callbacks{.ClassFileLoadHook = patch, .VMStart = atStart};
  check(tool->SetEventCallbacks(&callbacks, sizeof callbacks), "SetEventCallbacks");
  for (const jvmtiEvent event : {JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, JVMTI_EVENT_VM_START}) {
    check(tool->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr), "SetEventNotificationMode");
  }
  return tool;
}

Outcome& earlyOutcome() {
  static Outcome outcome;
  return outcome;
}

void JNICALL patchEarly(jvmtiEnv* tool, JNIEnv* env) noexcept {
  const Patcher patcher(tool);
  if (!options().offload) return;
  try {
    defineEarly(env, kHookClass);
    (void)loadOnly(env, kPipeline);
  } catch (const std::exception& error) {
    env->ExceptionClear();
    earlyOutcome() = {true, error.what()};
  }
}

bool hasArgument(std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(vm::arguments(), [&](std::string_view word) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
  });
}

}  // namespace

jclass loadOnly(JNIEnv* env, const char* name) {
  const auto load = reinterpret_cast<jclass (*)(JNIEnv*, const char*)>(vm::function("JVM_FindClassFromBootLoader"));
  jclass type = load ? checked(env, load(env, name)) : nullptr;
  if (!type) throw JvmError(std::string("this JVM cannot load ") + name);
  return type;
}

void expectEarlyStreams() {
  if (!hasArgument({"--module-path", "--add-modules", "--limit-modules", "--upgrade-module-path", "--patch-module"}))
    return;
  // An archive of the user's own may hold linked classes or modules, which the JVM would not use beside this.
  if (hasArgument({"-XX:AOT", "-XX:SharedArchiveFile", "-XX:ArchiveClassesAtExit", "-XX:Flags", "-Xshare:dump"}))
    return;
  (void)startPatching(earlyOutcome(), {.can_generate_early_vmstart = 1}, patchEarly).release();
}

void installStreamHook(JNIEnv* env) {
  Outcome outcome = earlyOutcome();
  Patcher patcher = outcome.seen ? nullptr : startPatching(outcome, {});
  jclass pipeline = loadOnly(env, kPipeline);
  if (!outcome.seen) {
    // The module system, an AOT cache or another agent has loaded it already.
    patcher = startPatching(outcome, {.can_retransform_classes = 1});
    check(patcher->RetransformClasses(1, &pipeline), "RetransformClasses");
  }
  if (!outcome.seen) throw JvmError("this JVM does not let an agent change AbstractPipeline");
  if (!outcome.error.empty()) throw JvmError("AbstractPipeline is not as expected: " + outcome.error);
}

}  // namespace sunda::jni
