// The targets that could run a pipeline's items, and when it pays to prepare a device: to open it and compile a kernel.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sunda {

/// The JVM's threads, or a device by the order in which they were added.
using Target = uint32_t;
inline constexpr Target kJvm = 0;
/// No target, but prepared like one: the search for GPUs, which loads their drivers.
inline constexpr Target kSearch = 30;

/// A set of targets, with a bit for each. Its members run parts of one call at the same time.
using TargetSet = uint32_t;
[[nodiscard]] constexpr TargetSet setOf(Target target) { return TargetSet{1} << target; }
[[nodiscard]] std::vector<Target> membersOf(TargetSet targets);

class CompilePolicy {
 public:
  struct TargetInfo {
    std::string name;
    /// It runs on the cores of the JVM's threads, so no target set has two such members.
    bool onHost = false;
    uint64_t memoryBytes = 0;  ///< As in Device.
  };

  /// How much a faster target is wanted. In nanoseconds.
  struct Need {
    double items = 0;      ///< Of the present call.
    double jvm = 0;        ///< The present call on the JVM.
    double best = 0;       ///< The lower bound for it on the fastest target so far.
    double spent = 0;      ///< All calls until now, but for those that no device could shorten.
    double savable = 0;    ///< What they would take without the JVM's warming up, and the rest of the present one.
    double remaining = 0;  ///< The rest of the present call.
    double bus = 0;        ///< What the present call's bytes would take to and from a GPU that is not open yet.
    int64_t calls = 0;     ///< That have ended.
  };

  /// With `searches`, more devices may be found.
  explicit CompilePolicy(bool searches) : search_(searches ? State::Unprepared : State::Unwanted) {}

  /// Devices beyond the number of bits in a TargetSet are left out.
  void addTarget(TargetInfo target);
  [[nodiscard]] Target size() const { return static_cast<Target>(members_.size()); }
  [[nodiscard]] const TargetInfo& operator[](Target target) const { return members_.at(target); }
  /// "the JVM", "cuda:0 with cpu".
  [[nodiscard]] std::string nameOf(TargetSet targets) const;

  [[nodiscard]] TargetSet ready() const { return inState(State::Ready); }
  [[nodiscard]] bool isPreparing() const { return search_ == State::Preparing || inState(State::Preparing) != 0; }
  /// No device will ever have a kernel.
  [[nodiscard]] bool hasGivenUp() const;
  /// Those that are worth preparing now.
  [[nodiscard]] TargetSet due(const Need& need) const;
  void preparing(TargetSet targets, const Need& need);
  void prepared(Target target, uint64_t memoryBytes, bool hasNewKernel);
  void dismiss(Target target);
  /// Copying alone would take longer than the call does now.
  [[nodiscard]] static bool isBusBound(const Need& need);
  void postponeSearch() { search_ = State::Unprepared; }
  /// A call found no kernel for its objects, or one that asks for a better. `hasKernel` tells which.
  void needsPreparing(Target target, bool hasKernel);

  /// A kernel's first run pays for things that later ones do not.
  [[nodiscard]] bool isWarm(Target target) const { return members_.at(target).isWarm; }
  void ran(Target target) { members_.at(target).isWarm = true; }
  void measured(TargetSet targets);

 private:
  enum class State : uint8_t { Unprepared, Preparing, Ready, Unwanted };

  struct Member : TargetInfo {
    State state = State::Unprepared;
    State better = State::Unwanted;  ///< Of the kernel that is to replace the one in use.
    bool hadKernel = false;
    bool isWarm = false;
    bool isMeasured = false;
  };

  [[nodiscard]] TargetSet inState(State state) const;
  /// A GPU is being looked for or prepared, or has yet to be tried.
  [[nodiscard]] bool awaitsGpu() const;
  [[nodiscard]] bool isCpuDue(const Need& need) const;
  [[nodiscard]] TargetSet nextGpu(const Need& need) const;
  [[nodiscard]] bool repaysAnotherGpu(const Need& need) const;

  std::vector<Member> members_{{{.name = "the JVM", .onHost = true}, State::Ready, State::Unwanted, true, true, true}};
  State search_;
  double spentAtLastGpu_ = 0;
};

}  // namespace sunda
