// One attempt at some items.
//
// A mirrored slice may be cut into chunks, each a transaction with a mirror of its own and a thread that takes it
// from walk to commit. They take turns to copy in and to commit, in order, so one chunk's copy overlaps the kernel of
// the one before, and what has been committed is always the start of the slice.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <optional>

#include "runtime/launcher.h"
#include "runtime/mirror.h"
#include "runtime/pace.h"
#include "runtime/patience.h"

namespace sunda {

/// A kernel on its device.
struct LoadedKernel {
  std::shared_ptr<OpenDevice> device;
  std::shared_ptr<const KernelInfo> info;
  std::unique_ptr<Module> module;
  Walker walker;
  Shaper shaper;
};

class Slice {
 public:
  Slice(const LoadedKernel& kernel, const SliceRequest& request, const Plan& plan, const Gate::Pass& pass,
        Patience& patience);

  /// Throws DeviceError if nothing was committed, or if the heap is in doubt.
  void run();

  SliceResult result;
  Outcome outcome;
  std::exception_ptr shortage;  ///< For Fate::TooLarge.

 private:
  struct Chunk;

  /// Lets chunks in by their order, so many at a time.
  class Stage {
   public:
    explicit Stage(uint32_t atOnce) : atOnce_(atOnce) {}

    void enter(size_t index) const;
    /// May be repeated, and must be called for a chunk that never entered too.
    void leave(size_t index) { left_ |= 1U << index; }

   private:
    const uint32_t atOnce_;
    std::atomic<uint32_t> left_ = 0;
  };

  void runInPlace(Chunk& chunk);
  void runChunk(size_t index);
  [[nodiscard]] Outcome::Fate runMirrored(Chunk& chunk);
  [[nodiscard]] bool walk(Chunk& chunk, Workspace& workspace);
  [[nodiscard]] std::optional<Outcome::Fate> refusal(Chunk& chunk, const Walk& walk);
  [[nodiscard]] Launcher::Job job(const Chunk& chunk, uint64_t base) const;
  [[nodiscard]] bool copyIn(Chunk& chunk, const Mirror& mirror, Launcher& launcher, Conveyor& conveyor);
  [[nodiscard]] Outcome::Fate launchAndCommit(Chunk& chunk, Workspace& workspace, const Mirror& mirror);
  /// Nothing if its results are fit to commit.
  [[nodiscard]] std::optional<Outcome::Fate> runKernel(Chunk& chunk, Launcher& launcher, bool proves,
                                                       const std::function<void()>& meanwhile);
  [[nodiscard]] bool accept(Chunk& chunk);
  void finish(Chunk& chunk);

  const LoadedKernel& kernel_;
  OpenDevice& device_;
  const SliceRequest& request_;
  const Plan& plan_;
  const Gate::Pass& pass_;
  Patience& patience_;
  const uint64_t number_;
  const uint32_t chunksAtOnce_;

  // Two at a time where one alone would leave the host's threads or the bus idle in between.
  Stage walking_{2};
  Stage copying_{2};
  Stage queuingCopies_{1};
  Stage running_{plan_.kernelsAtOnce};
  Stage accepting_{1};
  std::atomic<Clock::time_point> lastKernelEnd_{};
  /// Chunks from this one on can no longer be committed.
  std::atomic<size_t> firstLost_ = SIZE_MAX;
  BriefMutex mutex_;
  std::exception_ptr failure_;  ///< The first chunk's.
};

}  // namespace sunda
