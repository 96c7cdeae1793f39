#pragma once

#include <jni.h>

namespace sunda::jni {

/// Makes the parallel terminal operations of AbstractPipeline call SundaHook, which must be defined. Throws JvmError.
void installStreamHook(JNIEnv* env);

}  // namespace sunda::jni
