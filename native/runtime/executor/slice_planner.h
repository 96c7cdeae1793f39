// The one place that chooses the size and form of a kernel's slices: within the bounds of the request and of a launch,
// from how its earlier slices went.
#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "runtime/executor/group_choice.h"
#include "runtime/executor/launch_config.h"
#include "runtime/executor/thinning_choice.h"
#include "runtime/support/backoff.h"
#include "runtime/support/thread_pool.h"

namespace sunda {

/// How a slice went.
struct SliceOutcome {
  /// What became of its first chunk that was not committed whole.
  enum class Status : uint8_t {
    Whole,
    Stopped,            ///< Committed as far as it got.
    Dropped,            ///< For a collection, or at the caller's word.
    SpeculationFailed,  ///< It counted on every item to finish, and left a record.
    LaneExited,         ///< It was spread, and an item exited in its loop.
    LanesFailed,        ///< It was spread, and cannot be.
    RecordsFull,        ///< It was spread, and its lanes left more records than there is room for.
    TimedOut,           ///< It was spread or counted on every item to finish, and ran out of time.
    GroupFailed,        ///< Its items had groups of threads, and one would have exited.
    TooLarge,           ///< For the device's memory.
    TooCostly,          ///< For a collection to wait for its commit, or for the host to hold its lists.
  };

  Status status = Status::Whole;
  int64_t itemsRun = 0;  ///< Committed or not.
  bool hadRecords = false;
  std::optional<uint32_t> conflict;    ///< If it was dropped because two items met: the exit that names the store.
  int64_t itemsBeforeExit = 0;         ///< For LaneExited.
  bool outlasted = false;              ///< Items ran for longer than a collection could wait.
  std::optional<bool> haveMergesPaid;  ///< See Commit.
  Clock::duration kernelTime{};
  Clock::duration time{};
  uint64_t footprintBytes = 0;  ///< Over all chunks.
  uint64_t bytesBothWays = 0;   ///< Likewise: see Walk.
  uint64_t savedBytes = 0;      ///< Likewise: see ResidentMirror::Finding.
  uint64_t bytesCopied = 0;
  uint64_t commonBytes = 0;  ///< Of each chunk's: see SharedInputs.
  /// The share of what is allowed, had all chunks been like the largest.
  double memoryLoad = 0;
  double commitLoad = 0;
};

class SlicePlanner {
 public:
  struct Traits {
    bool mirrored = false;
    bool hasWindows = false;  ///< See Walker.
    bool hasObjectWindows = false;
    double busSpeed = 0;
    bool tracksPages = false;
    bool sorts = false;  ///< So that its slices are to be as few as the device's memory allows.
  };

  SlicePlanner(const LaunchConfigurer& configurer, Traits traits);

  [[nodiscard]] SlicePlan plan(const SliceRequest& request);
  void learn(const SlicePlan& plan, const SliceOutcome& outcome);
  /// For a slice of which nothing was committed: a plan that is sure to be more modest, if one could do better.
  /// `earlier` is the plan and outcome before that, if there was one.
  [[nodiscard]] std::optional<SlicePlan> replan(SlicePlan plan, const SliceOutcome& outcome,
                                                const std::optional<std::pair<SlicePlan, SliceOutcome>>& earlier);

 private:
  [[nodiscard]] int64_t mostItems(const SliceRequest& request, const SlicePlan& plan) const;
  [[nodiscard]] uint32_t chunksFor(const SlicePlan& plan) const;
  void learnSharing(const SlicePlan& plan, const SliceOutcome& outcome);

  const LaunchConfigurer& configurer_;
  const Traits traits_;

  mutable std::mutex mutex_;
  int64_t mostItems_;
  bool hasRun_ = false;
  bool staysResident_ = true;  ///< Taken to be so until a second slice has shown whether its data stays the same.
  bool outgrowsMemory_ = false;
  uint32_t roomySlices_ = 0;  ///< In a row. One may be the end of a call that has outgrown it.
  bool boundsCommit_ = true;
  bool recordsLikely_ = false;
  uint32_t throttle_ = 0;
  Clock::duration spinWindow_{};
  Backoff merging_;
  Backoff spreading_;
  int64_t mostSpreadItems_ = INT64_MAX;  ///< Whose records fit.
  uint32_t earlyLaneExits_ = 0;          ///< In a row.
  GroupChoice groups_;
  ThinningChoice thinning_;
  std::array<double, 2> nanosPerItem_{};  ///< With one thread an item, and with several.
  // The last footprint that was measured in one piece, and how much of it every chunk needs.
  int64_t wholeItems_ = 0;
  double wholeBytes_ = 0;
  double wholeKernelNanos_ = 0;
  std::optional<double> sharedBytes_;
  double commonBytes_ = 0;  ///< What of that crosses the bus only once.
  uint32_t mostChunks_ = kMostChunks;
  uint32_t losses_ = 0;  ///< Slices in a row whose chunks' kernels took much longer than one would have.
};

}  // namespace sunda
