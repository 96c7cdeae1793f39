// Pipelines under the adaptive policy, with a simulated JVM, devices and clock. Times are in milliseconds.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "runtime/policy/call_scheduler.h"

namespace sunda::test {

struct SimulatedDevice {
  std::string name = "GPU";
  bool onHost = false;
  double fixed = 0.03;
  double perItem = 0;
  /// It takes no less for fewer items than this.
  int64_t threads = 1;
  double compilation = 250;
  double firstRun = 10;
  /// What a slice takes longer unless it follows another at once.
  double waking = 0;
  /// Its slices take so many times as long while others run too.
  double whenShared = 1;
  bool knowsCompilation = false;  ///< Before it begins, as the CPU device does.
  bool declines = false;
  bool fails = false;
  bool resumes = false;  ///< The JVM has to finish every item.

  double lastEnd = -1;
  int preparations = 0;
  int slices = 0;
  int64_t items = 0;
};

class SimulatedProcess {
 public:
  explicit SimulatedProcess(double cores = 16) : budget{[this] { return now * kMillisecond; }, cores} {}

  /// The program's threads work for so long, on the cores that preparations leave them.
  double work(double time) {
    const double preparing = events.empty() ? 0 : events.rbegin()->first - now;
    const bool isThrottled = preparing > 0 && now * kMillisecond > budget.fullSpeedUntil;
    if (isThrottled) return wait(time * (1 + kLossShare));
    return wait(time + std::min(time / (budget.cores - 1), preparing / budget.cores));
  }

  double wait(double time) {
    const double end = now + time;
    while (!events.empty() && events.begin()->first <= end) {
      const auto event = events.extract(events.begin());
      now = event.key();
      event.mapped()();
    }
    now = end;
    return time;
  }

  double now = 0;
  double opening = 400;
  int gpusOpened = 0;
  std::multimap<double, std::function<void()>> events;
  Budget budget;
};

class Simulation {
 public:
  Simulation(SimulatedProcess& process, std::vector<SimulatedDevice> all, const Lesson& lesson = {},
             bool isNested = false)
      : devices(std::move(all)), policy(process.budget, observer(), lesson, isNested), process_(process) {
    for (Target target = 1; target <= devices.size(); target++)
      policy.setTarget(target, devices[target - 1].name, devices[target - 1].onHost);
  }

  /// The mean time of so many calls.
  double run(int64_t items, int calls = 1) {
    const double started = process_.now;
    for (int call = 0; call < calls; call++) {
      if (unasked_ > 0 && items <= largestUnasked_) {
        unasked_--;
        runOnJvm(items, items);
      } else if (asked++, unasked_ = policy.plan(items, 1024); unasked_-- == 0) {
        runScheduled(items);
      } else {
        largestUnasked_ = 2 * items;
        policy.ranStock(items, runOnJvm(items, items) * kMillisecond);
      }
      block_ = (block_ + 1) % blocks;
    }
    return (process_.now - started) / calls;
  }

  [[nodiscard]] int linesWith(const std::string& text) const {
    return static_cast<int>(
        std::ranges::count_if(trace, [&](const std::string& line) { return line.find(text) != std::string::npos; }));
  }

  std::vector<SimulatedDevice> devices;
  double jvmPerItem = 0;
  /// The JVM's first so many milliseconds get a tenth as much done.
  double interpreting = 0;
  /// They cross the bus in every call.
  double bytesPerItem = 0;
  KernelLimits limits;
  /// They are sent slowly the first two times, and then stay.
  double residentBytesPerItem = 0;
  /// Calls take turns at so many sets of such data.
  size_t blocks = 1;
  /// Every third call has so many times the work.
  double unevenness = 1;
  double noise = 0;
  /// This fraction of a call's items, the first ones, take no time.
  double lightFraction = 0;
  bool mayShare = true;
  bool throws = false;

  int asked = 0;
  std::map<TargetSet, int> phases;
  std::vector<std::string> trace;
  Policy policy;

 private:
  static constexpr double kBusBytes = 55e6;
  static constexpr double kUploadBytes = 4e6;

  Policy::Observer observer() {
    return {.trace = [this](const std::string& line) { trace.push_back(std::to_string(process_.now) + " " + line); },
            .declined =
                [this](const std::optional<std::string>& reason) {
                  if (reason) trace.push_back("stays on the JVM: " + *reason);
                }};
  }

  void prepare(Target target) {
    if (target == kJvm) return;
    SimulatedDevice& device = devices[target - 1];
    if (!policy.isWorthPreparing(target, limits)) return policy.prepared(target, Policy::Outcome::Postponed, 0);
    const Policy::Allowance allowance = policy.allowanceOf(target);
    const double allowed = allowance.atFullSpeed / kMillisecond;
    if (device.knowsCompilation && allowance.coreShare < 0.5 && device.compilation > allowed) {
      policy.postpone(target, device.compilation * kMillisecond);
      return policy.prepared(target, Policy::Outcome::Postponed, 0);
    }
    device.preparations++;
    const auto gpus = std::count_if(&devices.front(), &device + 1, [](const auto& one) { return !one.onHost; });
    const bool opens = !device.onHost && !device.declines && gpus > process_.gpusOpened;
    process_.gpusOpened += opens ? 1 : 0;
    const double time = std::max(device.compilation, opens ? process_.opening : 0);
    const double atFullSpeed = std::min(time, allowed);
    process_.events.emplace(
        process_.now + atFullSpeed + (time - atFullSpeed) / process_.budget.coreShare(), [=, this, &device] {
          policy.prepared(target, device.declines ? Policy::Outcome::Useless : Policy::Outcome::NewKernel,
                          device.compilation * kMillisecond);
        });
  }

  double noisy(double time) { return time * (1 + noise * std::exponential_distribution<>(1)(random_)); }

  [[nodiscard]] double weight(int64_t first, int64_t taken, int64_t items) const {
    const double firstHeavy = std::max(real(first), lightFraction * real(items));
    return std::max(0.0, real(first + taken) - firstHeavy) / (1 - lightFraction) * (block_ % 3 == 2 ? unevenness : 1);
  }

  /// The JVM's leaves are spread over the call, so its items are average ones.
  double jvmTime(int64_t taken, int64_t items) {
    const double time = jvmPerItem * weight(0, items, items) * real(taken) / real(items);
    const double interpreted = std::min(interpreting, 10 * time);
    interpreting -= interpreted;
    return noisy(time + 0.9 * interpreted);
  }

  double runOnJvm(int64_t taken, int64_t items) { return process_.work(jvmTime(taken, items)); }

  /// Only in a shared call do the JVM's threads finish at once what a device leaves.
  enum class Company : uint8_t { None, Jvm, Shares };

  /// As a real one does, a device that is alone ends a slice that takes half a second.
  double runSlice(CallScheduler& scheduler, Partition& partition, int64_t first, int64_t items, Company company) {
    const bool isAlone = company == Company::None;
    SimulatedDevice& device = devices[partition.target - 1];
    const double firstRun = device.slices++ == 0 ? device.firstRun : 0;
    if (device.fails) {
      scheduler.refused(partition.target, device.name + " has failed");
      partition.items = company == Company::Shares ? partition.items : 0;
      return jvmTime(partition.items, items);
    }
    while (isAlone && partition.items > device.threads && device.perItem * weight(first, partition.items, items) > 500)
      partition.items -= partition.items / 8 + 1;
    const double limit = scheduler.kernelLimit() / kMillisecond;
    const double kernel = device.perItem * std::max(weight(first, partition.items, items), real(device.threads)) +
                          (process_.now > device.lastEnd ? device.waking : 0);
    const double bytes = device.onHost ? 0 : bytesPerItem * real(partition.items);
    double& sent = timesSent_[block_];
    const double uploaded = device.onHost || sent >= 2 ? 0 : residentBytesPerItem * real(partition.items);
    sent += device.onHost ? 0 : real(partition.items) / real(items);
    const double transfer = bytes / kBusBytes + uploaded / kUploadBytes + firstRun;
    if (kernel > limit && company != Company::Shares) partition.items = 0;
    device.items += kernel > limit ? 0 : partition.items;
    scheduler.sliced({.work = std::min(kernel, limit) * kMillisecond,
                      .floor = std::max(std::min(kernel, limit), bytes / kBusBytes) * kMillisecond,
                      .transfer = transfer * kMillisecond,
                      .bytes = bytes + uploaded,
                      .uploaded = uploaded},
                     device.resumes ? partition.items : 0, kernel > limit);
    resuming_ = kernel > limit   ? jvmTime(partition.items, items)
                : device.resumes ? 1.2 * jvmTime(partition.items, items)
                                 : 0;
    const double time =
        noisy(device.fixed + std::min(kernel, limit) + transfer + resuming_) * (isAlone ? 1 : device.whenShared);
    device.lastEnd = firstRun > 0 ? -1 : process_.now + time;
    return time;
  }

  /// It takes one core, and gives the others items to finish. Returns the items of all.
  int64_t tryBeside(CallScheduler& scheduler, Partition trial, int64_t first, int64_t offered, int64_t items) {
    phases[setOf(trial.target) | setOf(kJvm)]++;
    const double time = runSlice(scheduler, trial, first, items, Company::Jvm);
    scheduler.ranPartition(trial, time * kMillisecond);
    process_.wait(time);
    const double spare = (time - resuming_) * (1 - 1 / process_.budget.cores);
    return std::min<int64_t>(offered, trial.items + std::llround(spare / jvmPerItem));
  }

  int64_t runInBatches(CallScheduler& scheduler, Advice advice, int64_t first, int64_t items) {
    const int64_t offered = advice.partitions.front().items;
    int64_t done = 0;
    while (done < offered && !advice.partitions.empty()) {
      const double perItem = jvmPerItem * (interpreting > 0 ? 10 : 1);
      const int64_t batch = std::clamp<int64_t>(std::llround(4 / perItem), 1, offered - done);
      if (advice.beside.target == kJvm) runOnJvm(batch, items);
      done += advice.beside.target == kJvm ? batch
                                           : tryBeside(scheduler, advice.beside, first + done, offered - done, items);
      advice = scheduler.supervise(first + done);
      prepare(advice.prepare);
    }
    // Its threads are half an item from their ends, and wait for the last of them.
    if (done < offered) process_.wait(jvmPerItem * process_.budget.cores / 2);
    return done;
  }

  int64_t follow(CallScheduler& scheduler, Advice advice, int64_t first, int64_t items) {
    std::vector<Partition>& partitions = advice.partitions;
    TargetSet targets = 0;
    for (const Partition& partition : partitions) targets |= setOf(partition.target);
    phases[targets]++;
    if (targets == setOf(kJvm)) return runInBatches(scheduler, advice, first, items);
    const Company company = partitions.size() == 1 ? Company::None : Company::Shares;
    int64_t at = first;
    double longest = 0;
    for (Partition& partition : partitions) {
      const double time = partition.target == kJvm ? noisy(jvmPerItem * weight(at, partition.items, items))
                                                   : runSlice(scheduler, partition, at, items, company);
      if (partitions.size() > 1) scheduler.ranPartition(partition, time * kMillisecond);
      longest = std::max(longest, time);
      at += partition.items;
    }
    process_.wait(longest);
    return at - first;
  }

  void runScheduled(int64_t items) {
    unasked_ = 0;
    CallScheduler scheduler(policy, items, mayShare);
    for (int64_t done = 0; done < items;) {
      const Advice advice = scheduler.advise(done, items - done);
      prepare(advice.prepare);
      done += follow(scheduler, advice, done, items);
    }
    scheduler.finish(throws ? -1 : items);
  }

  SimulatedProcess& process_;
  double resuming_ = 0;  ///< Of the last slice's time, what the JVM's threads took.
  int unasked_ = 0;
  int64_t largestUnasked_ = 0;
  size_t block_ = 0;
  std::map<size_t, double> timesSent_;
  std::mt19937 random_{1};  // NOLINT(cert-msc51-cpp,cert-msc32-c)
};

inline constexpr int64_t kMillion = 1'000'000;

#define WITH_TRACE(simulation) \
  INFO(fmt::format(            \
      "{}", fmt::join(std::span((simulation).trace).first(std::min<size_t>((simulation).trace.size(), 30)), "\n")))

inline SimulatedDevice cpu(double perItem) {
  return {.name = "cpu", .onHost = true, .perItem = perItem, .firstRun = 1};
}

/// What the project promises of a whole process.
inline double allowedFor(double stock) { return 1.05 * stock + 100; }

/// One that has run for long enough to afford a GPU.
struct OldProcess : SimulatedProcess {
  OldProcess() { wait(10'000); }
};

}  // namespace sunda::test
