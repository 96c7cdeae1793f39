// Before JDK 25, Serial and Parallel collect for a heap dump or a class histogram without an event. Only a JNI critical
// section holds that off. But it holds off every other collection too: the JVM then makes a young one when the last
// section ends, whatever was asked for. This file ensures that a program loses no collection that it needs.
#pragma once

#include <jni.h>

#include "runtime/gc/gc_lock.h"

namespace sunda::jni {

class CriticalSection {
 public:
  /// Decides whether this JVM needs them. Comes before all else.
  static void setUp(JNIEnv* env);
  [[nodiscard]] static bool areNeeded();

  /// Waits until collections that were put off have had their chance.
  explicit CriticalSection(JNIEnv* env);
  CriticalSection(const CriticalSection&) = delete;
  CriticalSection& operator=(const CriticalSection&) = delete;
  ~CriticalSection();

  /// From the event that announces a collection.
  static void collectionStarts();
  /// A collection has met a section, and waits for all of them to end. It sends no second event before that.
  [[nodiscard]] static bool isCollectionWaiting();
  /// The GC lock is blocked for ever, so threads that wait for it will never end their sections.
  static void abandonAll();

 private:
  JNIEnv* env_;
  void* elements_ = nullptr;
};

/// There is no section while this lives. Holders of the GC lock are asked to release it, as for a collection.
class NoCriticalSections {
 public:
  explicit NoCriticalSections(GcLock& gcLock);
  NoCriticalSections(const NoCriticalSections&) = delete;
  NoCriticalSections& operator=(const NoCriticalSections&) = delete;
  ~NoCriticalSections();
};

}  // namespace sunda::jni
