#pragma once

#include <jni.h>

namespace sunda::jni {

/// A class of the boot loader. JNI's FindClass would also verify it, which takes a millisecond, and run its
/// initialiser.
[[nodiscard]] jclass loadOnly(JNIEnv* env, const char* name);

/// In Agent_OnLoad. If the JVM's arguments show that it will use streams before VMInit, has the hook installed earlier.
void expectEarlyStreams();

/// Makes the parallel terminal operations of AbstractPipeline call SundaHook, which must be defined. Throws JvmError.
void installStreamHook(JNIEnv* env);

}  // namespace sunda::jni
