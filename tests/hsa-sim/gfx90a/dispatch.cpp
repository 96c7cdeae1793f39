#include "gfx90a/dispatch.h"

#include <fmt/format.h>

#include <algorithm>

#include "machine.h"

namespace sim {
namespace {

using namespace llvm::amdhsa;

/// Short enough for waves to overtake each other inside an item.
constexpr u32 kTurn = 1000;
constexpr u32 kResidentWaves = Machine::kComputeUnits * Machine::kSimdsPerUnit * Machine::kWavesPerSimd;
/// What registers and scratch hold before the kernel writes them.
constexpr u32 kGarbage = 0xdeadbeef;
constexpr u64 kScratchBase = u64{0x5c} << 40;

u32 fieldOf(u32 word, u32 mask) { return (word & mask) >> std::countr_zero(mask); }
u32 divideUp(u32 a, u32 b) { return (a + b - 1) / b; }

void require(bool condition, const char* complaint) {
  if (!condition) throw IllegalOperation(complaint);
}

}  // namespace

Dispatch::Dispatch(u32 node, const hsa_kernel_dispatch_packet_t& packet, const amd_queue_t& queue, Code& code)
    : packet_(packet), queue_(queue), code_(code), memory_(node) {
  try {
    require(packet.kernel_object % 64 == 0, "the kernel descriptor is misaligned");
    std::memcpy(&kernel_, memory_.at(packet.kernel_object, sizeof kernel_, false), sizeof kernel_);
    runtimesOwn_ = memory_.mappingAt(packet.kernel_object).onHost;
    checkPacket();
    if (!runtimesOwn_) checkKernel();
  } catch (const IllegalOperation& error) {
    violation(fmt::format("bad dispatch: {}", error.what()));
  }
  vectorRegisters_ = 4 * (fieldOf(kernel_.compute_pgm_rsrc3, COMPUTE_PGM_RSRC3_GFX90A_ACCUM_OFFSET) + 1);
  const u32 all = 8 * (fieldOf(kernel_.compute_pgm_rsrc1, COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT) + 1);
  accumulators_ = all - std::min(all, vectorRegisters_);
  wavesPerGroup_ = divideUp(packet.workgroup_size_x, kLanes);
  scratchDwords_ = divideUp(packet.private_segment_size, 4);
}

void Dispatch::checkPacket() {
  require((packet_.setup & 3) != 0, "the grid has no dimensions");
  require(packet_.grid_size_y == 1 && packet_.grid_size_z == 1 && packet_.workgroup_size_y == 1 &&
              packet_.workgroup_size_z == 1,
          "only grids of one dimension are simulated");
  require(packet_.workgroup_size_x > 0 && packet_.workgroup_size_x <= 1024, "the workgroup's size is out of range");
  require(packet_.grid_size_x > 0, "the grid is empty");
  require(packet_.group_segment_size <= Machine::kLdsBytes, "the group segment is too large");
  require(packet_.reserved0 == 0 && packet_.reserved2 == 0, "a reserved field is not zero");
}

void Dispatch::checkKernel() {
  require(packet_.private_segment_size >= kernel_.private_segment_fixed_size, "the private segment is too small");
  require(packet_.group_segment_size >= kernel_.group_segment_fixed_size, "the group segment is too small");
  require(fieldOf(kernel_.compute_pgm_rsrc1, COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_32) == FLOAT_DENORM_MODE_FLUSH_NONE &&
              fieldOf(kernel_.compute_pgm_rsrc1, COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_16_64) ==
                  FLOAT_DENORM_MODE_FLUSH_NONE &&
              fieldOf(kernel_.compute_pgm_rsrc1,
                      COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_32 | COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_16_64) == 0 &&
              fieldOf(kernel_.compute_pgm_rsrc1, COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_IEEE_MODE) == 1,
          "the kernel does not ask for IEEE arithmetic with denormals");

  const auto arguments = reinterpret_cast<u64>(packet_.kernarg_address);
  if (kernel_.kernarg_size == 0) return;
  require(arguments % 16 == 0, "the argument block is not aligned to 16 bytes");
  const Mapping& mapping = memory_.mappingAt(arguments);
  require(mapping.forArguments, "the argument block is not from the pool for kernel arguments");
  require(arguments + kernel_.kernarg_size <= mapping.end, "the argument block is too short");
}

void Dispatch::setUpScalars(Wave& wave, u32 waveInGrid) const {
  const u32 waveOffset = waveInGrid % kResidentWaves * scratchDwords_ * sizeof(Lanes<u32>);
  wave.scratchAddress = kScratchBase + waveOffset;

  u32 next = 0;
  const auto user = [&](u32 property, u64 value, u32 registers) {
    if ((kernel_.kernel_code_properties & property) == 0) return;
    std::memcpy(&wave.scalars[next], &value, std::min<size_t>(sizeof value, registers * sizeof(u32)));
    next += registers;
  };
  user(KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER, kScratchBase, 4);
  user(KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_PTR, reinterpret_cast<u64>(&packet_), 2);
  user(KERNEL_CODE_PROPERTY_ENABLE_SGPR_QUEUE_PTR, reinterpret_cast<u64>(&queue_), 2);
  user(KERNEL_CODE_PROPERTY_ENABLE_SGPR_KERNARG_SEGMENT_PTR, reinterpret_cast<u64>(packet_.kernarg_address), 2);
  user(KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_ID, queue_.read_dispatch_id, 2);
  user(KERNEL_CODE_PROPERTY_ENABLE_SGPR_FLAT_SCRATCH_INIT, kScratchBase, 2);
  user(KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_SIZE, packet_.private_segment_size, 1);

  next = fieldOf(kernel_.compute_pgm_rsrc2, COMPUTE_PGM_RSRC2_USER_SGPR_COUNT);
  const auto system = [&](u32 property, u32 value) {
    if ((kernel_.compute_pgm_rsrc2 & property) != 0) wave.scalars[next++] = value;
  };
  system(COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X, waveInGrid / wavesPerGroup_);
  system(COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Y, 0);
  system(COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Z, 0);
  system(COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_INFO, kGarbage);
  system(COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT, waveOffset);
}

void Dispatch::startGroup() {
  const u32 id = nextGroup_++;
  const u32 threads = std::min<u32>(packet_.workgroup_size_x, packet_.grid_size_x - id * packet_.workgroup_size_x);
  Group& group = resident_.emplace_back();
  group.lds.assign(packet_.group_segment_size, std::byte{0xde});
  Lanes<u32> garbage;
  garbage.fill(kGarbage);

  for (u32 first = 0; first < threads; first += kLanes) {
    Wave& wave = *group.waves.emplace_back(std::make_unique_for_overwrite<Wave>());
    wave.pc = packet_.kernel_object + kernel_.kernel_code_entry_byte_offset;
    wave.memory = &memory_;
    wave.lds = group.lds;
    wave.scratch.assign(scratchDwords_, garbage);
    wave.scalars.fill(kGarbage);
    std::fill_n(wave.vectors.begin(), vectorRegisters_, garbage);
    setUpScalars(wave, id * wavesPerGroup_ + first / kLanes);
    wave.setPair(Wave::kExec, ~u64{0} >> (kLanes - std::min<u32>(kLanes, threads - first)));
    for (int lane = 0; lane < kLanes; ++lane) wave.vectors[0][lane] = first + lane;
  }
}

void Dispatch::takeTurn(Wave& wave) {
  Instruction* running = nullptr;
  try {
    Instruction* next = &code_.at(wave.pc, memory_);
    for (u32 left = kTurn; left > 0; --left) {
      running = next;
      require(running->vectorRegisters <= vectorRegisters_ && running->accumulators <= accumulators_,
              "the kernel did not ask for this register");
      wave.pc = running->end;
      running->run(wave, *running);
      ++instructions_;
      if (wave.state != Wave::State::Running) return;
      if (wave.pc == running->end && running->next == nullptr) running->next = &code_.at(wave.pc, memory_);
      next = wave.pc == running->end ? running->next : &code_.at(wave.pc, memory_);
    }
  } catch (const IllegalOperation& error) {
    violation(
        fmt::format("{}, at or after '{}'", error.what(), running != nullptr ? running->text : "the start of a turn"));
  }
}

bool Dispatch::advance() {
  const u32 groups = divideUp(packet_.grid_size_x, packet_.workgroup_size_x);
  while (nextGroup_ < groups && (resident_.size() + 1) * wavesPerGroup_ <= kResidentWaves) startGroup();

  for (Group& group : resident_) {
    const auto isIn = [](Wave::State state) { return [state](const auto& wave) { return wave->state == state; }; };
    const bool barrierOpens = std::ranges::all_of(group.waves, isIn(Wave::State::AtBarrier));
    for (const auto& wave : group.waves) {
      if (barrierOpens) wave->state = Wave::State::Running;
      if (wave->state == Wave::State::Running) takeTurn(*wave);
    }
    std::erase_if(group.waves, isIn(Wave::State::Ended));
  }
  resident_.remove_if([](const Group& group) { return group.waves.empty(); });
  return nextGroup_ < groups || !resident_.empty();
}

}  // namespace sim
