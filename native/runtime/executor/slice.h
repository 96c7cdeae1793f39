// One attempt at some items.
//
// A mirrored slice whose data mostly stays the same runs in the device's resident mirror. Another may be cut into
// chunks, each a transaction with a mirror of its own and a thread that takes it from walk to commit. They take turns
// to copy in and to commit, in order, so one chunk's copy overlaps the kernel of the one before, and what has been
// committed is always the start of the slice.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <optional>

#include "runtime/executor/device_sort.h"
#include "runtime/executor/kernel_launch.h"
#include "runtime/executor/preemption.h"
#include "runtime/executor/slice_planner.h"
#include "runtime/support/ordered_stage.h"
#include "runtime/transfer/commit.h"
#include "runtime/transfer/shared_inputs.h"

namespace sunda {

/// A kernel on its device.
struct LoadedKernel {
  std::shared_ptr<DeviceContext> device;
  std::shared_ptr<const KernelInfo> info;
  std::unique_ptr<Module> module;
  Walker walker;
  LaunchConfigurer configurer;
};

class Slice {
 public:
  Slice(const LoadedKernel& kernel, const SliceRequest& request, const SlicePlan& plan, const GcLock::Held& held,
        Preemption& preemption);

  /// Throws DeviceError if nothing was committed, or if the heap is in doubt.
  void run();

  SliceResult result;
  SliceOutcome outcome;
  std::vector<uint64_t> restart;  ///< For Status::LaneExited: see LaneExits.
  std::exception_ptr shortage;    ///< For Status::TooLarge.

 private:
  struct Chunk;

  void runInPlace(Chunk& chunk);
  void runChunk(size_t index);
  /// A chunk's whole way, from walk to commit.
  [[nodiscard]] SliceOutcome::Status runMirrored(Chunk& chunk);
  /// Finds the chunk a mirror, and pins for what has to move.
  void provide(Chunk& chunk, Walk& walk, Mirror& mirror);
  [[nodiscard]] uint64_t store(Chunk& chunk, Commit& commit);
  /// For a collection, or because a chunk before it was not committed whole.
  [[nodiscard]] bool isAbandoned(const Chunk& chunk) const;
  [[nodiscard]] bool walk(Chunk& chunk, Workspace& workspace);
  [[nodiscard]] std::optional<SliceOutcome::Status> refusal(Chunk& chunk, const Walk& walk, const FieldColumns& columns,
                                                            const OwnerTags& tags);
  [[nodiscard]] KernelLaunch::Job job(const Chunk& chunk, uint64_t base) const;
  /// False if the first chunk's copy has come to nothing.
  [[nodiscard]] bool borrow(const Mirror& mirror, TransferQueue& transfers);
  [[nodiscard]] bool copyIn(Chunk& chunk, Mirror& mirror, KernelLaunch& launch, TransferQueue& transfers);
  /// Zero if unknown.
  [[nodiscard]] Clock::duration kernelTimeFor(int64_t items) const;
  void awaitTailOfLastKernel(const Chunk& chunk);
  /// Nothing if its results are fit to commit.
  [[nodiscard]] std::optional<SliceOutcome::Status> runKernel(Chunk& chunk, KernelLaunch& launch,
                                                              uint64_t bytesToMoveBack, bool skipsWriteOnly,
                                                              const std::function<void()>& meanwhile);
  /// False if it has given up.
  [[nodiscard]] bool runSort(Chunk& chunk, const DeviceSort& sort, TransferQueue& transfers);
  [[nodiscard]] std::optional<SliceOutcome::Status> judgeLanes(Chunk& chunk, KernelLaunch& launch);
  [[nodiscard]] bool accept(Chunk& chunk);
  void finish(Chunk& chunk);

  const LoadedKernel& kernel_;
  DeviceContext& device_;
  const SliceRequest& request_;
  const SlicePlan& plan_;
  const GcLock::Held& held_;
  Preemption& preemption_;
  const uint64_t number_;
  const uint32_t chunksAtOnce_;

  OrderedStage working_{chunksAtOnce_};
  // Two at a time where one alone would leave the host's threads or the bus idle in between.
  OrderedStage walking_{2};
  OrderedStage copying_{2};
  /// New memory, mappings and pins take milliseconds each, and cannot be given up. The driver makes one at a time
  /// anyway.
  OrderedStage providing_{1};
  OrderedStage queuingCopies_{1};
  OrderedStage launching_{1};
  OrderedStage running_{2};
  OrderedStage accepting_{1};
  std::optional<SharedInputs> sharedInputs_;  ///< Set before the first chunk queues its copies.
  std::atomic<Clock::time_point> lastLaunch_{};
  std::atomic<Clock::time_point> lastKernelEnd_{};
  /// Chunks from this one on can no longer be committed.
  std::atomic<size_t> firstLost_ = SIZE_MAX;
  AdaptiveMutex mutex_;
  uint64_t recurringBytes_ = 0;  ///< See SliceCosts::busTime.
  std::exception_ptr failure_;   ///< The first chunk's.
};

}  // namespace sunda
