#pragma once

#include <jni.h>

namespace sunda::jni {

/// In Agent_OnLoad. If the JVM's arguments show that it will use streams before VMInit, has the hook installed earlier.
void expectEarlyStreams();

/// Makes the parallel terminal operations of AbstractPipeline call SundaHook, which must be defined. Throws JvmError.
void installStreamHook(JNIEnv* env);

}  // namespace sunda::jni
