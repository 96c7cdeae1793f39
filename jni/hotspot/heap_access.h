// The JVM's side of the GC lock.
#pragma once

#include <jni.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "jni/hotspot/critical_sections.h"
#include "jni/support/jni_support.h"
#include "kernel/object_layout.h"
#include "runtime/gc/gc_lock.h"

namespace sunda::jni {

/// Holds the GC lock, so no object moves while this lives. Make every handle first: its thread must not call JNI or
/// JVMTI, nor wait for a Java thread, until it is gone. One thread cannot have two. Under ZGC and Shenandoah its
/// References lead into a HeapImage, and collections do not wait.
class HeapAccess {
 public:
  explicit HeapAccess(JNIEnv* env);
  HeapAccess(const HeapAccess&) = delete;
  HeapAccess& operator=(const HeapAccess&) = delete;
  ~HeapAccess();

  [[nodiscard]] const GcLock::Held& held() const { return *held_; }  // NOLINT(bugprone-unchecked-optional-access)

  /// What a local or global handle refers to; zero for a null handle. Not for weak handles.
  [[nodiscard]] Reference read(jobject handle) const;
  [[nodiscard]] Reference read(Object object) const { return read(handleOf(object)); }
  /// A field or element, as ObjectLayout::load gives it.
  [[nodiscard]] uint64_t load(Reference holder, uint64_t offset, Type type) const;
  /// Makes a handle that holds some object hold this one instead, which is not null: -Xcheck:jni rejects a handle to
  /// null. Any thread may call it. The handle is sure to have changed only once this is gone.
  void write(const Global& handle, Reference reference) const;

  [[nodiscard]] std::byte* address(Reference reference) const {
    return reinterpret_cast<std::byte*>(heapBase_ + reference);  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  struct Imaged;

  uint64_t heapBase_;
  std::unique_ptr<Imaged> imaged_;
  std::optional<CriticalSection> critical_;
  std::optional<GcLock::Held> held_;
};

/// How long collections have waited for threads to release the GC lock.
struct GcLockWaits {
  uint64_t collections = 0;  ///< All since the first parallel stream, whether they had to wait or not.
  std::chrono::nanoseconds total{};
  std::chrono::nanoseconds longest{};
};

[[nodiscard]] GcLockWaits gcLockWaits();

/// From now on a collection waits for the holders of the GC lock, and so does the closing of an arena that a slice
/// uses.
void watchCollections(JNIEnv* env);
void JNICALL collectionStarts(jvmtiEnv* jvmti);
void JNICALL collectionEnds(jvmtiEnv* jvmti);

/// Waits until every holder has released the GC lock, and lets no thread take it again.
void blockGcLockForever();

}  // namespace sunda::jni
