// Writing a class file.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "bytecode/class_file.h"

namespace sunda {

/// Writes big-endian numbers.
class ByteWriter {
 public:
  ByteWriter& u1(uint64_t value) { return number(value, 1); }
  ByteWriter& u2(uint64_t value) { return number(value, 2); }
  ByteWriter& u4(uint64_t value) { return number(value, 4); }
  ByteWriter& u8(uint64_t value) { return number(value, 8); }
  ByteWriter& append(std::span<const uint8_t> more);
  void overwrite(size_t position, uint64_t value, size_t count);

  [[nodiscard]] size_t size() const { return bytes_.size(); }
  [[nodiscard]] const std::vector<uint8_t>& bytes() const { return bytes_; }

 private:
  ByteWriter& number(uint64_t value, size_t count);

  std::vector<uint8_t> bytes_;
};

/// A list as class files hold them: a count of two bytes, then the entries.
class CountedList {
 public:
  /// Where to write one more entry.
  ByteWriter& add();
  void writeTo(ByteWriter& out) const { out.u2(count_).append(entries_.bytes()); }
  [[nodiscard]] uint16_t count() const { return count_; }

 private:
  ByteWriter entries_;
  uint16_t count_ = 0;
};

/// Each function gives the index of an entry, which it adds unless there is an equal one.
class PoolWriter {
 public:
  using Tag = ConstantPool::Tag;

  uint16_t utf8(std::string_view text);
  /// A Class, a String or a MethodType.
  uint16_t text(Tag tag, std::string_view text) { return add(ByteWriter().u1(code(tag)).u2(utf8(text))); }
  uint16_t type(std::string_view name) { return text(Tag::Class, name); }
  uint16_t number(Tag tag, uint64_t bits);
  uint16_t member(Tag tag, std::string_view owner, std::string_view name, std::string_view descriptor);
  uint16_t methodHandle(uint8_t kind, uint16_t member);
  /// A Dynamic or an InvokeDynamic.
  uint16_t dynamic(Tag tag, const BootstrapMethod& bootstrap, std::string_view name, std::string_view descriptor);

  void addAttribute(CountedList& attributes, std::string_view name, const ByteWriter& contents);
  void addAttribute(CountedList& attributes, std::string_view name, const CountedList& contents);

 private:
  friend class ClassWriter;

  static uint8_t code(Tag tag) { return static_cast<uint8_t>(tag); }
  uint16_t add(const ByteWriter& entry, uint16_t indices = 1);
  uint16_t nameAndType(std::string_view name, std::string_view descriptor);

  ByteWriter entries_;
  uint16_t count_ = 1;
  std::map<std::vector<uint8_t>, uint16_t> known_;
  CountedList bootstrapMethods_;
  std::map<std::vector<uint8_t>, uint16_t> knownBootstrapMethods_;
};

/// A final, synthetic subclass of Object with one interface. Throws MalformedClass where it outgrows the format.
class ClassWriter {
 public:
  static constexpr uint16_t kPublic = 0x01;
  static constexpr uint16_t kPrivate = 0x02;
  static constexpr uint16_t kStatic = 0x08;
  static constexpr uint16_t kFinal = 0x10;

  [[nodiscard]] PoolWriter& pool() { return pool_; }
  void addField(uint16_t flags, std::string_view name, std::string_view descriptor);
  /// `code` is the contents of a Code attribute.
  void addMethod(uint16_t flags, std::string_view name, std::string_view descriptor, const ByteWriter& code);
  [[nodiscard]] std::vector<uint8_t> finish(std::string_view name, std::string_view interface,
                                            std::string_view sourceFile);

 private:
  PoolWriter pool_;
  CountedList fields_;
  CountedList methods_;
};

}  // namespace sunda
