#pragma once

#include <map>
#include <span>
#include <vector>

#include "jni/hotspot/heap_image.h"
#include "kernel/kernel_info.h"

namespace sunda::jni {

/// Fills an image with all that some items can reach from a kernel's arguments, and takes their changes to the heap.
/// Each slot is read once, so the image agrees with itself whatever other threads store.
class ImageFootprint {
 public:
  /// Throws Declined.
  ImageFootprint(HeapImage& image, const KernelInfo& info, std::span<const uint64_t> arguments, int64_t first,
                 int64_t end);

  void writeBack() const;

 private:
  struct Visit {
    Reference object = 0;
    uint32_t node = 0;
  };

  struct Field {
    Type type = Type::Void;
    uint64_t bits = 0;
    bool mayChange = false;
    bool added = false;
  };

  [[nodiscard]] bool mayChange(const Footprint::Access& access) const;
  void follow(Reference object, uint32_t node);
  void visit(const HeapImage::Copy& copy, uint32_t node);
  void fillField(const HeapImage::Copy& copy, const Footprint::FieldAccess& access);
  void fillReferences(const HeapImage::Copy& array, Range indices, uint32_t target);
  void clearUnreadReferences() const;

  HeapImage& image_;
  const Footprint& footprint_;
  const bool hasAddends_;
  const ObjectLayout& layout_;
  std::vector<std::vector<Range>> indices_;  ///< By node: those that the items touch in its arrays.
  std::vector<std::vector<bool>> visited_;   ///< By node, and by the copy's number.
  std::vector<Visit> pending_;

  std::map<Reference, Field> fields_;                    ///< By slot, as they were read.
  std::map<Reference, std::vector<bool>> elementsRead_;  ///< For each array of references.
  // The elements of primitive arrays.
  std::vector<Range> read_;
  std::vector<Range> written_;
  std::vector<Range> added_;
};

}  // namespace sunda::jni
