// ZGC and Shenandoah move objects while the program runs, so no kernel may use their addresses. It works on an image
// instead: copies of the objects that its slice reaches, in HotSpot's layout, made and written back through JNI. To
// devices the image is the heap, and each slice comes after a collection.
#pragma once

#include <jni.h>

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "jni/hotspot/image_space.h"
#include "jni/support/jni_support.h"
#include "kernel/object_layout.h"

namespace sunda::jni {

/// The objects of one slice. Each has one copy, at first of its header alone.
class HeapImage {
 public:
  struct Copy {
    jobject object = nullptr;
    Reference reference = 0;
    uint64_t classWord = 0;
    Type elementType = Type::Void;  ///< Void unless it is an array.
    uint32_t length = 0;
    uint32_t number = 0;  ///< Counts from zero.
  };

  /// Waits for other threads' images to end.
  explicit HeapImage(JNIEnv* env);
  HeapImage(const HeapImage&) = delete;
  HeapImage& operator=(const HeapImage&) = delete;
  ~HeapImage();

  /// The calling thread's.
  [[nodiscard]] static HeapImage& current();

  [[nodiscard]] JNIEnv* env() const { return env_; }

  /// Zero for null. The handle must outlive this. Throws Declined if there are too many objects.
  [[nodiscard]] Reference add(jobject object);
  /// The copy that a Reference leads to, or into.
  [[nodiscard]] const Copy& at(Reference reference) const;
  [[nodiscard]] std::byte* address(Reference reference) const;

  /// Reads a field, or an element that is a reference, from the object itself, and adds what it refers to.
  [[nodiscard]] uint64_t load(const Copy& holder, uint64_t offset, Type type);
  /// Writes a primitive field of the object itself.
  void store(const Copy& holder, uint32_t offset, Type type, uint64_t bits) const;
  /// Writes to the image, in the form that ObjectLayout::load reads. A page that needs no change is not touched.
  void put(Reference slot, Type type, uint64_t bits) const;

 private:
  struct Kind {
    jclass type = nullptr;
    uint64_t classWord = 0;
    Type elementType = Type::Void;
  };

  [[nodiscard]] Kind kindOf(jobject object);
  [[nodiscard]] Copy& append(jobject object);

  JNIEnv* env_;
  const ObjectLayout& layout_;
  ImageSpace::Turn turn_;
  LocalFrame frame_;
  std::deque<Copy> copies_;  ///< By ascending Reference.
  std::unordered_multimap<jint, const Copy*> byHash_;
  std::vector<Kind> kinds_;
  size_t instances_ = 0;
};

}  // namespace sunda::jni
