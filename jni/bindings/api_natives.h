#pragma once

#include <jni.h>

#include "runtime/dispatch/dispatcher.h"

namespace sunda::jni {

/// Adds what a sunda.Offload annotation says about a function's body, if there is one.
void applyAnnotation(JNIEnv* env, const Method& body, Directives& directives);

}  // namespace sunda::jni
