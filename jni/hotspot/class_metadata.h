// The parts of a class file that a loaded class still has. JVMTI gives bytecodes (as they were before rewriting and
// breakpoints), lines and the pool; the rest comes from HotSpot's own structures. The caller holds the class's mirror.
#pragma once

#include <jni.h>

#include "bytecode/class_file.h"
#include "jni/hotspot/vm_structs.h"

namespace sunda::jni {

[[nodiscard]] ClassConstants readConstants(jclass mirror, vm::Address klass);
[[nodiscard]] MethodBody readBody(jmethodID method);

}  // namespace sunda::jni
