// The state of a wavefront, and its operands.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "gfx90a/instruction.h"
#include "gfx90a/memory.h"

namespace sim {

inline constexpr int kLanes = 64;

template <class T>
struct alignas(32) Lanes : std::array<T, kLanes> {};

/// How a 32-bit literal becomes a 64-bit operand.
enum class Widening : uint8_t { Zero, Sign, HighHalf };

struct Wave {
  enum class State : uint8_t { Running, AtBarrier, Ended };

  static constexpr u16 kFlatScratch = 102;
  static constexpr u16 kVcc = 106;
  static constexpr u16 kM0 = 124;
  static constexpr u16 kExec = 126;
  static constexpr u16 kAccumulators = 256;
  static constexpr u32 kIndexSource = 1;
  static constexpr u32 kIndexDestination = 8;

  std::array<u32, 128> scalars;
  u64 pc = 0;
  bool scc = false;
  State state = State::Running;
  /// Which operands of a move are displaced by M0.
  u32 indexing = 0;

  Memory* memory = nullptr;
  std::span<std::byte> lds;
  /// Interleaved by dwords, as on hardware.
  std::vector<Lanes<u32>> scratch;
  /// Where the kernel was told that its scratch is. Its own address arithmetic must arrive there.
  u64 scratchAddress = 0;

  std::array<Lanes<u32>, 2 * kAccumulators> vectors;

  [[nodiscard]] u64 pair(u16 index) const { return scalars[index] | u64{scalars[index + 1]} << 32; }
  void setPair(u16 index, u64 value) { std::memcpy(&scalars[index], &value, sizeof value); }
  [[nodiscard]] u64 exec() const { return pair(kExec); }

  template <class Visit>
  void forActiveLanes(Visit visit) const {
    for (u64 rest = exec(); rest != 0; rest &= rest - 1) visit(std::countr_zero(rest));
  }

  /// Of a scalar register or a constant, with no modifier applied.
  [[nodiscard]] u32 scalar32(const Operand& operand) const {
    if (operand.kind == Operand::Kind::Scalar) return scalars[operand.index];
    return operand.kind == Operand::Kind::Real ? std::bit_cast<u32>(static_cast<float>(operand.real))
                                               : static_cast<u32>(operand.integer);
  }
  [[nodiscard]] u64 scalar64(const Operand& operand, Widening widening = Widening::Zero) const;

  /// Any source, with its modifiers applied. The result is `spare`, unless it can be a register itself.
  [[nodiscard]] const Lanes<u32>& read(const Operand& operand, Lanes<u32>& spare) const;
  [[nodiscard]] const Lanes<u64>& read(const Operand& operand, Lanes<u64>& spare, Widening widening) const;

  /// Writes the active lanes of the instruction's destination.
  void write(const Instruction& instruction, const Lanes<u32>& values);
  void write(const Instruction& instruction, const Lanes<u64>& values);
  void write(u32 index, const Lanes<u32>& values);
  /// Writes a bit for each lane: whether it is active and its flag is one.
  void writeMask(const Operand& operand, const Lanes<uint8_t>& flags);
};

}  // namespace sim
