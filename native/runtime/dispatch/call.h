#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/dispatch/arguments.h"
#include "runtime/dispatch/exit_counts.h"
#include "runtime/dispatch/pipeline.h"
#include "runtime/policy/call_scheduler.h"

namespace sunda {

/// One target's part in a terminal operation. The JVM offers items, and finishes what each slice
/// leaves.
class Call {
 public:
  /// The items that the JVM offers, and on what terms.
  struct Offer {
    int64_t first = 0;
    int64_t end = 0;
    std::span<const int64_t> leafStarts;  ///< See SliceRequest::leafStarts.
    Gaps gaps;
    bool mayEndEarly = false;               ///< One item can make the rest needless.
    uint64_t mostObjectBytes = UINT64_MAX;  ///< As in SliceRequest.
    bool foldsByLeaf = false;               ///< Likewise.
  };

  /// A committed slice. What its records refer to is with the Jvm.
  struct Slice {
    std::shared_ptr<const KernelVersion> version;
    int64_t end = 0;
    std::vector<Partial> partials;
    std::vector<std::pair<int64_t, int64_t>> skipped;
    /// Skipped ranges of at least this length should be offered again. The JVM is quicker with the others.
    int64_t worthRetrying = 0;
    uint64_t recordBytes = 0;  ///< No less than the objects that it hands over.
  };

  /// The JVM's own part in the call.
  struct Ending {
    int64_t itemsOnJvm = 0;
    std::chrono::nanoseconds jvm{};
    std::chrono::nanoseconds resume{};
  };

  struct Role {
    /// With a scheduler, `target` names the device and no kernel is waited for. Otherwise `device` does, or the
    /// pipeline.
    CallScheduler* scheduler = nullptr;
    Target target = kJvm;
    Device* device = nullptr;
    bool isFirst = true;  ///< Of the operation's parts, the first is opened and closed before the others.
  };

  Call(Pipeline& pipeline, uint32_t parallelism, Role role);

  [[nodiscard]] Pipeline& pipeline() const { return pipeline_; }

  /// Runs at least one of the offered items of `work`, from the first on. Nothing if it leaves them to others.
  /// Throws DeviceError only if a device has left the heap in doubt.
  [[nodiscard]] std::optional<Slice> step(Jvm& jvm, Object work, const Offer& offer);
  void close(const Ending& ending);

 private:
  struct Attempt;
  enum class Outcome : uint8_t { Mismatch, AsksForBetter, Dropped, Committed };

  [[nodiscard]] std::optional<Slice> run(Jvm& jvm, Object work, Attempt& attempt);
  [[nodiscard]] Outcome tryVersion(Jvm& jvm, Object work, Attempt& attempt);
  [[nodiscard]] Outcome launch(Jvm& jvm, const GcLock::Held& held, const ArgumentRoots& roots, Attempt& attempt);
  [[nodiscard]] Outcome dropAssumptions(Attempt& attempt);
  /// No kernel fits a thread that has no values of its thread-local variables yet. Running an item gives it those.
  [[nodiscard]] std::optional<Slice> leaveOneItem(const KernelVersions::List& versions, int64_t item);
  void compile(Jvm& jvm, Object work, const KernelVersions::List& seen, KernelVersion* better);
  [[nodiscard]] Slice conclude(Jvm& jvm, Attempt& attempt);
  void count(const KernelVersion& version, const ExitCounts& counts, int64_t itemsBegun);
  void record(const Ending& ending);
  void watchForWaste(const KernelInfo& info, const ExitCounts& counts, int64_t itemsBegun);
  /// Leaves the items to other targets until the policy has had a new kernel made.
  void awaitKernel(bool keepsPresent);
  void fallBack(const std::string& reason);
  [[nodiscard]] Device& device() const;
  [[nodiscard]] std::chrono::nanoseconds now() const { return pipeline_.dispatcher().services().clock(); }

  Pipeline& pipeline_;
  uint32_t parallelism_;
  Role role_;
  std::chrono::nanoseconds started_ = now();
  bool hasFallenBack_ = false;
  bool repeats_ = false;
  bool hasStepped_ = false;
  bool hasLeftOneItem_ = false;
  bool argumentsNoted_ = false;

  CallCosts costs_;
  bool ranInGroups_ = false;  ///< The latest slice.
  std::string device_;
  int64_t begun_ = 0;
  int64_t resumed_ = 0;
  int64_t wasted_ = 0;
  uint32_t cutsForOrder_ = 0;
  std::unique_ptr<Event> event_;
  decltype(SiteStatistics::exits) exits_;
};

}  // namespace sunda
