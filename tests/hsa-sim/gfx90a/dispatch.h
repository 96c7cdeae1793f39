// One kernel dispatch: checks the packet, starts wavefronts as the hardware would, and lets them take turns.
#pragma once

#include <hsa/amd_hsa_queue.h>
#include <llvm/Support/AMDHSAKernelDescriptor.h>

#include <list>
#include <memory>
#include <vector>

#include "gfx90a/code.h"
#include "gfx90a/wave.h"

namespace sim {

class Dispatch {
 public:
  Dispatch(u32 node, const hsa_kernel_dispatch_packet_t& packet, const amd_queue_t& queue, Code& code);

  /// Gives each resident wave one turn. False once the grid is finished.
  bool advance();

  /// The runtime keeps its copy kernels in host memory, and loads all others into the GPU's.
  [[nodiscard]] bool isRuntimesOwn() const { return runtimesOwn_; }
  [[nodiscard]] u64 instructions() const { return instructions_; }

 private:
  struct Group {
    std::vector<std::unique_ptr<Wave>> waves;
    std::vector<std::byte> lds;
  };

  void checkPacket();
  void checkKernel();
  void startGroup();
  void setUpScalars(Wave& wave, u32 waveInGrid) const;
  void takeTurn(Wave& wave);

  const hsa_kernel_dispatch_packet_t& packet_;
  const amd_queue_t& queue_;
  Code& code_;
  Memory memory_;
  llvm::amdhsa::kernel_descriptor_t kernel_{};
  bool runtimesOwn_ = false;
  u32 vectorRegisters_ = 0;
  u32 accumulators_ = 0;
  u32 wavesPerGroup_ = 0;
  u32 scratchDwords_ = 0;

  u32 nextGroup_ = 0;
  std::list<Group> resident_;
  u64 instructions_ = 0;
};

}  // namespace sim
