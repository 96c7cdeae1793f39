#include "bytecode/class_file.h"

#include <bit>
#include <catch2/catch.hpp>
#include <random>

#include "bytecode/class_patch.h"

namespace sunda {
namespace {

using Bytes = std::vector<uint8_t>;

Bytes operator+(Bytes a, const Bytes& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Bytes utf8(std::string_view text) {
  return Bytes{1, 0, static_cast<uint8_t>(text.size())} + Bytes(text.begin(), text.end());
}

Bytes method(uint8_t name, const Bytes& code) {
  const auto length = static_cast<uint8_t>(code.size());
  return Bytes{0, 1, 0, name, 0, 4, 0, 1,     0, 7, 0, 0, 0, static_cast<uint8_t>(length + 12),
               0, 2, 0, 2,    0, 0, 0, length} +
         code + Bytes{0, 0, 0, 0};
}

const Bytes kCall{0x2a, 0x1b, 0xb9, 0, 6, 2, 0, 0xb1};  // aload_0, iload_1, invokeinterface #6, return

/// Its methods `caller` and `take` both call Sink.take.
Bytes classFile() {
  return Bytes{0xCA, 0xFE, 0xBA, 0xBE, 0, 0, 0, 61, 0, 15} + utf8("Sink") + Bytes{7, 0, 1} + utf8("take") +
         utf8("(I)V") + Bytes{12, 0, 3, 0, 4} + Bytes{11, 0, 2, 0, 5} + utf8("Code") + utf8("caller") +  // 5 to 8
         Bytes{5, 0x80, 0, 0, 0, 0, 0, 0, 1} + Bytes{3, 0xFF, 0xFF, 0xFF, 0xFE} +                        // 9 and 11
         Bytes{4, 0xBF, 0x80, 0, 0} + Bytes{8, 0, 8} + Bytes{18, 0, 0, 0, 5} +                           // 12 to 14
         Bytes{0, 1, 0, 2, 0, 2, 0, 1, 0, 2, 0, 0, 0, 2} + method(8, kCall) + method(3, kCall) + Bytes{0, 0};
}

ClassHeader headerOf(const Bytes& bytes) {
  ByteReader reader(bytes);
  return ClassHeader(reader);
}

TEST_CASE("constants are read with their indirections followed") {
  const ClassHeader header = headerOf(classFile());
  const ConstantPool& pool = header.pool;
  CHECK(header.supertypes == std::vector<std::string>{"Sink", "Sink"});
  CHECK(pool.constant(6).kind == Constant::Kind::Method);
  CHECK(pool.constant(6).className == "Sink");
  CHECK(pool.constant(6).name == "take");
  CHECK(pool.constant(6).descriptor == "(I)V");
  CHECK(pool.constant(9).bits == 0x8000'0000'0000'0001);
  CHECK(pool.tag(10) == ConstantPool::Tag::None);
  CHECK(static_cast<int64_t>(pool.constant(11).bits) == -2);
  CHECK(pool.constant(12).bits == std::bit_cast<uint32_t>(-1.0F));
  CHECK(pool.text(13) == "caller");
  CHECK(pool.constant(14).kind == Constant::Kind::CallSite);
  CHECK_THROWS_AS(pool.utf8(2), MalformedClass);
  CHECK_THROWS_AS(pool.links(0), MalformedClass);
  CHECK_THROWS_AS(pool.constant(15), MalformedClass);
}

TEST_CASE("a redirected call becomes a static one of the same length, in the named method alone") {
  const Bytes patched = redirectCalls(classFile(), {{Redirection{"caller", "take", "Hook"}}});
  const ConstantPool pool = headerOf(patched).pool;
  const auto added = static_cast<uint8_t>(pool.count() - 1);
  CHECK(pool.constant(added).className == "Hook");
  CHECK(pool.constant(added).name == "take");
  CHECK(pool.constant(added).descriptor == "(LSink;I)V");
  const Bytes tail = method(8, {0x2a, 0x1b, 0xb8, 0, added, 0, 0, 0xb1}) + method(3, kCall) + Bytes{0, 0};
  CHECK(Bytes(patched.end() - std::ssize(tail), patched.end()) == tail);
}

TEST_CASE("a redirection that matches nothing is an error") {
  CHECK_THROWS_WITH(redirectCalls(classFile(), {{Redirection{"caller", "give", "Hook"}}}),
                    "caller calls give 0 times, not once");
}

TEST_CASE("a long needs both of its places in the pool") {
  const Bytes entry{5, 0, 0, 0, 0, 0, 0, 0, 1};
  const auto read = [&](uint16_t count) {
    ByteReader reader(entry);
    return ConstantPool(reader, count).count();
  };
  CHECK(read(3) == 3);
  CHECK_THROWS_AS(read(2), MalformedClass);
}

TEST_CASE("a damaged class file is patched or refused") {
  const Redirection redirection{"caller", "take", "Hook"};
  const Bytes whole = classFile();
  for (size_t length = 0; length < whole.size() - 2; ++length) {
    CHECK_THROWS_AS(redirectCalls(std::span(whole).first(length), {&redirection, 1}), MalformedClass);
  }
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    Bytes damaged = whole;
    damaged[random() % damaged.size()] = static_cast<uint8_t>(random());
    try {
      const Bytes patched = redirectCalls(damaged, {&redirection, 1});
      CHECK(patched.size() > whole.size());
    } catch (const MalformedClass&) {
      SUCCEED("refused");
    }
  }
}

}  // namespace
}  // namespace sunda
