#include "bytecode/class_file.h"

#include <fmt/core.h>

namespace sunda {
namespace {

using Tag = ConstantPool::Tag;

void skipEntry(ByteReader& reader, Tag tag) {
  switch (tag) {
    case Tag::Utf8: reader.take(reader.u2()); break;
    case Tag::Class:
    case Tag::String:
    case Tag::MethodType:
    case Tag::Module:
    case Tag::Package: reader.take(2); break;
    case Tag::MethodHandle: reader.take(3); break;
    case Tag::Integer:
    case Tag::Float:
    case Tag::Fieldref:
    case Tag::Methodref:
    case Tag::InterfaceMethodref:
    case Tag::NameAndType:
    case Tag::Dynamic:
    case Tag::InvokeDynamic: reader.take(4); break;
    case Tag::Long:
    case Tag::Double: reader.take(8); break;
    default: throw MalformedClass(fmt::format("unknown constant pool tag {}", static_cast<int>(tag)));
  }
}

[[noreturn]] void wrongTag(uint16_t index, std::string_view expected) {
  throw MalformedClass(fmt::format("constant {} is not {}", index, expected));
}

}  // namespace

std::span<const uint8_t> ByteReader::take(size_t count) {
  if (count > bytes_.size() - position_) throw MalformedClass("the class file ends too soon");
  position_ += count;
  return bytes_.subspan(position_ - count, count);
}

uint64_t ByteReader::number(size_t count) {
  uint64_t value = 0;
  for (const uint8_t byte : take(count)) value = value << 8 | byte;
  return value;
}

ConstantPool::ConstantPool(ByteReader& reader, uint16_t count) : offsets_(count, kNoEntry) {
  ByteReader whole = reader;
  for (uint32_t index = 1; index < count; ++index) {
    offsets_[index] = reader.position() - whole.position();
    const auto tag = static_cast<Tag>(reader.u1());
    skipEntry(reader, tag);
    if (tag == Tag::Long || tag == Tag::Double) ++index;
    if (index == count) throw MalformedClass("the constant pool ends inside its last entry");
  }
  const auto bytes = whole.take(reader.position() - whole.position());
  bytes_.assign(bytes.begin(), bytes.end());
}

Tag ConstantPool::tag(uint16_t index) const {
  if (index >= offsets_.size()) wrongTag(index, "in the pool");
  return offsets_[index] == kNoEntry ? Tag::None : static_cast<Tag>(bytes_[offsets_[index]]);
}

ByteReader ConstantPool::bodyOf(uint16_t index) const { return ByteReader(bytes().subspan(offsets_[index] + 1)); }

ConstantPool::Links ConstantPool::links(uint16_t index) const {
  const Tag kind = tag(index);
  if (kind < Tag::Class) wrongTag(index, "a reference to other constants");
  ByteReader body = bodyOf(index);
  const uint16_t first = kind == Tag::MethodHandle ? body.u1() : body.u2();
  const bool single = kind <= Tag::String || kind == Tag::MethodType || kind >= Tag::Module;
  return {first, single ? uint16_t{0} : body.u2()};
}

std::string_view ConstantPool::utf8(uint16_t index) const {
  if (tag(index) != Tag::Utf8) wrongTag(index, "text");
  ByteReader body = bodyOf(index);
  const auto bytes = body.take(body.u2());
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Constant ConstantPool::constant(uint16_t index) const {
  using Kind = Constant::Kind;
  auto member = [&](Kind kind) {
    const Links parts = links(index);
    const Links nameAndType = links(parts.second);
    return Constant{.kind = kind,
                    .className = kind == Kind::Field || kind == Kind::Method ? text(parts.first) : "",
                    .name = utf8(nameAndType.first),
                    .descriptor = utf8(nameAndType.second)};
  };
  switch (tag(index)) {
    case Tag::Integer: return {Kind::Int, static_cast<uint64_t>(static_cast<int32_t>(bodyOf(index).u4()))};
    case Tag::Float: return {Kind::Float, bodyOf(index).u4()};
    case Tag::Long: return {Kind::Long, bodyOf(index).u8()};
    case Tag::Double: return {Kind::Double, bodyOf(index).u8()};
    case Tag::String: return {Kind::String};
    case Tag::Class: return {.kind = Kind::Class, .className = text(index)};
    case Tag::Fieldref: return member(Kind::Field);
    case Tag::Methodref:
    case Tag::InterfaceMethodref: return member(Kind::Method);
    case Tag::InvokeDynamic: return member(Kind::CallSite);
    case Tag::Dynamic: return member(Kind::Other);
    default: return {};
  }
}

ClassHeader::ClassHeader(ByteReader& reader) {
  if (reader.u4() != 0xCAFEBABE) throw MalformedClass("this is not a class file");
  reader.u4();  // The version.
  const uint16_t count = reader.u2();
  pool = ConstantPool(reader, count);
  reader.u4();  // The flags and the class's own name.
  if (const uint16_t super = reader.u2(); super != 0) supertypes.emplace_back(pool.text(super));
  for (uint16_t left = reader.u2(); left > 0; --left) supertypes.emplace_back(pool.text(reader.u2()));
}

}  // namespace sunda
