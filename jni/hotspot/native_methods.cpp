#include "jni/hotspot/native_methods.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "jni/hotspot/vm_structs.h"
#include "jni/support/jni_support.h"

namespace sunda::jni {

// HotSpot keeps a native method's function right after its Method.
void* boundFunction(JNIEnv* env, const char* className, const char* name, const char* descriptor) {
  jmethodID id = methodId(env, bootClass(env, className), name, descriptor);
  void* function = vm::read<void*>(vm::methodOf(id), vm::sizeOf("Method"));
  Dl_info library{};
  if (dladdr(function, &library) == 0) throw JvmError(fmt::format("cannot find the code of {}.{}", className, name));
  return function;
}

void rebind(JNIEnv* env, const char* className, const char* name, const char* descriptor, void* function) {
  const JNINativeMethod method{const_cast<char*>(name), const_cast<char*>(descriptor), function};
  if (env->RegisterNatives(bootClass(env, className), &method, 1) != JNI_OK) {
    throw JvmError(fmt::format("cannot bind {}.{}: {}", className, name, takeException(env)));
  }
}

}  // namespace sunda::jni
