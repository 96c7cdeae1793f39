#pragma once

#include <jni.h>

#include <span>
#include <vector>

#include "jni/hotspot/heap_access.h"

namespace sunda::jni {

/// Global handles that keep references valid after the GC lock is released. They are made beforehand, since JNI cannot
/// be called under the lock. Between uses they all hold a class that is never unloaded. They are pooled, since one
/// costs far more to make than to use. A set must be made and destroyed on one thread, without the GC lock.
class Handles {
 public:
  explicit Handles(JNIEnv* env);
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles();

  void reserve(size_t count);
  /// Whether there are this many. If so, they may be written to.
  [[nodiscard]] bool claim(size_t count);
  /// Several threads may write at once.
  void write(size_t first, std::span<const Reference> references, const HeapAccess& heap) const;
  [[nodiscard]] jobject operator[](size_t index) const { return handles_[index].get(); }

 private:
  JNIEnv* env_;
  jobject filler_;
  std::vector<Global> handles_;
  size_t claimed_ = 0;
};

}  // namespace sunda::jni
