#pragma once

#include <jni.h>

#include "bytecode/class_file.h"

namespace sunda::jni {

/// Links the InvokeDynamic constant at `index` of `caller` once more, and gives the class that results. Null if the
/// site is not LambdaMetafactory's, or does not link. The real site keeps its own class, which behaves alike.
[[nodiscard]] jclass spinLambdaClass(JNIEnv* env, jclass caller, const ClassConstants& constants, uint16_t index);

}  // namespace sunda::jni
