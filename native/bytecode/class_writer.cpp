#include "bytecode/class_writer.h"

namespace sunda {

ByteWriter& ByteWriter::append(std::span<const uint8_t> more) {
  bytes_.insert(bytes_.end(), more.begin(), more.end());
  return *this;
}

void ByteWriter::overwrite(size_t position, uint64_t value, size_t count) {
  for (size_t i = 0; i < count; i++) bytes_.at(position + i) = static_cast<uint8_t>(value >> 8 * (count - 1 - i));
}

ByteWriter& ByteWriter::number(uint64_t value, size_t count) {
  bytes_.resize(size() + count);
  overwrite(size() - count, value, count);
  return *this;
}

ByteWriter& CountedList::add() {
  if (count_ == UINT16_MAX) throw MalformedClass("a table has too many entries");
  count_++;
  return entries_;
}

uint16_t PoolWriter::add(const ByteWriter& entry, uint16_t indices) {
  const auto [known, isNew] = known_.try_emplace(entry.bytes(), count_);
  if (isNew) {
    if (count_ > UINT16_MAX - indices) throw MalformedClass("too many constants");
    entries_.append(entry.bytes());
    count_ += indices;
  }
  return known->second;
}

uint16_t PoolWriter::utf8(std::string_view text) {
  if (text.size() > UINT16_MAX) throw MalformedClass("a name is too long");
  const std::span bytes(reinterpret_cast<const uint8_t*>(text.data()), text.size());
  return add(ByteWriter().u1(code(Tag::Utf8)).u2(text.size()).append(bytes));
}

uint16_t PoolWriter::number(Tag tag, uint64_t bits) {
  ByteWriter entry;
  entry.u1(code(tag));
  return tag == Tag::Long || tag == Tag::Double ? add(entry.u8(bits), 2) : add(entry.u4(bits));
}

uint16_t PoolWriter::nameAndType(std::string_view name, std::string_view descriptor) {
  return add(ByteWriter().u1(code(Tag::NameAndType)).u2(utf8(name)).u2(utf8(descriptor)));
}

uint16_t PoolWriter::member(Tag tag, std::string_view owner, std::string_view name, std::string_view descriptor) {
  return add(ByteWriter().u1(code(tag)).u2(type(owner)).u2(nameAndType(name, descriptor)));
}

uint16_t PoolWriter::methodHandle(uint8_t kind, uint16_t member) {
  return add(ByteWriter().u1(code(Tag::MethodHandle)).u1(kind).u2(member));
}

uint16_t PoolWriter::dynamic(Tag tag, const BootstrapMethod& bootstrap, std::string_view name,
                             std::string_view descriptor) {
  ByteWriter entry;
  entry.u2(bootstrap.handle).u2(bootstrap.arguments.size());
  for (const uint16_t argument : bootstrap.arguments) entry.u2(argument);
  const auto [known, isNew] = knownBootstrapMethods_.try_emplace(entry.bytes(), bootstrapMethods_.count());
  if (isNew) bootstrapMethods_.add().append(entry.bytes());
  return add(ByteWriter().u1(code(tag)).u2(known->second).u2(nameAndType(name, descriptor)));
}

void PoolWriter::addAttribute(CountedList& attributes, std::string_view name, const ByteWriter& contents) {
  attributes.add().u2(utf8(name)).u4(contents.size()).append(contents.bytes());
}

void PoolWriter::addAttribute(CountedList& attributes, std::string_view name, const CountedList& contents) {
  if (contents.count() == 0) return;
  ByteWriter bytes;
  contents.writeTo(bytes);
  addAttribute(attributes, name, bytes);
}

void ClassWriter::addField(uint16_t flags, std::string_view name, std::string_view descriptor) {
  fields_.add().u2(flags).u2(pool_.utf8(name)).u2(pool_.utf8(descriptor)).u2(0);
}

void ClassWriter::addMethod(uint16_t flags, std::string_view name, std::string_view descriptor,
                            const ByteWriter& code) {
  CountedList attributes;
  pool_.addAttribute(attributes, "Code", code);
  attributes.writeTo(methods_.add().u2(flags).u2(pool_.utf8(name)).u2(pool_.utf8(descriptor)));
}

std::vector<uint8_t> ClassWriter::finish(std::string_view name, std::string_view interface,
                                         std::string_view sourceFile) {
  constexpr uint32_t kMagic = 0xCAFEBABE;
  constexpr uint16_t kJava17 = 61;
  constexpr uint16_t kSuperAndSynthetic = 0x1020;

  ByteWriter rest;
  rest.u2(kFinal | kSuperAndSynthetic).u2(pool_.type(name)).u2(pool_.type("java/lang/Object"));
  rest.u2(1).u2(pool_.type(interface));
  fields_.writeTo(rest);
  methods_.writeTo(rest);
  CountedList attributes;
  if (!sourceFile.empty()) pool_.addAttribute(attributes, "SourceFile", ByteWriter().u2(pool_.utf8(sourceFile)));
  pool_.addAttribute(attributes, "BootstrapMethods", pool_.bootstrapMethods_);
  attributes.writeTo(rest);

  ByteWriter file;
  file.u4(kMagic).u2(0).u2(kJava17).u2(pool_.count_).append(pool_.entries_.bytes()).append(rest.bytes());
  return file.bytes();
}

}  // namespace sunda
