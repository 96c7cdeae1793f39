// Moves between registers, between lanes, and to registers chosen at run time.
#include "gfx90a/lanewise.h"

namespace sim {
namespace {

u16 displaced(u16 index, u32 by, size_t limit) {
  if (u64{index} + by >= limit) throw IllegalOperation("a register index is out of range");
  return index + by;
}

void move(Wave& wave, const Instruction& instruction) {
  Lanes<u32> spare;
  Operand source = instruction.operands[1];
  if (wave.indexing == 0) return wave.write(instruction, wave.read(source, spare));

  const u32 by = wave.scalars[Wave::kM0] & 0xff;
  const u32 targetBy = wave.indexing == Wave::kIndexDestination ? by : 0;
  source.index = displaced(source.index, by - targetBy, Wave::kAccumulators);
  wave.write(displaced(instruction.operands[0].index, targetBy, Wave::kAccumulators), wave.read(source, spare));
}

/// Each lane fetches from the lane whose number, times four, it holds. An inactive lane gives zero.
void permute(Wave& wave, const Instruction& instruction) {
  const Lanes<u32>& addresses = wave.vectors[instruction.operands[1].index];
  const Lanes<u32>& values = wave.vectors[instruction.operands[2].index];
  const u64 active = wave.exec();
  Lanes<u32> result;
  for (int lane = 0; lane < kLanes; ++lane) {
    const u32 from = (addresses[lane] + instruction.offset) / 4 % kLanes;
    result[lane] = (active >> from & 1) != 0 ? values[from] : 0;
  }
  wave.write(instruction, result);
}

/// Adds the number of ones in the half of a lane mask that starts at `kFirstLane`, below each lane's own bit.
template <int kFirstLane>
void countBelow(Wave& wave, const Instruction& instruction) {
  const Source<u32> mask(wave, instruction.operands[1]);
  const Source<u32> start(wave, instruction.operands[2]);
  Lanes<u32> result;
  for (int lane = 0; lane < kLanes; ++lane) {
    result[lane] = start[lane] + std::popcount(mask[lane] & ((u64{1} << lane) - 1) >> kFirstLane);
  }
  wave.write(instruction, result);
}

void addIndexing(InstructionSet& set) {
  set["s_set_gpr_idx_on"] = [](Wave& wave, const Instruction& i) {
    wave.indexing = wave.scalar32(i.operands[1]);
    wave.scalars[Wave::kM0] = (wave.scalar32(i.operands[0]) & 0xff) | wave.indexing << 12;
  };
  set["s_set_gpr_idx_off"] = [](Wave& wave, const Instruction&) { wave.indexing = 0; };
  set["s_movrels_b32"] = set["s_movrels_b64"] = [](Wave& wave, const Instruction& i) {
    const u16 from = displaced(i.operands[1].index, wave.scalars[Wave::kM0], Wave::kFlatScratch);
    std::memmove(&wave.scalars[i.operands[0].index], &wave.scalars[from], i.operands[0].count * sizeof(u32));
  };
  set["s_movreld_b32"] = [](Wave& wave, const Instruction& i) {
    wave.scalars[displaced(i.operands[0].index, wave.scalars[Wave::kM0], Wave::kFlatScratch)] =
        wave.scalar32(i.operands[1]);
  };
}

}  // namespace

void addMoves(InstructionSet& set) {
  for (const char* name : {"v_mov_b32", "v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_accvgpr_mov_b32"})
    set[name] = move;
  set["v_cndmask_b32"] = lanewise([](u32 a, u32 b, bool second) { return second ? b : a; });
  set["v_swap_b32"] = [](Wave& wave, const Instruction& i) {
    wave.forActiveLanes(
        [&](int lane) { std::swap(wave.vectors[i.operands[0].index][lane], wave.vectors[i.operands[1].index][lane]); });
  };

  // These three work whether or not the lane is active.
  set["v_readlane_b32"] = [](Wave& wave, const Instruction& i) {
    wave.scalars[i.operands[0].index] = wave.vectors[i.operands[1].index][wave.scalar32(i.operands[2]) % kLanes];
  };
  set["v_readfirstlane_b32"] = [](Wave& wave, const Instruction& i) {
    wave.scalars[i.operands[0].index] = wave.vectors[i.operands[1].index][std::countr_zero(wave.exec()) % kLanes];
  };
  set["v_writelane_b32"] = [](Wave& wave, const Instruction& i) {
    wave.vectors[i.operands[0].index][wave.scalar32(i.operands[2]) % kLanes] = wave.scalar32(i.operands[1]);
  };

  set["ds_bpermute_b32"] = permute;
  set["v_mbcnt_lo_u32_b32"] = countBelow<0>;
  set["v_mbcnt_hi_u32_b32"] = countBelow<32>;
  addIndexing(set);
}

}  // namespace sim
