// Loads, stores and atomics, in every address space.
#include <atomic>

#include "gfx90a/address_spaces.h"

namespace sim {
namespace {

template <size_t kCount>
using Dwords = std::array<u32, kCount>;

template <class Space, size_t kCount>
void loadDwords(Wave& wave, const Instruction& instruction) {
  const Space space(wave, instruction, &instruction.operands[1], false);
  Lanes<u32>* target = &wave.vectors[instruction.operands[0].index];
  wave.forActiveLanes([&](int lane) {
    Dwords<kCount> data;
    if (space.isInterleaved(lane)) {
      for (u32 i = 0; i < kCount; ++i) std::memcpy(&data[i], space.at(lane, 4 * i, 4, false), 4);
    } else {
      std::memcpy(&data, space.at(lane, 0, sizeof data, false), sizeof data);
    }
    for (u32 i = 0; i < kCount; ++i) target[i][lane] = data[i];
  });
}

template <class Space, size_t kCount>
void storeDwords(Wave& wave, const Instruction& instruction) {
  const Space space(wave, instruction, instruction.operands.data(), true);
  const Lanes<u32>* source = &wave.vectors[instruction.operands[Space::kStoredOperand].index];
  wave.forActiveLanes([&](int lane) {
    Dwords<kCount> data;
    for (u32 i = 0; i < kCount; ++i) data[i] = source[i][lane];
    if (space.isInterleaved(lane)) {
      for (u32 i = 0; i < kCount; ++i) std::memcpy(space.at(lane, 4 * i, 4, true), &data[i], 4);
    } else {
      std::memcpy(space.at(lane, 0, sizeof data, true), &data, sizeof data);
    }
  });
}

template <class Space, class T>
void loadNarrow(Wave& wave, const Instruction& instruction) {
  const Space space(wave, instruction, &instruction.operands[1], false);
  wave.forActiveLanes([&](int lane) {
    T value;
    std::memcpy(&value, space.at(lane, 0, sizeof value, false), sizeof value);
    wave.vectors[instruction.operands[0].index][lane] = i32{value};
  });
}

template <class Space, class T, int kShift = 0>
void storeNarrow(Wave& wave, const Instruction& instruction) {
  const Space space(wave, instruction, instruction.operands.data(), true);
  wave.forActiveLanes([&](int lane) {
    const T value = wave.vectors[instruction.operands[Space::kStoredOperand].index][lane] >> kShift;
    std::memcpy(space.at(lane, 0, sizeof value, true), &value, sizeof value);
  });
}

template <class Space>
void addLoadsAndStores(InstructionSet& set, const std::string& prefix) {
  set[prefix + "_load_ubyte"] = loadNarrow<Space, uint8_t>;
  set[prefix + "_load_sbyte"] = loadNarrow<Space, int8_t>;
  set[prefix + "_load_ushort"] = loadNarrow<Space, u16>;
  set[prefix + "_load_sshort"] = loadNarrow<Space, i16>;
  set[prefix + "_load_dword"] = loadDwords<Space, 1>;
  set[prefix + "_load_dwordx2"] = loadDwords<Space, 2>;
  set[prefix + "_load_dwordx3"] = loadDwords<Space, 3>;
  set[prefix + "_load_dwordx4"] = loadDwords<Space, 4>;
  set[prefix + "_store_byte"] = storeNarrow<Space, uint8_t>;
  set[prefix + "_store_byte_d16_hi"] = storeNarrow<Space, uint8_t, 16>;
  set[prefix + "_store_short"] = storeNarrow<Space, u16>;
  set[prefix + "_store_short_d16_hi"] = storeNarrow<Space, u16, 16>;
  set[prefix + "_store_dword"] = storeDwords<Space, 1>;
  set[prefix + "_store_dwordx2"] = storeDwords<Space, 2>;
  set[prefix + "_store_dwordx3"] = storeDwords<Space, 3>;
  set[prefix + "_store_dwordx4"] = storeDwords<Space, 4>;
}

/// Two elements of `kCount` dwords, at offsets that count in `kStride` elements.
template <bool kWrite, u32 kCount, u32 kStride>
void groupPair(Wave& wave, const Instruction& instruction) {
  const auto& operands = instruction.operands;
  wave.forActiveLanes([&](int lane) {
    const u32 address = wave.vectors[operands[kWrite ? 0 : 1].index][lane];
    for (u32 element = 0; element < 2; ++element) {
      const u32 offset = element == 0 ? instruction.offset : instruction.secondOffset;
      std::byte* bytes = inLds(wave, address + offset * kStride * kCount * 4, kCount * 4);
      const u32 first = kWrite ? operands[1 + element].index : operands[0].index + element * kCount;
      for (size_t i = 0; i < kCount; ++i) {
        void* inRegister = &wave.vectors[first + i][lane];
        std::memcpy(kWrite ? bytes + 4 * i : inRegister, kWrite ? inRegister : bytes + 4 * i, 4);
      }
    }
  });
}

template <u32 kCount>
void addGroupDwords(InstructionSet& set) {
  const std::string bits = "_b" + std::to_string(32 * kCount);
  set["ds_read" + bits] = loadDwords<GroupSpace, kCount>;
  set["ds_write" + bits] = storeDwords<GroupSpace, kCount>;
  if constexpr (kCount <= 2) {
    set["ds_read2" + bits] = groupPair<false, kCount, 1>;
    set["ds_read2st64" + bits] = groupPair<false, kCount, 64>;
    set["ds_write2" + bits] = groupPair<true, kCount, 1>;
    set["ds_write2st64" + bits] = groupPair<true, kCount, 64>;
  }
}

void addGroupAccess(InstructionSet& set) {
  addGroupDwords<1>(set);
  addGroupDwords<2>(set);
  addGroupDwords<3>(set);
  addGroupDwords<4>(set);
  set["ds_read_u8"] = loadNarrow<GroupSpace, uint8_t>;
  set["ds_read_i8"] = loadNarrow<GroupSpace, int8_t>;
  set["ds_read_u16"] = loadNarrow<GroupSpace, u16>;
  set["ds_read_i16"] = loadNarrow<GroupSpace, i16>;
  set["ds_write_b8"] = storeNarrow<GroupSpace, uint8_t>;
  set["ds_write_b16"] = storeNarrow<GroupSpace, u16>;
  set["ds_write_b8_d16_hi"] = storeNarrow<GroupSpace, uint8_t, 16>;
  set["ds_write_b16_d16_hi"] = storeNarrow<GroupSpace, u16, 16>;
}

void scalarLoad(Wave& wave, const Instruction& instruction) {
  const auto& [target, base, offset, unused, alsoUnused] = instruction.operands;
  const i64 displacement = offset.kind == Operand::Kind::Scalar ? wave.scalar32(offset) : offset.integer;
  const u64 address = wave.scalar64(base) + displacement + instruction.offset;
  // Hardware would drop the low bits, and load something else.
  if (address % 4 != 0) throw IllegalOperation("a scalar load is misaligned");
  const size_t size = target.count * sizeof(u32);
  std::memcpy(&wave.scalars[target.index], wave.memory->at(address, size, false), size);
}

/// PCI Express has atomic additions, swaps and compare-and-swaps, and no others.
enum class OverBus : uint8_t { Atomic, NotAtomic };

void checkAtomic(Memory& memory, u64 address, size_t size, OverBus overBus) {
  if (address % size != 0) throw IllegalOperation("an atomic is misaligned");
  const Mapping& mapping = memory.mappingAt(address);
  if (!mapping.onHost) return;
  if (!mapping.fineGrained) throw IllegalOperation("the host would not see an atomic in its coarse-grained memory");
  if (overBus == OverBus::NotAtomic && machine().gpu(memory.node()).discrete) {
    throw IllegalOperation("this operation is not atomic across the bus");
  }
}

template <class T>
T inRegisters(const Wave& wave, u32 index, int lane) {
  return static_cast<T>(sizeof(T) == 8 ? wave.vectors[index][lane] | u64{wave.vectors[index + 1][lane]} << 32
                                       : wave.vectors[index][lane]);
}

/// `Update` gives the new value from the old one and the data, which for a compare-and-swap is twice as wide.
template <class T, OverBus kOverBus, class Update>
void atomic(Wave& wave, const Instruction& instruction) {
  constexpr u32 kRegisters = sizeof(T) / 4;
  const Operand* address = &instruction.operands[instruction.globallyCoherent ? 1 : 0];
  const GlobalSpace space(wave, instruction, address, true);
  wave.forActiveLanes([&](int lane) {
    checkAtomic(*wave.memory, space.address(lane), sizeof(T), kOverBus);
    const std::atomic_ref cell(*reinterpret_cast<T*>(space.at(lane, 0, sizeof(T), true)));
    const T data = inRegisters<T>(wave, address[1].index, lane);
    const T expected = inRegisters<T>(wave, address[1].index + kRegisters, lane);
    T old = cell.load();
    while (!cell.compare_exchange_weak(old, Update()(old, data, expected))) {
    }
    for (u32 i = 0; instruction.globallyCoherent && i < kRegisters; ++i) {
      wave.vectors[instruction.operands[0].index + i][lane] = static_cast<u64>(old) >> 32 * i;
    }
  });
}

template <class U>
void addAtomics(InstructionSet& set, const std::string& suffix) {
  using I = std::make_signed_t<U>;
  using enum OverBus;
  const auto add = [&](const std::string& name, Handler handler) {
    set["global_atomic_" + name + suffix] = set["flat_atomic_" + name + suffix] = handler;
  };
  add("add", atomic<U, Atomic, decltype([](U old, U data, U) { return old + data; })>);
  add("swap", atomic<U, Atomic, decltype([](U, U data, U) { return data; })>);
  add("cmpswap", atomic<U, Atomic, decltype([](U old, U data, U expected) { return old == expected ? data : old; })>);
  add("sub", atomic<U, NotAtomic, decltype([](U old, U data, U) { return old - data; })>);
  add("and", atomic<U, NotAtomic, decltype([](U old, U data, U) { return old & data; })>);
  add("or", atomic<U, NotAtomic, decltype([](U old, U data, U) { return old | data; })>);
  add("xor", atomic<U, NotAtomic, decltype([](U old, U data, U) { return old ^ data; })>);
  add("umin", atomic<U, NotAtomic, decltype([](U old, U data, U) { return std::min(old, data); })>);
  add("umax", atomic<U, NotAtomic, decltype([](U old, U data, U) { return std::max(old, data); })>);
  add("smin", atomic<I, NotAtomic, decltype([](I old, I data, I) { return std::min(old, data); })>);
  add("smax", atomic<I, NotAtomic, decltype([](I old, I data, I) { return std::max(old, data); })>);
}

}  // namespace

void addMemoryAccess(InstructionSet& set) {
  addLoadsAndStores<GlobalSpace>(set, "global");
  addLoadsAndStores<FlatSpace>(set, "flat");
  addLoadsAndStores<PrivateSpace>(set, "buffer");
  addGroupAccess(set);
  addAtomics<u32>(set, "");
  addAtomics<u64>(set, "_x2");
  for (const char* width : {"", "x2", "x4", "x8", "x16"}) set[std::string("s_load_dword") + width] = scalarLoad;
}

}  // namespace sim
