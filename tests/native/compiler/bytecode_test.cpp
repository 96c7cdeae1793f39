#include <catch2/catch.hpp>

#include "bytecode/decoder.h"
#include "bytecode/linking.h"
#include "frontend/state/method_flow.h"

using namespace sunda;
using enum Opcode;

namespace {

uint8_t byte(Opcode opcode) { return static_cast<uint8_t>(opcode); }

Method& declare(Class& type, uint16_t flags) { return type.methods.emplace_back(Method{&type, "m", "()V", {flags}}); }

}  // namespace

TEST_CASE("the decoder gives instructions in their plain form") {
  const auto code = decode(std::vector<uint8_t>{byte(IconstM1), byte(Dload2), byte(Wide), byte(Iinc), 1, 2, 0xFF, 0xFE,
                                                byte(Goto), 0xFF, 0xF9});
  REQUIRE(code.size() == 4);
  CHECK((code[0].opcode == Sipush && code[0].value == -1));
  CHECK((code[1].opcode == Dload && code[1].index == 2));
  CHECK((code[2].opcode == Iinc && code[2].index == 258 && code[2].value == -2));
  CHECK(code[3].target == 1);
  CHECK_THROWS_AS(decode(std::vector<uint8_t>{byte(Sipush), 0}), MalformedClass);
  CHECK_THROWS_AS(decode(std::vector<uint8_t>{byte(Goto), 0, 9}), MalformedClass);
}

TEST_CASE("a handler keeps a local alive, and a jump into a loop is noticed") {
  const Method method;
  Code code{.bytes = {byte(Nop), byte(Return), byte(Iload0), byte(Ireturn)}, .maxLocals = 1};
  CHECK_FALSE(frontend::MethodFlow(method, code).isLive(0, 0));
  code.handlers = {{.start = 0, .end = 1, .target = 2}};
  CHECK(frontend::MethodFlow(method, code).isLive(0, 0));

  code = {.bytes = {byte(Iload0), byte(Ifeq), 0, 4, byte(Nop), byte(Goto), 0xFF, 0xFF}, .maxLocals = 1};
  CHECK_FALSE(frontend::MethodFlow(method, code).reducible);
}

TEST_CASE("a package-private method is overridden only from its package") {
  Class base{.name = "a/Base"};
  Class stranger{.name = "b/Stranger", .super = &base};
  Class neighbour{.name = "a/Neighbour", .super = &stranger};
  const Method& original = declare(base, 0);
  declare(stranger, 1);
  const Method& overriding = declare(neighbour, 1);
  CHECK(selectMethod(stranger, original) == &original);
  CHECK(selectMethod(neighbour, original) == &overriding);
}

TEST_CASE("the most specific default method is selected, and two are an error") {
  Class top{.name = "Top"};
  Class below{.name = "Below", .interfaces = {&top}};
  Class other{.name = "Other"};
  const Method& general = declare(top, 1);
  const Method& specific = declare(below, 1);
  declare(other, 1);
  CHECK(selectMethod({.name = "One", .interfaces = {&top, &below}}, general) == &specific);
  CHECK(selectMethod({.name = "Two", .interfaces = {&below, &other}}, general) == nullptr);
}
