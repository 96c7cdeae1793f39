#include "kernel/object_layout.h"

namespace sunda {
namespace {

template <class T>
uint64_t loadAs(const std::byte* slot) {
  return static_cast<uint64_t>(__atomic_load_n(reinterpret_cast<const T*>(slot), __ATOMIC_ACQUIRE));
}

}  // namespace

uint64_t ObjectLayout::load(const std::byte* slot, Type type) const {
  switch (type) {
    case Type::Boolean: return loadAs<uint8_t>(slot);
    case Type::Byte: return loadAs<int8_t>(slot);
    case Type::Char: return loadAs<uint16_t>(slot);
    case Type::Short: return loadAs<int16_t>(slot);
    case Type::Int: return loadAs<int32_t>(slot);
    case Type::Float: return loadAs<uint32_t>(slot);
    case Type::Reference:
      return referenceBytes == 4 ? loadAs<uint32_t>(slot) << referenceShift : loadAs<uint64_t>(slot);
    default: return loadAs<uint64_t>(slot);
  }
}

}  // namespace sunda
