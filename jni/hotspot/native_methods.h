// Intercepts the JDK's own native methods.
#pragma once

#include <jni.h>

namespace sunda::jni {

/// What an instance method of the boot loader's is bound to, which must have happened already. Throws JvmError or
/// PendingException.
[[nodiscard]] void* boundFunction(JNIEnv* env, const char* className, const char* name, const char* descriptor);

/// Binds the method anew. Only for a thread that Java code of the boot loader's has called, or the JVM prints a
/// warning.
void rebind(JNIEnv* env, const char* className, const char* name, const char* descriptor, void* function);

}  // namespace sunda::jni
