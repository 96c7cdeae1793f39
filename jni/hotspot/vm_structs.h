// The tables in which HotSpot describes its own C++ types to debuggers. Names differ between versions, so a lookup
// takes every spelling that is known, and throws JvmError if this JVM has none of them. Lookups are linear: keep the
// results.
#pragma once

#include <jni.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace sunda::jni::vm {

using Address = const std::byte*;
using Spellings = std::initializer_list<std::string_view>;

template <class T>
T read(Address base, size_t offset = 0) {
  T value;
  std::memcpy(static_cast<void*>(&value), base + offset, sizeof value);  // NOLINT(bugprone-sizeof-expression)
  return value;
}

/// A jmethodID is the address of a pointer to HotSpot's Method.
inline Address methodOf(jmethodID id) { return read<Address>(reinterpret_cast<Address>(id)); }
[[nodiscard]] Address constMethodOf(jmethodID id);

/// Whether this JVM is HotSpot.
[[nodiscard]] bool hasStructs();

/// What libjvm exports under this name, or null.
[[nodiscard]] void* function(const char* name);

/// Of a field, as in "ConstMethod::_constants".
[[nodiscard]] size_t offsetOf(Spellings names);
/// Of a static field.
[[nodiscard]] Address addressOf(Spellings names);
[[nodiscard]] size_t sizeOf(std::string_view type);
[[nodiscard]] int32_t intConstant(Spellings names);
[[nodiscard]] uint64_t longConstant(Spellings names);

/// Where a -XX flag's value is; null if this JVM has no such flag.
[[nodiscard]] Address flagAddress(std::string_view name);

/// False if this JVM has no such flag.
[[nodiscard]] bool isOn(std::string_view flag);
[[nodiscard]] size_t sizeFlag(std::string_view flag);

/// The JVM's options, from its command line and its environment, those that it ignored included.
[[nodiscard]] std::vector<std::string_view> arguments();

}  // namespace sunda::jni::vm
