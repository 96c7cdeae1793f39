// What becomes of code that HotSpot's routines do not contain. MathBitsTest has the results of those that they do.
#include "x86/translator.h"

#include <catch2/catch.hpp>

namespace sunda::x86 {
namespace {

using Bytes = std::vector<uint8_t>;

Translation translated(const Bytes& code) {
  const auto address = reinterpret_cast<uintptr_t>(code.data());
  return translate({.image = {{code}, address},
                    .entry = address,
                    .usualArguments = {{1.0}},
                    .owner = "java/lang/Math",
                    .name = "exp"});
}

/// Gives one of two doubles by the argument's lowest bit.
Bytes lookUp() {
  Bytes code{0x66, 0x0f, 0x7e, 0xc0,                    // movd eax, xmm0
             0x83, 0xe0, 0x01,                          // and eax, 1
             0x48, 0x8d, 0x0d, 0x0a, 0x00, 0x00, 0x00,  // lea rcx, [rip + 10]
             0xf2, 0x0f, 0x10, 0x04, 0xc1,              // movsd xmm0, [rcx + 8*rax]
             0xc3};                                     // ret
  code.resize(48);
  code[24] = 5;
  code[32] = 7;
  code[40] = 9;
  return code;
}

TEST_CASE("a table is copied as far as its index can reach") {
  const Translation translation = translated(lookUp());
  CHECK(translation.failure.empty());
  CHECK(translation.longFields.at("usualTables") == std::vector<int64_t>{5, 7});
}

TEST_CASE("a translation does not depend on where the code was loaded") {
  const Bytes one = lookUp();
  const Bytes other = lookUp();
  CHECK(translated(one).classFile == translated(other).classFile);
}

TEST_CASE("an unknown instruction costs only the way that leads to it") {
  const Translation translation = translated({0x66, 0x0f, 0x2e, 0xc0,  // ucomisd xmm0, xmm0
                                              0x7b, 0x02,              // jnp +2
                                              0xd9, 0xfe,              // fsin
                                              0xc3});                  // ret
  CHECK(translation.failure == "the instruction fsin");
}

TEST_CASE("a call with a linker's padding is followed") {
  CHECK(translated({0x67, 0xe8, 0x01, 0x00, 0x00, 0x00,  // addr32 call +1
                    0xc3,                                // ret
                    0xf3, 0xc3})                         // rep ret
            .failure.empty());
}

TEST_CASE("a branch on a flag that no rule gives is refused") {
  CHECK_THROWS_AS(translated({0x66, 0x0f, 0x7e, 0xc0,  // movd eax, xmm0
                              0x0f, 0xaf, 0xc0,        // imul eax, eax
                              0x72, 0x01,              // jb +1
                              0xc3, 0xc3}),            // ret, ret
                  Untranslatable);
}

TEST_CASE("nothing outside the image is read") {
  CHECK_THROWS_AS(translated({0xe9, 0x00, 0x00, 0x00, 0x10}), Untranslatable);                          // jmp
  CHECK_THROWS_AS(translated({0xf2, 0x0f, 0x10, 0x05, 0x00, 0x00, 0x00, 0x10, 0xc3}), Untranslatable);  // movsd
}

}  // namespace
}  // namespace sunda::x86
