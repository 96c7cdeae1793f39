#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace sunda {

enum class Type : uint8_t { Void, Boolean, Byte, Char, Short, Int, Long, Float, Double, Reference };

/// The type as it stands on the operand stack, where everything narrower than int is an int.
constexpr Type widened(Type type) { return type >= Type::Boolean && type <= Type::Short ? Type::Int : type; }

constexpr bool takesTwoSlots(Type type) { return type == Type::Long || type == Type::Double; }

constexpr bool isFloating(Type type) { return type == Type::Float || type == Type::Double; }

/// The type that a field descriptor, or "V", stands for.
[[nodiscard]] Type typeOf(std::string_view descriptor);

[[nodiscard]] std::string_view nameOf(Type type);

/// The name of the class in a reference descriptor: "java/lang/String" or "[I".
[[nodiscard]] std::string_view classNameIn(std::string_view descriptor);

/// A method descriptor, split into views of it.
struct Signature {
  explicit Signature(std::string_view descriptor);

  std::vector<std::string_view> parameters;
  std::string_view result;
};

}  // namespace sunda
