// How each encoding of a memory instruction names its operands and finds each lane's bytes.
#pragma once

#include <fmt/format.h>

#include "gfx90a/lanewise.h"
#include "machine.h"

namespace sim {

/// Every access is of at most one dword, since a lane's scratch is not contiguous.
inline std::byte* inScratch(Wave& wave, int lane, u32 offset, u32 size) {
  if (offset / 4 >= wave.scratch.size()) {
    throw IllegalOperation(
        fmt::format("offset {} is outside the private segment of {} bytes", offset, 4 * wave.scratch.size()));
  }
  if (offset % 4 + size > 4) throw IllegalOperation("a private access is misaligned");
  return reinterpret_cast<std::byte*>(&wave.scratch[offset / 4][lane]) + offset % 4;
}

inline std::byte* inLds(const Wave& wave, u32 offset, u32 size) {
  if (u64{offset} + size > wave.lds.size())
    throw IllegalOperation(fmt::format("offset {} is outside the group segment", offset));
  return &wave.lds[offset];
}

/// `global_op [result], address, [data], base`.
class GlobalSpace {
 public:
  static constexpr size_t kStoredOperand = 1;

  GlobalSpace(Wave& wave, const Instruction& instruction, const Operand* address, bool hasData)
      : wave_(wave),
        low_(wave.vectors[address->index]),
        high_(wave.vectors[address->index + 1]),
        wide_(address->count == 2),
        base_(instruction.offset + wave.scalar64(address[hasData ? 2 : 1])) {}

  [[nodiscard]] u64 address(int lane) const { return base_ + low_[lane] + (wide_ ? u64{high_[lane]} << 32 : 0); }
  [[nodiscard]] static bool isInterleaved(int) { return false; }
  [[nodiscard]] std::byte* at(int lane, u32 offset, u32 size, bool write) const {
    return wave_.memory->at(address(lane) + offset, size, write);
  }

 protected:
  [[nodiscard]] Wave& wave() const { return wave_; }

 private:
  Wave& wave_;
  const Lanes<u32>& low_;
  const Lanes<u32>& high_;
  bool wide_;
  u64 base_;
};

/// `flat_op [result], address, [data]`: global memory, but for two apertures.
class FlatSpace : public GlobalSpace {
 public:
  using GlobalSpace::GlobalSpace;

  [[nodiscard]] bool isInterleaved(int lane) const { return address(lane) >> 32 == Machine::kScratchAperture >> 32; }
  [[nodiscard]] std::byte* at(int lane, u32 offset, u32 size, bool write) const {
    const u64 flat = address(lane) + offset;
    if (flat >> 32 == Machine::kLdsAperture >> 32) return inLds(wave(), static_cast<u32>(flat), size);
    if (!isInterleaved(lane)) return wave().memory->at(flat, size, write);
    if (wave().pair(Wave::kFlatScratch) != wave().scratchAddress) throw IllegalOperation("flat scratch is not set up");
    return inScratch(wave(), lane, static_cast<u32>(flat), size);
  }
};

/// `buffer_op data, offset, descriptor, wave's offset`. The only buffer is the private segment.
class PrivateSpace {
 public:
  static constexpr size_t kStoredOperand = 0;

  PrivateSpace(Wave& wave, const Instruction& instruction, const Operand*, bool)
      : wave_(wave), offsets_(wave, instruction.operands[1]) {
    constexpr u64 kBaseMask = (u64{1} << 48) - 1;
    const u64 start = (wave.pair(instruction.operands[2].index) & kBaseMask) + wave.scalar32(instruction.operands[3]);
    const u64 forAllLanes = start - wave.scratchAddress;
    if (forAllLanes > UINT32_MAX || forAllLanes % sizeof(Lanes<u32>) != 0) {
      throw IllegalOperation("the buffer is not this wave's private segment");
    }
    base_ = forAllLanes / kLanes + instruction.offset;
  }

  [[nodiscard]] static bool isInterleaved(int) { return true; }
  [[nodiscard]] std::byte* at(int lane, u32 offset, u32 size, bool) const {
    return inScratch(wave_, lane, base_ + offsets_[lane] + offset, size);
  }

 private:
  Wave& wave_;
  Source<u32> offsets_;
  u32 base_;
};

/// `ds_op [result], address, [data]`.
class GroupSpace {
 public:
  static constexpr size_t kStoredOperand = 1;

  GroupSpace(Wave& wave, const Instruction& instruction, const Operand* address, bool)
      : wave_(wave), addresses_(wave.vectors[address->index]), base_(instruction.offset) {}

  [[nodiscard]] static bool isInterleaved(int) { return false; }
  [[nodiscard]] std::byte* at(int lane, u32 offset, u32 size, bool) const {
    return inLds(wave_, base_ + addresses_[lane] + offset, size);
  }

 private:
  Wave& wave_;
  const Lanes<u32>& addresses_;
  u32 base_;
};

}  // namespace sim
