// Where this JVM keeps its objects, and in what shape.
#pragma once

#include <jni.h>

#include "jni/hotspot/vm_structs.h"
#include "kernel/object_layout.h"
#include "runtime/device/device.h"

namespace sunda::jni {

/// Throws JvmError unless the collector moves objects only inside pauses that it announces.
void requireSupportedCollector();

[[nodiscard]] HeapRange readHeapRange();
void readObjectLayout(JNIEnv* env);
/// Once it has been read.
[[nodiscard]] const ObjectLayout& objectLayout();

/// HotSpot's own record of a class.
[[nodiscard]] vm::Address klassOf(JNIEnv* env, jclass mirror);
[[nodiscard]] uint64_t classWordOf(vm::Address klass);

/// As Field::offset has it.
[[nodiscard]] uint32_t offsetOf(jfieldID field, bool isStatic);

}  // namespace sunda::jni
