#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "bytecode/type.h"

namespace sunda {

/// A reference as kernels, arguments and records hold it: the object's host address less ObjectLayout::heapBase, and
/// zero for null. A device adds its own base to reach its view of the object.
using Reference = uint64_t;

/// How this JVM lays objects out. The defaults are HotSpot's.
struct ObjectLayout {
  uint64_t heapBase = 0;        ///< The base of compressed references; zero if they have none or are off.
  uint32_t referenceBytes = 4;  ///< A slot of this size holds `Reference >> referenceShift`.
  uint32_t referenceShift = 3;
  uint32_t classWordOffset = 8;  ///< The class word is `classWordBytes` at this offset, shifted right.
  uint32_t classWordBytes = 4;
  uint32_t classWordShift = 0;
  uint32_t lengthOffset = 12;
  std::array<uint32_t, 10> elementOffsets{0, 16, 16, 16, 16, 16, 16, 16, 16, 16};  ///< By Type.

  [[nodiscard]] uint32_t sizeOf(Type type) const {
    constexpr std::array<uint32_t, 9> kPrimitives{0, 1, 1, 2, 2, 4, 8, 4, 8};
    return type == Type::Reference ? referenceBytes : kPrimitives.at(static_cast<size_t>(type));
  }

  [[nodiscard]] uint32_t firstElement(Type type) const { return elementOffsets.at(static_cast<size_t>(type)); }

  [[nodiscard]] uint64_t classWordOf(const std::byte* object) const {
    uint64_t word = 0;
    std::memcpy(&word, object + classWordOffset, classWordBytes);
    return word >> classWordShift;
  }

  /// The field or element at `slot` as a 64-bit word: a Reference, or a primitive as Classes::primitiveIn gives it.
  /// One access, so a racing store is seen whole or not at all.
  [[nodiscard]] uint64_t load(const std::byte* slot, Type type) const;
};

}  // namespace sunda
