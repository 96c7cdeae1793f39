// Reading the parts of a class file.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bytecode/classes.h"
#include "bytecode/decoder.h"

namespace sunda {

/// Reads big-endian numbers. Throws MalformedClass at the end of its bytes.
class ByteReader {
 public:
  explicit ByteReader(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  uint8_t u1() { return take(1)[0]; }
  uint16_t u2() { return static_cast<uint16_t>(number(2)); }
  uint32_t u4() { return static_cast<uint32_t>(number(4)); }
  uint64_t u8() { return number(8); }
  std::span<const uint8_t> take(size_t count);

  [[nodiscard]] size_t position() const { return position_; }
  [[nodiscard]] bool atEnd() const { return position_ == bytes_.size(); }

 private:
  uint64_t number(size_t count);

  std::span<const uint8_t> bytes_;
  size_t position_ = 0;
};

/// Every accessor throws MalformedClass for an index that is out of range or has the wrong tag.
class ConstantPool {
 public:
  enum class Tag : uint8_t {
    None = 0,  ///< Index zero, and the one after a long or a double.
    Utf8 = 1,
    Integer = 3,
    Float = 4,
    Long = 5,
    Double = 6,
    Class = 7,
    String = 8,
    Fieldref = 9,
    Methodref = 10,
    InterfaceMethodref = 11,
    NameAndType = 12,
    MethodHandle = 15,
    MethodType = 16,
    Dynamic = 17,
    InvokeDynamic = 18,
    Module = 19,
    Package = 20,
  };

  /// The one or two numbers of an entry that refers to others, in the order of the class file.
  struct Links {
    uint16_t first = 0;
    uint16_t second = 0;
  };

  ConstantPool() = default;
  /// Reads the entries of a pool whose `constant_pool_count` is `count`.
  ConstantPool(ByteReader& reader, uint16_t count);

  [[nodiscard]] uint16_t count() const { return static_cast<uint16_t>(offsets_.size()); }
  /// The entries as a class file holds them.
  [[nodiscard]] std::span<const uint8_t> bytes() const { return bytes_; }

  [[nodiscard]] Tag tag(uint16_t index) const;
  [[nodiscard]] Links links(uint16_t index) const;
  /// In the JVM's modified UTF-8, as are all names.
  [[nodiscard]] std::string_view utf8(uint16_t index) const;
  /// The text of a Class, a String or a MethodType.
  [[nodiscard]] std::string_view text(uint16_t index) const { return utf8(links(index).first); }
  /// Its views last as long as this pool.
  [[nodiscard]] Constant constant(uint16_t index) const;

 private:
  static constexpr uint32_t kNoEntry = UINT32_MAX;

  [[nodiscard]] ByteReader bodyOf(uint16_t index) const;

  std::vector<uint8_t> bytes_;
  std::vector<uint32_t> offsets_;
};

/// A class file up to its fields.
struct ClassHeader {
  explicit ClassHeader(ByteReader& reader);

  ConstantPool pool;
  std::vector<std::string> supertypes;  ///< The superclass, and then the interfaces.
};

struct BootstrapMethod {
  uint16_t handle = 0;
  std::vector<uint16_t> arguments;
};

/// What the methods of a class share.
struct ClassConstants {
  ConstantPool pool;
  std::vector<BootstrapMethod> bootstrapMethods;
};

/// What it takes to write a method out again.
struct MethodBody : Code {
  uint16_t maxStack = 0;
};

}  // namespace sunda
