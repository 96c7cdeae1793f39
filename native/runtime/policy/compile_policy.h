// Who could take a pipeline's items, and when a device has earned a kernel.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sunda {

/// The JVM's threads, or a device by its place in the compile policy.
using Target = uint32_t;
inline constexpr Target kJvm = 0;
/// No target, but prepared like one: the search for GPUs, which loads their drivers.
inline constexpr Target kSearch = 30;

/// A set of targets, with a bit for each. Those of a target set run parts of one call at the same time.
using TargetSet = uint32_t;
[[nodiscard]] constexpr TargetSet setOf(Target target) { return TargetSet{1} << target; }
[[nodiscard]] std::vector<Target> membersOf(TargetSet targets);

class CompilePolicy {
 public:
  struct Candidate {
    std::string name;
    /// It runs on the cores of the JVM's threads, so no target set has two such members.
    bool onHost = false;
    uint64_t memoryBytes = 0;  ///< As in Device.
  };

  /// How much a faster target is wanted. In nanoseconds.
  struct Need {
    double items = 0;    ///< Of the present call.
    double jvm = 0;      ///< The present call on the JVM.
    double best = 0;     ///< The least that the fastest target so far may come to take for it.
    double spent = 0;    ///< All calls until now, but for those that no device could shorten.
    double atStake = 0;  ///< What they would take without the JVM's warming up, and the rest of the present one.
    double rest = 0;     ///< That rest.
    double bus = 0;      ///< The least that the present call's bytes would take to a GPU and back.
    int64_t calls = 0;   ///< That have ended.
  };

  /// With `searches`, more devices may be found.
  explicit CompilePolicy(bool searches) : search_(searches ? State::Cold : State::Out) {}

  /// Devices beyond the number of bits in a TargetSet are left out.
  void enlist(Candidate candidate);
  [[nodiscard]] Target size() const { return static_cast<Target>(members_.size()); }
  [[nodiscard]] const Candidate& operator[](Target target) const { return members_.at(target); }
  /// "the JVM", "cuda:0 with cpu".
  [[nodiscard]] std::string nameOf(TargetSet targets) const;

  [[nodiscard]] TargetSet ready() const { return inState(State::Ready); }
  [[nodiscard]] bool isPreparing() const { return search_ == State::Preparing || inState(State::Preparing) != 0; }
  /// No device will ever have a kernel.
  [[nodiscard]] bool isHopeless() const;
  /// Those that are worth preparing now.
  [[nodiscard]] TargetSet due(const Need& need) const;
  void preparing(TargetSet targets, const Need& need);
  void prepared(Target target, uint64_t memoryBytes, bool hasNewKernel);
  void dismiss(Target target);
  [[nodiscard]] static bool isBeyondTheBus(const Need& need);
  void postponeSearch() { search_ = State::Cold; }
  /// A call found no kernel for its objects, or one that asks for a better. `hasKernel` tells which.
  void needsPreparing(Target target, bool hasKernel);

  /// A kernel's first run pays for things that later ones do not.
  [[nodiscard]] bool isWarm(Target target) const { return members_.at(target).isWarm; }
  void ran(Target target) { members_.at(target).isWarm = true; }
  void measured(TargetSet targets);

 private:
  enum class State : uint8_t { Cold, Preparing, Ready, Out };

  struct Member : Candidate {
    State state = State::Cold;
    State better = State::Out;  ///< Of the kernel that is to replace the one in use.
    bool hadKernel = false;
    bool isWarm = false;
    bool isMeasured = false;
  };

  [[nodiscard]] TargetSet inState(State state) const;
  /// One is being looked for or prepared, or has yet to be tried.
  [[nodiscard]] bool awaitsGpu() const;
  [[nodiscard]] bool isHostDue(const Need& need) const;
  [[nodiscard]] TargetSet nextGpu(const Need& need) const;
  [[nodiscard]] bool hasEarnedAnother(const Need& need) const;

  std::vector<Member> members_{{{.name = "the JVM", .onHost = true}, State::Ready, State::Out, true, true, true}};
  State search_;
  double spentAtLastGpu_ = 0;
};

}  // namespace sunda
