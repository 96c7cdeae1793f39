#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "runtime/device/device.h"
#include "runtime/dispatch/deopt_profile.h"
#include "runtime/dispatch/jvm.h"
#include "runtime/policy/policy.h"

namespace sunda {

class Pipeline;

/// One kernel of a pipeline, for the calls whose arguments are as it expects.
struct KernelVersion {
  KernelVersion(std::shared_ptr<const ir::Program> program, Profile profile, Device& device,
                const DeoptProfile& deoptProfile);

  [[nodiscard]] const KernelInfo& info() const { return program->info; }
  /// Throws Declined if there is none.
  void requireKernel() const;

  const std::shared_ptr<const ir::Program> program;
  const Profile profile;
  Device& device;
  /// Null if every item would leave at KernelInfo::certainExit, which nothing can avoid.
  std::unique_ptr<Kernel> kernel;
  bool warmsUp = false;                   ///< That is an ExitingKernel.
  std::atomic<double> referencesPerItem;  ///< In the records of its latest slice, and before that a guess.

  // The rest belongs to KernelVersions, under its lock.
  ExitWatch exits;
  ArgumentWatch arguments;
  bool outdated = false;            ///< A kernel compiled with what has been learnt since is to replace it.
  std::set<std::string> toBeFixed;  ///< If any, a kernel with these arguments compiled in is to stand before it.
  std::chrono::nanoseconds timeOutsideGroups{};
};

/// Whether a compilation that failed so may succeed later: a class was redefined meanwhile, the GPU was full. Not if
/// the compiler declined the code, or is at fault.
[[nodiscard]] bool mayPass(const std::exception& error);

/// The kernels of a pipeline. Any number of threads may use them; one at a time compiles for each device.
class KernelVersions {
 public:
  using List = std::vector<std::shared_ptr<KernelVersion>>;

  /// How the next slice of a kernel is to be cut.
  struct Limits {
    std::optional<int64_t> trustedItems;
    uint64_t recordWords = 0;
    uint64_t arenaBytes = 0;
  };

  struct SliceSummary {
    const ExitCounts& counts;
    std::span<const Receiver> receivers;
    int64_t itemsBegun = 0;
    uint64_t recordWords = 0;
    std::chrono::nanoseconds kernelTime{};
    bool wasCut = false;
    bool ranInGroups = false;
  };

  explicit KernelVersions(Pipeline& pipeline) : pipeline_(pipeline) {}

  /// Newest first, so that a specialised kernel comes before the general one. Any change makes a new list.
  [[nodiscard]] std::shared_ptr<const List> list() const;

  /// Adds a kernel for `work` on `device`, unless the device's are no longer those `seen`. With `better`, that is the
  /// kernel which this one has asked for, and if there can be none, it stops asking. Otherwise throws Declined, which
  /// is DeclinedForNow if a later try may succeed. With `fixesAtOnce`, a device's first kernel has its divisors and
  /// trip counts compiled in.
  void compile(Jvm& jvm, Object work, Device& device, const List& seen, KernelVersion* better,
               bool fixesAtOnce = false);
  /// Throws Declined if no such device could have a kernel for `work`. It opens none.
  [[nodiscard]] KernelLimits screen(Classes& classes, Object work, Capabilities capabilities);
  /// Does the front end's part of a first `compile` for such a device, ahead of it.
  void translateAhead(Classes& classes, Object work, Capabilities capabilities, bool fixesAtOnce);
  /// What these three have translated for a `work` serves the others, until this is called.
  void forgetTranslations(Object work);

  void drop(const KernelVersion& version);
  void dropDead(Classes& classes);
  /// For tests: drops the kernels, so that the next one has its forced exit further on, until none is left to force.
  void moveForcedExit(uint32_t step);

  /// Once for each call, with its arguments, before the kernel runs.
  void called(KernelVersion& version, std::span<const uint64_t> arguments);
  [[nodiscard]] bool asksForBetter(const KernelVersion& version) const;
  [[nodiscard]] Limits limits(const KernelVersion& version) const;
  /// For a slice that can still be dropped: the end of one that is to run in its place.
  [[nodiscard]] std::optional<int64_t> cutBefore(const KernelVersion& version, const ExitCounts& counts);
  [[nodiscard]] bool canAvoid(const Exit& exit) const;
  /// Learns from a committed slice.
  void ran(KernelVersion& version, const SliceSummary& slice);

 private:
  /// What one device's kernels have come to never affects another's.
  struct OfDevice {
    std::timed_mutex compiling;
    int specialisationsLeft = 3;
    bool hasCompiled = false;
    int failuresInARow = 0;
    /// Why the last call that needed a new kernel got none, if that will last. No more are tried.
    std::optional<std::string> refusal;
  };

  struct Translation {
    Object work;
    Capabilities capabilities;
    Profile profile;
    std::shared_ptr<const ir::Program> program;
  };

  [[nodiscard]] Translation translate(Classes& classes, Object work, Capabilities capabilities, Profile profile,
                                      bool fixesAtOnce, const Device::Dump& dump);
  [[nodiscard]] std::optional<uint32_t> warmUpExitOf(const KernelInfo& info) const;
  [[nodiscard]] Profile profileFor(Capabilities capabilities) const;
  /// Before any code is made: whether the call's first items disprove some, which `profile` then says.
  [[nodiscard]] bool dropFalseAssumptions(Jvm& jvm, Object work, const Device& device, const KernelInfo& info,
                                          Profile& profile);
  [[nodiscard]] std::shared_ptr<KernelVersion> build(Jvm& jvm, Object work, Device& device, Profile profile,
                                                     bool fixesAtOnce);
  void forgetGoneReceivers(Classes& classes);
  [[nodiscard]] Profile nextProfile(const Device& device, const KernelVersion* better);
  /// Under the lock, when a call that needs a kernel gets none.
  [[noreturn]] static void refuse(OfDevice& own, const std::exception& error);
  /// Under the lock. Whether it takes a new kernel.
  bool learn(const Profile& known, const Exit& exit);
  void add(const std::shared_ptr<KernelVersion>& version, KernelVersion* better);

  Pipeline& pipeline_;

  /// Never held around JNI, so that it can be taken under the GC lock.
  mutable std::mutex mutex_;
  std::shared_ptr<const List> list_ = std::make_shared<const List>();
  std::vector<Translation> translations_;
  DeoptProfile deoptProfile_;
  int warmUpsLeft_ = 2;
  bool runsOutsideGroups_ = false;  ///< Although GroupUse::Mostly was expected.
  std::atomic<uint32_t> forcedExitShift_ = 0;
  int kernelsWithoutForcedExit_ = 0;  ///< In a row.
  std::map<const Device*, OfDevice> devices_;
};

}  // namespace sunda
