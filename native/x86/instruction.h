// x86-64 instructions, as LLVM's disassembler reads them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace sunda::x86 {

/// The code does something that the translator has no rule for.
class Untranslatable : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The parts of this process that a routine's code and constants lie in. Nothing else is ever read.
struct Image {
  std::vector<std::span<const uint8_t>> segments;
  /// Where the constants' library was loaded. Addresses are taken relative to it, so that each run of the JVM gives
  /// the same translation, and finds its kernels in the cache.
  uint64_t base = 0;

  /// To the end of the segment. Empty if there is none at `address`.
  [[nodiscard]] std::span<const uint8_t> from(uint64_t address) const;
};

struct Operand {
  enum class Kind : uint8_t { Register, Vector, Immediate, Memory };

  Kind kind = Kind::Immediate;
  uint32_t bytes = 0;
  std::optional<uint32_t> number;  ///< Of the register, or of an address's base.
  std::optional<uint32_t> index;
  uint32_t scale = 1;
  int64_t value = 0;  ///< An immediate, a displacement, or the whole address if it was relative to rip.
  bool isAbsolute = false;
  bool isHighByte = false;
  bool isThreadLocal = false;
};

struct Instruction {
  std::string mnemonic;
  std::vector<Operand> operands;  ///< The destination first.
  uint64_t next = 0;              ///< The address behind it.
};

class Disassembler {
 public:
  explicit Disassembler(const Image& image);

  /// Throws Untranslatable.
  [[nodiscard]] Instruction at(uint64_t address) const;
  /// Of a jump or a call, also one through the library's table of addresses. Nothing if it is computed.
  [[nodiscard]] std::optional<uint64_t> targetOf(const Instruction& jump) const;

 private:
  const Image& image_;
  std::unique_ptr<void, void (*)(void*)> context_;
};

}  // namespace sunda::x86
