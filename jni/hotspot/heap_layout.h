// Where this JVM keeps its objects, and in what shape.
#pragma once

#include <jni.h>

#include <optional>
#include <string_view>

#include "jni/hotspot/vm_structs.h"
#include "kernel/object_layout.h"
#include "runtime/device/device.h"

namespace sunda::jni {

/// The name of the collector if it moves objects outside pauses. The heap's range and layout are then those of its
/// image.
[[nodiscard]] std::optional<std::string_view> concurrentCollector();
/// Throws JvmError unless it is one of those, or announces the pauses in which it moves them.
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
/// For JNI's accessors of instance fields, which take any offset in any object, unless -Xcheck:jni is on.
[[nodiscard]] jfieldID fieldAt(uint64_t offset);
/// Atomically, to an int or a long.
void addToField(JNIEnv* env, jobject holder, uint32_t offset, Type type, uint64_t addend);

}  // namespace sunda::jni
