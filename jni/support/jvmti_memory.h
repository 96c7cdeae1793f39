#pragma once

#include <jvmti.h>

#include <span>

#include "jni/support/environment.h"

namespace sunda::jni {

/// Receives an array or a string that a JVMTI function allocates.
template <class T>
struct JvmtiMemory {
  T* data = nullptr;
  jint count = 0;

  JvmtiMemory() = default;
  JvmtiMemory(const JvmtiMemory&) = delete;
  JvmtiMemory& operator=(const JvmtiMemory&) = delete;
  ~JvmtiMemory() { jvmti()->Deallocate(reinterpret_cast<unsigned char*>(data)); }

  [[nodiscard]] std::span<T> items() const { return {data, static_cast<size_t>(count)}; }
};

}  // namespace sunda::jni
