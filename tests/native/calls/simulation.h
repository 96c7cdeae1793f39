// A pipeline under the adaptive policy, with a simulated JVM, devices and clock. Times are in milliseconds.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "runtime/policy/call_scheduler.h"

namespace sunda::test {

struct SimulatedDevice {
  std::string name = "GPU";
  bool onHost = false;
  double fixed = 0.05;
  double perItem = 0;
  double perByte = 0;
  /// It takes no less for fewer items than this.
  int64_t threads = 1;
  double memory = 0;
  double preparation = 500;
  double firstRun = 30;
  /// What its first whole calls take on top, while it maps and pins memory.
  std::deque<double> warmingUp;
  /// Its slices take so many times as long while others run too.
  double whenShared = 1;
  bool declines = false;
  bool fails = false;

  int preparations = 0;
  int slices = 0;
  int64_t items = 0;
};

class Simulation {
 public:
  /// With `searches`, the devices that are not on the host have to be found first, as under `auto`.
  explicit Simulation(std::vector<SimulatedDevice> all = {{}}, bool searches = false)
      : devices(std::move(all)), policy(observer(), searches) {
    for (SimulatedDevice& device : devices) {
      if (device.onHost || !searches) add(device);
    }
  }

  /// The mean time of so many calls.
  double run(int64_t items, int calls = 1) {
    const double started = now;
    for (int done = 0; done < calls;) {
      asked++;
      const int stock = std::min(policy.plan(items), calls - done);
      if (stock == 0) {
        runScheduled(items);
      } else {
        policy.ranStock(items, asTime(spend(noisy(jvmTime(0, items, items)))));
        spend(jvmPerItem * static_cast<double>(items * (stock - 1)));
      }
      done += std::max(stock, 1);
    }
    return (now - started) / calls;
  }

  [[nodiscard]] int linesWith(const std::string& text) const {
    return static_cast<int>(
        std::ranges::count_if(trace, [&](const std::string& line) { return line.find(text) != std::string::npos; }));
  }

  std::vector<SimulatedDevice> devices;
  double jvmPerItem = 0;
  /// The JVM's first so many milliseconds get a tenth as much done.
  double interpreting = 0;
  /// It takes so many times as long while a device is prepared.
  double besidePreparation = 1;
  double bytesPerItem = 0;
  /// Those of them that the code shows.
  double evidentBytesPerItem = 0;
  double sharedBytes = 0;
  double noise = 0;
  /// This fraction of a call's items, the first ones, take no time.
  double lightFraction = 0;
  bool mayShare = true;
  bool throws = false;

  double now = 0;
  int asked = 0;
  int searches = 0;
  std::map<TargetSet, int> intervals;
  std::vector<std::string> trace;
  Policy policy;

 private:
  static Policy::Time asTime(double millis) { return Policy::Time(std::llround(millis * kMillisecond)); }

  Policy::Observer observer() {
    return {.trace = [this](const std::string& line) { trace.push_back(line); },
            .declined =
                [this](const std::optional<std::string>& reason) {
                  if (reason) trace.push_back("stays on the JVM: " + *reason);
                }};
  }

  void add(SimulatedDevice& device) {
    targets_.push_back(&device);
    policy.addTarget({device.name, device.onHost});
  }

  void prepare(TargetSet targets) {
    for (const Target target : membersOf(targets)) {
      (target == kSearch ? searches : targets_[target]->preparations)++;
      readyAt_.emplace(now + (target == kSearch ? 10 : targets_[target]->preparation), target);
    }
  }

  void prepared(Target target) {
    if (target == kSearch && !policy.continuesSearch(evidentBytesPerItem)) return prepare(policy.takeDue());
    for (SimulatedDevice& device : devices) {
      if (target == kSearch && !device.onHost) add(device);
    }
    if (target == kSearch || targets_[target]->declines) {
      policy.dismiss(target);
    } else {
      policy.prepared(target, static_cast<uint64_t>(targets_[target]->memory), true);
    }
    prepare(policy.takeDue());
  }

  double noisy(double time) { return time * (1 + noise * std::exponential_distribution<>(1)(random_)); }

  double spend(double time) {
    const double end = now + time;
    while (!readyAt_.empty() && readyAt_.begin()->first <= end) {
      const auto event = readyAt_.extract(readyAt_.begin());
      now = event.key();
      prepared(event.mapped());
    }
    now = end;
    return time;
  }

  [[nodiscard]] double weight(int64_t first, int64_t taken, int64_t items) const {
    const double firstHeavy = std::max(static_cast<double>(first), lightFraction * static_cast<double>(items));
    return std::max(0.0, static_cast<double>(first + taken) - firstHeavy) / (1 - lightFraction);
  }

  double jvmTime(int64_t first, int64_t taken, int64_t items) {
    const double time = jvmPerItem * weight(first, taken, items) * (readyAt_.empty() ? 1 : besidePreparation);
    const double interpreted = std::min(interpreting, 10 * time);
    interpreting -= interpreted;
    return time + 0.9 * interpreted;
  }

  /// As a real one does, a device that is alone ends a slice that takes half a second.
  double runSlice(CallScheduler& scheduler, Partition& partition, int64_t first, int64_t items, bool isAlone) {
    SimulatedDevice& device = *targets_[partition.target];
    if (device.fails || (device.memory > 0 && sharedBytes > device.memory)) {
      scheduler.refused(partition.target, device.name + " has failed");
      device.slices++;
      partition.items = isAlone ? 0 : partition.items;
      return jvmTime(first, partition.items, items);
    }
    while (isAlone && partition.items > device.threads &&
           device.perItem * weight(first, partition.items, items) > 500) {
      partition.items -= partition.items / 8 + 1;
    }
    const double work =
        device.perItem * std::max(weight(first, partition.items, items), static_cast<double>(device.threads));
    const double bytes = device.onHost ? 0 : sharedBytes + bytesPerItem * static_cast<double>(partition.items);
    double transfer = device.perByte * bytes + (device.slices++ == 0 ? device.firstRun : 0);
    if (partition.items == items && !device.warmingUp.empty()) {
      transfer += device.warmingUp.front();
      device.warmingUp.pop_front();
    }
    device.items += partition.items;
    scheduler.sliced({.work = work * kMillisecond,
                      .transfer = transfer * kMillisecond,
                      .bytes = bytes,
                      .busTime = device.perByte * bytes * kMillisecond});
    return noisy(device.fixed + work + transfer) * (isAlone ? 1 : device.whenShared);
  }

  int64_t runOnJvm(CallScheduler& scheduler, int64_t first, int64_t offered, int64_t items) {
    int64_t done = 0;
    while (done < offered) {
      const double perItem = jvmPerItem * (interpreting > 0 ? 10 : 1);
      const int64_t batch = std::clamp<int64_t>(std::llround(2 / perItem), 1, offered - done);
      spend(noisy(jvmTime(first + done, batch, items)));
      done += batch;
      const Advice advice = scheduler.supervise(first + done, asTime(now));
      prepare(advice.prepare);
      if (advice.partitions.empty()) break;
    }
    return done;
  }

  int64_t runInterval(CallScheduler& scheduler, std::vector<Partition> partitions, int64_t first, int64_t items) {
    TargetSet targets = 0;
    for (const Partition& partition : partitions) targets |= setOf(partition.target);
    intervals[targets]++;
    if (targets == setOf(kJvm)) return runOnJvm(scheduler, first, partitions.front().items, items);
    int64_t at = first;
    double longest = 0;
    for (Partition& partition : partitions) {
      const double time = partition.target == kJvm ? noisy(jvmTime(at, partition.items, items))
                                                   : runSlice(scheduler, partition, at, items, partitions.size() == 1);
      if (partitions.size() > 1) scheduler.ranPartition(partition, asTime(time));
      longest = std::max(longest, time);
      at += partition.items;
    }
    spend(longest);
    return at - first;
  }

  void runScheduled(int64_t items) {
    CallScheduler scheduler(policy, items, asTime(now));
    if (!mayShare) scheduler.forbidSharing();
    for (int64_t done = 0; done < items;) {
      const Advice advice = scheduler.advise(done, items - done, asTime(now));
      prepare(advice.prepare);
      done += runInterval(scheduler, advice.partitions, done, items);
    }
    if (throws) return scheduler.abandon();
    scheduler.finish(items, asTime(now));
  }

  std::vector<SimulatedDevice*> targets_{nullptr};
  std::multimap<double, Target> readyAt_;
  std::mt19937 random_{1};  // NOLINT(cert-msc51-cpp,cert-msc32-c)
};

}  // namespace sunda::test
