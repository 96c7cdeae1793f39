#pragma once

#include <fmt/core.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "runtime/dispatch/dispatcher.h"
#include "runtime/dispatch/jvm.h"
#include "runtime/dispatch/kernel_versions.h"
#include "runtime/policy/policy.h"
#include "runtime/support/backoff.h"

namespace sunda {

/// All calls whose stream objects and functions have the same classes. A site can have several.
class Pipeline {
 public:
  Pipeline(Dispatcher& dispatcher, Site& site, uint64_t number, const Directives& directives, std::string fingerprint,
           const Lesson& lesson);

  [[nodiscard]] Dispatcher& dispatcher() const { return dispatcher_; }
  [[nodiscard]] Site& site() const { return site_; }
  [[nodiscard]] KernelVersions& versions() { return versions_; }
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }
  /// Of any call so far.
  [[nodiscard]] int64_t fewestItems() const { return fewestItems_; }
  [[nodiscard]] int64_t mostItems() const { return mostItems_; }
  /// Null if every call is to be offloaded.
  [[nodiscard]] Policy* policy() const { return policy_.get(); }
  /// The first that a fault has not retired. Throws Declined.
  [[nodiscard]] Device& device() const;
  /// One that the policy has named.
  [[nodiscard]] Device& device(Target target) const { return *targets_.at(target); }

  /// Zero if a call of this size is to be a Call. Otherwise so many calls of about this size are the stock
  /// implementation's. The policy does not schedule a call that the program has placed on a device.
  [[nodiscard]] int plan(int64_t items, bool isPlaced);
  void ranStock(int64_t items, bool ranAll, std::optional<std::chrono::nanoseconds> time);

  /// A call, on whatever targets, has ended after so long.
  void countTime(std::chrono::nanoseconds time);

  /// Compiles what calls like this one need, on a thread that no stream waits for.
  void prepare(Jvm& jvm, Object work, Target target);
  /// As KernelVersions::compile, but counts a kernel that came from the cache.
  void compile(Jvm& jvm, Object work, Device& device, const KernelVersions::List& seen, KernelVersion* better,
               bool fixesAtOnce = false);

  /// A call that the policy does not schedule could not use its device. Later ones try again after a back-off, because
  /// the cause may lie in the data.
  void fallBack(const std::string& reason);
  /// A call ran on a device to its end.
  void succeeded();

  /// Keeps a class's description alive: kernels and deopt profiles point to it even after the class is unloaded.
  void keep(std::shared_ptr<const Class> type);
  /// It will have no more calls. Leaves the site what the report needs of it.
  void retire();

  void threw(const std::string& element, const std::string& exception);

  template <class... Values>
  void trace(fmt::format_string<Values...> format, Values&&... values) const {
    if (!dispatcher_.options().trace) return;
    dispatcher_.services().say(site_.name() + ": " + fmt::format(format, std::forward<Values>(values)...));
  }

 private:
  void setTarget(Target target, Device& device);
  [[nodiscard]] KernelLimits screen(Jvm& jvm, Object work, Capabilities capabilities);
  /// Whether code for a device that is known already is worth compiling.
  [[nodiscard]] bool mayGain(Jvm& jvm, Object work, Target target);
  /// Whether `target` now is a GPU. Throws if there will be none.
  [[nodiscard]] bool findGpus(Jvm& jvm, Object work, Target target);
  [[nodiscard]] Policy::Outcome compileFor(Jvm& jvm, Object work, Device& device);
  /// Whether it made a new one. Throws if there is none to be had.
  bool ensureKernel(Jvm& jvm, Object work, Device& device);
  void setDeclined(const std::optional<std::string>& reason);

  Dispatcher& dispatcher_;
  Site& site_;
  uint64_t number_;
  std::string fingerprint_;
  const std::optional<std::string> refusal_;
  const bool isNested_;
  std::atomic<bool> hasToldRefusal_ = false;
  std::mutex mutex_;  ///< For classes_ and backoff_.
  std::set<std::shared_ptr<const Class>> classes_;
  KernelVersions versions_{*this};
  std::unique_ptr<Policy> policy_;
  /// Each is set before the policy can choose it. The first GPU's is null until the drivers have been asked.
  std::array<Device*, kMostTargets> targets_{};
  std::atomic<int64_t> fewestItems_ = INT64_MAX;
  std::atomic<int64_t> mostItems_ = 0;
  std::atomic<bool> hasGivenUp_ = false;  ///< As the policy has, but read without its lock.
  Backoff backoff_;                       ///< Of the calls that the policy does not schedule.
};

}  // namespace sunda
