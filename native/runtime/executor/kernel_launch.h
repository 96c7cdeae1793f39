// The host's side of the protocol in kernel/launch.h.
#pragma once

#include <functional>
#include <vector>

#include "kernel/launch.h"
#include "runtime/executor/device_context.h"
#include "runtime/executor/lane_exits.h"
#include "runtime/executor/launch_config.h"
#include "runtime/executor/reduction_tree.h"
#include "runtime/support/thread_pool.h"
#include "runtime/transfer/owner_tags.h"

namespace sunda {

/// One launch of the items, and those that fold its partials.
class KernelLaunch {
 public:
  /// What Control::stop should be, for a kernel that has run for so long.
  using Supervisor = std::function<uint32_t(Clock::duration running)>;

  struct Job {
    const KernelInfo& info;
    const Module& module;
    const DriverTraits& traits;
    std::span<const uint64_t> arguments;
    int64_t first = 0;
    int64_t end = 0;
    uint64_t base = 0;
    LaunchConfig shape;
    /// Fold at once, without waiting to hear that all batches were taken and left no record.
    bool hopeful = false;
    std::span<const int64_t> foldStarts;  ///< Items that are not to be folded with the batches before them.
    bool regular = false;
    const RegionPlaces* regions = nullptr;  ///< Null in place.
    const OwnerTags* tags = nullptr;        ///< Likewise.
    std::span<const Range> mirrored;        ///< The References of all that the mirror has.
    std::span<const uint64_t> gaps;         ///< See LaunchHeader::gaps.
  };

  KernelLaunch(const Job& job, Workspace& workspace);

  /// Asks for Control and the tags to be zeroed, and the leaves and gaps to be sent.
  void reset();
  /// `meanwhile` may queue more behind the kernel. Returns when all of that has ended.
  void run(const std::function<void()>& meanwhile, const Supervisor& supervisor);

  /// The items below this are finished or have records.
  [[nodiscard]] int64_t end() const;
  [[nodiscard]] bool hasRecords() const { return control_.recordWords > 0; }
  /// See SliceOutcome::conflict.
  [[nodiscard]] std::optional<uint32_t> conflict() const {
    return control_.conflict == 0 ? std::nullopt : std::optional<uint32_t>(control_.conflict - 1);
  }
  [[nodiscard]] bool hasGroupFailed() const { return control_.groupFailed != 0; }
  /// The highest that Control::stop was raised to.
  [[nodiscard]] uint32_t stop() const { return stop_; }

  /// Whether `collect` needs nothing more from the device, and so leaves the staging buffer alone.
  [[nodiscard]] bool hasBroughtAll() const;
  /// Of a spread launch.
  [[nodiscard]] LaneExits laneExits();
  /// Fills in the end, the records and the partials.
  void collect(SliceResult& result, const Supervisor& supervisor);
  /// After `collect`.
  [[nodiscard]] std::span<const Addend> addends() const { return addends_; }

 private:
  void launch(Queue::Entry entry, uint32_t threads, const LaunchHeader& header);
  void resetControl();
  [[nodiscard]] RecordWords readRecords();
  void holdTable(DeviceBuffer& buffer);
  void fillTable();
  void foldHopefully();
  void supervise(bool withHope, const std::function<void()>& meanwhile, const Supervisor& supervisor);
  [[nodiscard]] uint64_t runsTaken() const { return std::min(control_.nextBatch, job_.shape.batches); }
  [[nodiscard]] int64_t itemAfter(uint64_t batches) const;
  [[nodiscard]] uint64_t runOf(int64_t item) const;
  [[nodiscard]] uint64_t partialBytes() const { return 8 * (1 + uint64_t{job_.info.foldWords}); }
  void launchCombines(const ReductionTree& tree);
  [[nodiscard]] ReductionTree combine(size_t breaks, const Supervisor& supervisor);
  [[nodiscard]] std::vector<uint64_t> read(const std::vector<ReductionTree::Stretch>& stretches);
  void collectPartials(SliceResult& result, const Supervisor& supervisor);

  const Job job_;
  TransferQueue& transfers_;
  bool& isControlZero_;  ///< Fetching it zeroes it, which may spare the next launch a transfer.
  LaunchHeader header_;
  std::vector<uint64_t> parameters_;
  Control control_;
  uint32_t stop_ = 0;
  std::vector<Addend> addends_;
  std::span<const uint64_t> hopefulTop_;  ///< In the staging buffer.
};

}  // namespace sunda
