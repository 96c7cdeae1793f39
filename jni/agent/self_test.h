#pragma once

#include <jni.h>

namespace sunda::jni {

/// Reads objects and a class of known contents in all the ways that rely on HotSpot's internals. Throws JvmError.
void selfTest(JNIEnv* env);

}  // namespace sunda::jni
