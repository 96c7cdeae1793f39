#include "jni/classes/math_routines.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <memory>

#include "jni/hotspot/vm_structs.h"
#include "jni/support/environment.h"
#include "jni/support/jni_support.h"

namespace sunda::jni {
namespace {

using Bytes = std::span<const uint8_t>;
using Stubs = std::map<std::string, Bytes, std::less<>>;

/// Other threads may report new code meanwhile.
thread_local Stubs* collected = nullptr;

/// The stub of `exp` is "libmExp" up to JDK 21, and "dexp" in 25.
void JNICALL noteStub(jvmtiEnv* /*jvmti*/, const char* name, const void* code, jint length) noexcept {
  const std::string_view whole(name);
  const size_t prefix = whole.starts_with("libm") ? 4 : whole.starts_with('d') ? 1 : whole.size();
  if (!collected || prefix == whole.size()) return;
  std::string function(whole.substr(prefix));
  function.front() = static_cast<char>(std::tolower(function.front()));
  (*collected)[function] = {static_cast<const uint8_t*>(code), static_cast<size_t>(length)};
}

/// In an environment of its own, so that the agent's callbacks stay as they are.
Stubs listStubs() {
  jvmtiEnv* listener = nullptr;
  if (javaVm()->GetEnv(reinterpret_cast<void**>(&listener), JVMTI_VERSION_1_2) != JNI_OK)
    throw JvmError("this JVM has no second JVMTI environment");
  const std::unique_ptr<jvmtiEnv, void (*)(jvmtiEnv*)> owner(listener,
                                                             [](jvmtiEnv* env) { env->DisposeEnvironment(); });
  jvmtiEventCallbacks callbacks{};
  callbacks.DynamicCodeGenerated = noteStub;
  check(listener->SetEventCallbacks(&callbacks, sizeof callbacks), "SetEventCallbacks");
  check(listener->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, nullptr),
        "SetEventNotificationMode");
  Stubs stubs;
  collected = &stubs;
  const jvmtiError error = listener->GenerateEvents(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
  collected = nullptr;
  check(error, "GenerateEvents");
  return stubs;
}

/// The library that holds `address`.
x86::Image imageAround(const void* address) {
  struct Search {
    uintptr_t address;
    x86::Image image;
  } search{reinterpret_cast<uintptr_t>(address), {}};
  auto visit = [](dl_phdr_info* library, size_t /*size*/, void* data) {
    x86::Image image{.base = library->dlpi_addr};
    for (const auto& header : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (header.p_type != PT_LOAD || (header.p_flags & PF_R) == 0) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      image.segments.emplace_back(reinterpret_cast<const uint8_t*>(image.base + header.p_vaddr), header.p_memsz);
    }
    auto& wanted = *static_cast<Search*>(data);
    if (image.from(wanted.address).empty()) return 0;
    wanted.image = std::move(image);
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.image;
}

const void* nativeOf(std::string_view name) {
  static void* const library = dlopen("libjava.so", RTLD_LAZY | RTLD_NOLOAD);
  return library ? dlsym(library, std::string("Java_java_lang_StrictMath_").append(name).c_str()) : nullptr;
}

}  // namespace

std::optional<x86::Routine> findStub(std::string_view name) {
  static const Stubs& stubs = *new Stubs(listStubs());
  const auto stub = stubs.find(name);
  if (stub == stubs.end()) return std::nullopt;
  x86::Routine routine{imageAround(vm::function("gHotSpotVMStructs")),
                       reinterpret_cast<uintptr_t>(stub->second.data())};
  routine.image.segments.push_back(stub->second);
  return routine;
}

std::optional<x86::Routine> findNative(std::string_view name) {
  const void* entry = nativeOf(name);
  if (!entry) return std::nullopt;
  // The JDK takes roots bit by bit, and the specification says what comes of that.
  return x86::Routine{imageAround(entry), reinterpret_cast<uintptr_t>(entry),
                      reinterpret_cast<uintptr_t>(nativeOf("sqrt"))};
}

}  // namespace sunda::jni
