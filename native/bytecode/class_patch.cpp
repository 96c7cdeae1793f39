#include "bytecode/class_patch.h"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/class_file.h"

namespace sunda {
namespace {

using Tag = ConstantPool::Tag;

constexpr size_t kPoolCountAt = 8;
constexpr size_t kPoolAt = 10;

struct CodeAttribute {
  std::string_view method;
  size_t start = 0;  ///< Of the bytecodes, in the class file.
  std::span<const uint8_t> bytes;
};

/// Reads the table of fields, or that of methods.
std::vector<CodeAttribute> readMembers(ByteReader& reader, const ConstantPool& pool) {
  std::vector<CodeAttribute> found;
  for (uint16_t members = reader.u2(); members > 0; --members) {
    reader.u2();  // The flags.
    const std::string_view name = pool.utf8(reader.u2());
    reader.u2();  // The descriptor.
    for (uint16_t attributes = reader.u2(); attributes > 0; --attributes) {
      const bool isCode = pool.utf8(reader.u2()) == "Code";
      const uint32_t length = reader.u4();
      const size_t start = reader.position();
      ByteReader attribute(reader.take(length));
      if (!isCode) continue;
      attribute.u4();  // The sizes of stack and locals.
      const uint32_t codeLength = attribute.u4();
      found.push_back({name, start + attribute.position(), attribute.take(codeLength)});
    }
  }
  return found;
}

struct CallSite {
  size_t start = 0;
  size_t length = 0;
  Constant callee;
};

CallSite onlyCall(std::span<const CodeAttribute> methods, const ConstantPool& pool, const Redirection& redirection) {
  std::vector<CallSite> sites;
  for (const CodeAttribute& code : methods) {
    if (code.method != redirection.caller) continue;
    for (const Bytecode& bytecode : decode(code.bytes)) {
      if (bytecode.opcode != Opcode::Invokevirtual && bytecode.opcode != Opcode::Invokeinterface) continue;
      const Constant callee = pool.constant(bytecode.index);
      if (callee.name == redirection.callee && callee.descriptor.starts_with('(')) {
        sites.push_back({code.start + bytecode.bci, bytecode.next - bytecode.bci, callee});
      }
    }
  }
  if (sites.size() != 1) {
    throw MalformedClass(
        fmt::format("{} calls {} {} times, not once", redirection.caller, redirection.callee, sites.size()));
  }
  return sites.front();
}

void putU2(std::span<uint8_t> bytes, size_t value) {
  if (value > UINT16_MAX) throw MalformedClass("the constant pool has no room");
  bytes[0] = value >> 8;
  bytes[1] = value & 0xFF;
}

/// Entries for the end of a pool.
struct NewConstants {
  size_t count = 0;  ///< Of the whole pool.
  std::vector<uint8_t> bytes;

  size_t add(Tag tag, std::initializer_list<size_t> numbers, std::string_view text = {}) {
    bytes.push_back(static_cast<uint8_t>(tag));
    for (const size_t number : numbers) {
      bytes.resize(bytes.size() + 2);
      putU2(std::span(bytes).last(2), number);
    }
    bytes.insert(bytes.end(), text.begin(), text.end());
    return count++;
  }

  size_t utf8(std::string_view text) { return add(Tag::Utf8, {text.size()}, text); }
};

}  // namespace

std::vector<uint8_t> redirectCalls(std::span<const uint8_t> classFile, std::span<const Redirection> redirections) {
  ByteReader reader(classFile);
  const ConstantPool pool = ClassHeader(reader).pool;
  readMembers(reader, pool);
  const std::vector<CodeAttribute> methods = readMembers(reader, pool);

  std::vector<uint8_t> patched(classFile.begin(), classFile.end());
  NewConstants added{pool.count()};
  for (const Redirection& redirection : redirections) {
    const auto [start, length, callee] = onlyCall(methods, pool, redirection);
    const std::string descriptor = fmt::format("(L{};{}", callee.className, callee.descriptor.substr(1));
    const size_t owner = added.add(Tag::Class, {added.utf8(redirection.newOwner)});
    const size_t nameAndType = added.add(Tag::NameAndType, {added.utf8(callee.name), added.utf8(descriptor)});
    const std::span<uint8_t> call = std::span(patched).subspan(start, length);
    std::ranges::fill(call, static_cast<uint8_t>(Opcode::Nop));
    call[0] = static_cast<uint8_t>(Opcode::Invokestatic);
    putU2(call.subspan(1), added.add(Tag::Methodref, {owner, nameAndType}));
  }
  putU2(std::span(patched).subspan(kPoolCountAt), added.count);
  const auto poolEnd = patched.begin() + static_cast<ptrdiff_t>(kPoolAt + pool.bytes().size());
  patched.insert(poolEnd, added.bytes.begin(), added.bytes.end());
  return patched;
}

}  // namespace sunda
