#include "runtime/dispatch/call.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "bytecode/linking.h"
#include "runtime/gc/segment_scopes.h"
#include "runtime/support/bus_speed.h"

namespace sunda {
namespace {

using namespace std::chrono_literals;

/// Other threads can keep changing what a kernel expects, and collections can keep dropping slices.
constexpr int kMostCompilationsForASlice = 4;
constexpr uint32_t kMostDrops = 32;
/// A search takes no less time for fewer items than a few times this.
constexpr int64_t kItemsWorthALaunch = 128;
/// Fewer wasted items than this cost too little to decide by.
constexpr int64_t kWasteWorthFallingBack = 1024;
/// Each skipped range that is offered again costs a launch, and they run one after another.
constexpr size_t kMostRangesToRetry = 64;
/// Each costs a slice that is thrown away.
constexpr uint32_t kMostCutsForOrder = 12;
/// Where there are more, a slice ends early with its records full, and costs little to run again.
constexpr int64_t kMostItemsOfLongSlice = 1 << 16;
constexpr auto kNegligibleRetry = 10ms;

Sample sampleOf(const SliceCosts& costs, const Device& device) {
  const auto bytes = static_cast<double>(costs.bytesCopied);
  const double recurring =
      real(costs.busTime.count()) * (device.busSpeed() > 0 ? device.busSpeed() : kUnmeasuredBusSpeed);
  return {.work = real(costs.kernel.count()),
          .floor = real(std::max(costs.kernel, costs.busTime).count()),
          .transfer = real((costs.walk + costs.copy + costs.commit).count()),
          .bytes = bytes,
          .uploaded = std::max(bytes - recurring, 0.0)};
}

}  // namespace

/// One slice, through all the tries that it takes.
struct Call::Attempt : Offer {
  uint32_t drops = 0;
  bool wasCut = false;
  std::shared_ptr<KernelVersion> version;
  SliceRequest request;
  SliceResult result;

  [[nodiscard]] bool wasAbandoned() const { return result.costs.kernel > request.kernelLimit; }
};

Call::Call(Pipeline& pipeline, uint32_t parallelism, Role role)
    : pipeline_(pipeline), parallelism_(parallelism), role_(role) {
  if (!role.isFirst) return;
  pipeline.site().update([this](SiteStatistics& site) { repeats_ = site.calls++ > 0; });
  if (const uint32_t step = pipeline.dispatcher().options().forcedExitStep) pipeline.versions().moveForcedExit(step);
}

std::optional<Call::Slice> Call::step(Jvm& jvm, Object work, const Offer& offer) {
  if (hasFallenBack_ || (role_.scheduler != nullptr && role_.scheduler->kernelLimit() == 0)) return std::nullopt;
  Attempt attempt{offer};
  try {
    if (!std::exchange(hasStepped_, true)) event_ = pipeline_.dispatcher().services().beginEvent(Event::Kind::Dispatch);
    return run(jvm, work, attempt);
  } catch (const std::exception& error) {
    fallBack(error.what());
    const auto* ofDevice = dynamic_cast<const DeviceError*>(&error);
    if (attempt.result.end > offer.first || (ofDevice != nullptr && ofDevice->heapInDoubt)) {
      throw DeviceError(
          fmt::format("Sunda: the stream's effects may be partly made, as its device failed: {}", error.what()), true);
    }
  }
  return std::nullopt;
}

std::optional<Call::Slice> Call::run(Jvm& jvm, Object work, Attempt& attempt) {
  for (int compilations = 0; compilations <= kMostCompilationsForASlice;) {
    const Device& chosen = device();
    const auto seen = pipeline_.versions().list();
    Outcome outcome = Outcome::Mismatch;
    for (auto version = seen->begin(); version != seen->end() && outcome == Outcome::Mismatch; ++version) {
      attempt.version = *version;
      if (&attempt.version->device == &chosen) outcome = tryVersion(jvm, work, attempt);
    }
    if (outcome == Outcome::Committed) return conclude(jvm, attempt);
    if (outcome == Outcome::Dropped) {
      if (attempt.wasAbandoned()) {
        role_.scheduler->sliced(sampleOf(attempt.result.costs, chosen), 0, true);
        return std::nullopt;
      }
      if (attempt.drops > kMostDrops) throw Declined(fmt::format("{} slices in a row were dropped", attempt.drops));
    } else if (role_.scheduler != nullptr) {
      if (auto slice = outcome == Outcome::Mismatch ? leaveOneItem(*seen, attempt.first) : std::nullopt) return slice;
      awaitKernel(true);
      return std::nullopt;
    } else {
      // Better kernels have bounds of their own, and those that other threads asked for must not count here.
      compile(jvm, work, *seen, outcome == Outcome::AsksForBetter ? attempt.version.get() : nullptr);
      compilations += outcome == Outcome::Mismatch ? 1 : 0;
    }
  }
  throw Declined("another thread keeps changing the objects that it uses");
}

std::optional<Call::Slice> Call::leaveOneItem(const KernelVersions::List& versions, int64_t item) {
  const auto found = std::ranges::find_if(versions, [](const auto& each) { return each->info().usesThreadLocals; });
  if (found == versions.end() || std::exchange(hasLeftOneItem_, true)) return std::nullopt;
  return Slice{.version = *found, .end = item + 1, .skipped = {{item, item + 1}}, .worthRetrying = INT64_MAX};
}

void Call::compile(Jvm& jvm, Object work, const KernelVersions::List& seen, KernelVersion* better) {
  const auto started = now();
  pipeline_.compile(jvm, work, device(), seen, better);
  costs_.compile += now() - started;
}

Call::Outcome Call::tryVersion(Jvm& jvm, Object work, Attempt& attempt) {
  const KernelVersion& version = *attempt.version;
  const auto roots = ArgumentRoots::hold(version.info(), work, jvm.classes());
  if (!roots) {
    pipeline_.versions().drop(version);
    return Outcome::Mismatch;
  }
  for (const Class* type : version.info().classes) {
    if (jvm.hasBreakpoint(*type)) throw Declined("a debugger has a breakpoint in " + displayName(*type));
  }
  const KernelVersions::Limits limits = pipeline_.versions().limits(version);
  attempt.request = {.first = attempt.first,
                     .end = attempt.end,
                     .trustedItems = limits.trustedItems,
                     .mostObjectBytes = attempt.mostObjectBytes,
                     .leafStarts = attempt.leafStarts,
                     .foldsByLeaf = attempt.foldsByLeaf,
                     .gaps = attempt.gaps,
                     .arenaBytes = limits.arenaBytes,
                     .recordLimit = limits.recordWords,
                     .parallelism = parallelism_,
                     .drops = attempt.drops,
                     .repeats = repeats_};
  if (role_.scheduler != nullptr && std::isfinite(role_.scheduler->kernelLimit()))
    attempt.request.kernelLimit = std::chrono::nanoseconds(std::llround(role_.scheduler->kernelLimit()));
  if (attempt.mayEndEarly) {
    attempt.request.trustedItems =
        std::min(limits.trustedItems.value_or(INT64_MAX), std::max(begun_, kItemsWorthALaunch));
  }
  // A slice that finds too little room for its references is run again.
  const double likely =
      1.25 * version.referencesPerItem * real(std::min(attempt.end - attempt.first, kMostItemsOfLongSlice));
  if (version.kernel) {
    jvm.expectRecords(version.info(), std::max(version.kernel->referencesAtRisk(attempt.request),
                                               std::min(static_cast<uint64_t>(likely), limits.recordWords)));
  }
  Outcome outcome = Outcome::Mismatch;
  jvm.withGcLock([&](const GcLock::Held& held) { outcome = launch(jvm, held, *roots, attempt); });
  return outcome;
}

Call::Outcome Call::launch(Jvm& jvm, const GcLock::Held& held, const ArgumentRoots& roots, Attempt& attempt) {
  KernelVersion& version = *attempt.version;
  KernelVersions& versions = pipeline_.versions();
  const KernelInfo& info = version.info();
  const auto arguments = roots.read(jvm, held);
  if (!arguments) return Outcome::Mismatch;
  version.requireKernel();
  if (!std::exchange(argumentsNoted_, true)) versions.called(version, *arguments);
  if (versions.asksForBetter(version)) {
    if (role_.scheduler == nullptr) return Outcome::AsksForBetter;
    pipeline_.policy()->needsPreparing(role_.target, true);
  }

  std::optional<int64_t> cut;
  std::optional<int64_t> endInOrder;
  std::vector<uint32_t> failedTests;
  const auto keep = [&](std::span<const uint64_t> records) {
    const auto started = records.empty() ? std::nullopt : std::optional(now());
    const bool isKept = jvm.keep(*arguments, records, held);
    if (started) costs_.resume += now() - *started;
    return isKept;
  };
  attempt.request.arguments = *arguments;
  attempt.request.mayCommit = [&](std::span<const uint64_t> records) {
    const ExitCounts counts(info, records);
    endInOrder = counts.endInOrder(info, attempt.request);
    cut = endInOrder ? endInOrder : versions.cutBefore(version, counts);
    // A shorter slice may run in thread groups, which have no such exits to learn from.
    failedTests.clear();
    for (const uint32_t exit : counts.itemsByExit | std::views::keys) {
      if (cut && info.exits[exit].reason == Reason::LoopTest && versions.canAvoid(info.exits[exit]))
        failedTests.push_back(exit);
    }
    return !cut && keep(records);
  };
  const SegmentScopes sessions(info, *arguments, held);
  attempt.result = version.kernel->run(attempt.request, held);
  costs_ += CallCosts{attempt.result.costs};
  ranInGroups_ = attempt.result.ranInGroups;
  if (Dispatcher& dispatcher = pipeline_.dispatcher(); dispatcher.timesAll()) {
    const SliceCosts& costs = attempt.result.costs;
    dispatcher.onDevices.add(now(), costs.walk + costs.copy + costs.kernel + costs.commit);
  }

  if (attempt.result.end > attempt.first) {
    if (!keep(attempt.result.records)) {
      throw DeviceError(version.device.name() + " committed a slice with more references than it had announced", true);
    }
    return Outcome::Committed;
  }
  if (!failedTests.empty()) attempt.result.disproved = failedTests;
  if (!attempt.result.disproved.empty()) return dropAssumptions(attempt);
  if (endInOrder && ++cutsForOrder_ > kMostCutsForOrder)
    throw Declined("its items depend on each other, and too many of them exit");
  if (cut) {
    attempt.end = *cut;
    attempt.wasCut = true;
  } else {
    attempt.drops++;
  }
  return Outcome::Dropped;
}

/// Has the kernel replaced by one that does without them, as if items had taken their exits.
Call::Outcome Call::dropAssumptions(Attempt& attempt) {
  KernelVersion& version = *attempt.version;
  ExitCounts counts;
  for (const uint32_t exit : attempt.result.disproved) counts.itemsByExit[exit] = {attempt.first};
  const Exit& store = version.info().exits[attempt.result.disproved.front()];
  if (!pipeline_.versions().canAvoid(store)) throw dependenceAt(store);
  pipeline_.versions().ran(version, {.counts = counts, .wasCut = true});
  return Outcome::AsksForBetter;
}

Call::Slice Call::conclude(Jvm& jvm, Attempt& attempt) {
  KernelVersion& version = *attempt.version;
  SliceResult& result = attempt.result;
  ExitCounts counts(version.info(), result.records);
  const int64_t itemsBegun = result.end - attempt.first - attempt.gaps.itemsBefore(result.end) - counts.skippedItems;
  count(version, counts, itemsBegun);
  version.referencesPerItem = real(static_cast<int64_t>(jvm.keptReferences())) / real(std::max<int64_t>(itemsBegun, 1));
  if (role_.scheduler != nullptr)
    role_.scheduler->sliced(sampleOf(result.costs, version.device), counts.exitedItems, attempt.wasAbandoned());
  watchForWaste(version.info(), counts, itemsBegun);
  const auto receivers = counts.exitedItems > 0 ? jvm.receivers() : std::vector<Receiver>();
  pipeline_.versions().ran(version,
                           {counts, receivers, itemsBegun, result.records.size(), result.costs.kernel,
                            (attempt.wasCut && result.end == attempt.end) || result.endsAtExit, result.ranInGroups});

  // Each further slice would be as short, and its items would resume too.
  const bool mostExit = 2 * counts.exitedItems > itemsBegun;
  if (role_.scheduler != nullptr && (attempt.wasCut || result.endsAtExit || version.warmsUp || mostExit) &&
      pipeline_.versions().asksForBetter(version))
    awaitKernel(false);

  const auto skippedTime = result.costs.kernel / std::max<int64_t>(itemsBegun, 1) * counts.skippedItems * parallelism_;
  // Retries come before any item is resumed, so a better kernel would be compiled too soon to learn from those.
  const bool mayRetry = !attempt.wasAbandoned() && counts.skipped.size() <= kMostRangesToRetry &&
                        !version.info().dependences.unproved &&
                        (counts.exitedItems == 0 || !pipeline_.versions().asksForBetter(version));
  const int64_t worthRetrying = !mayRetry ? INT64_MAX : skippedTime < kNegligibleRetry ? 1 : int64_t{4} * parallelism_;
  return {attempt.version,           result.end,    std::move(result.partials),
          std::move(counts.skipped), worthRetrying, sizeof(uint64_t) * result.records.size()};
}

void Call::count(const KernelVersion& version, const ExitCounts& counts, int64_t itemsBegun) {
  device_ = version.device.name();
  begun_ += itemsBegun;
  resumed_ += counts.exitedItems;
  pipeline_.site().update([&](SiteStatistics& site) {
    site.finishedOnDevice += itemsBegun - counts.exitedItems;
    site.resumed += counts.exitedItems;
    site.begunByDevice[device_] += itemsBegun;
    for (const auto& [number, items] : counts.itemsByExit) {
      const Exit& exit = version.info().exits[number];
      for (auto* exits : {&site.exits, &exits_}) (*exits)[{exit.line, exit.reason, exit.detail}] += items.size();
    }
  });
}

void Call::watchForWaste(const KernelInfo& info, const ExitCounts& counts, int64_t itemsBegun) {
  const Exit* commonest = nullptr;
  size_t most = 0;
  int64_t wasted = 0;
  for (const auto& [number, items] : counts.itemsByExit) {
    const Exit& exit = info.exits[number];
    if (!wastesItem(info, exit) || pipeline_.versions().canAvoid(exit)) continue;
    wasted += std::ssize(items);
    if (items.size() > most) {
      most = items.size();
      commonest = &exit;
    }
  }
  wasted_ += wasted;
  if (commonest != nullptr && wasted_ >= kWasteWorthFallingBack && 2 * wasted_ > begun_ && 2 * wasted > itemsBegun) {
    fallBack("most items exit with nothing gained, at " + describe(*commonest));
  }
}

Device& Call::device() const {
  if (role_.scheduler == nullptr && role_.device == nullptr) return pipeline_.device();
  Device& device = role_.scheduler != nullptr ? pipeline_.device(role_.target) : *role_.device;
  if (!device.usable()) throw Declined(device.name() + " has been retired after a fault");
  return device;
}

void Call::awaitKernel(bool keepsPresent) {
  pipeline_.policy()->needsPreparing(role_.target, keepsPresent);
  role_.scheduler->refused(role_.target, std::nullopt);
}

void Call::fallBack(const std::string& reason) {
  hasFallenBack_ = true;
  if (role_.scheduler != nullptr) return role_.scheduler->refused(role_.target, reason);
  pipeline_.fallBack(reason);
}

void Call::close(const Ending& ending) {
  if (begun_ > 0 && !hasFallenBack_) pipeline_.succeeded();
  costs_.jvm = ending.jvm;
  costs_.resume += ending.resume;
  pipeline_.site().update([&](SiteStatistics& site) {
    site.onJvm += ending.itemsOnJvm;
    if (role_.isFirst) site.lastCall = {};
    site.lastCall += costs_;
    // Compilations count themselves, since some belong to no call.
    site.total += costs_;
    site.total.compile -= costs_.compile;
  });
  if (role_.isFirst) pipeline_.countTime(now() - started_);
  if (begun_ > 0) record(ending);
}

void Call::record(const Ending& ending) {
  const std::string& site = pipeline_.site().name();
  for (const auto& [exit, count] : exits_) {
    const auto& [line, reason, detail] = exit;
    pipeline_.trace("{} resumed after {} ({}): {}", count, line, nameOf(reason), detail);
    if (const auto event = pipeline_.dispatcher().services().beginEvent(Event::Kind::Deoptimization)) {
      event->commit({{"site", site},
                     {"device", device_},
                     {"line", line},
                     {"reason", nameOf(reason)},
                     {"detail", detail},
                     {"items", static_cast<int64_t>(count)}});
    }
  }
  if (event_) {
    event_->commit({{"site", site},
                    {"device", device_},
                    {"itemsOnDevice", begun_ - resumed_},
                    {"itemsResumed", resumed_},
                    {"itemsOnJvm", ending.itemsOnJvm},
                    {"bytesCopied", static_cast<int64_t>(costs_.bytesCopied)},
                    {"walkTime", costs_.walk.count()},
                    {"copyTime", costs_.copy.count()},
                    {"kernelTime", costs_.kernel.count()},
                    {"commitTime", costs_.commit.count()},
                    {"resumeTime", costs_.resume.count()}});
  }
  pipeline_.trace(
      "{} items finished on {}, {} resumed, {} on the JVM; ms: walk {:.3f}, copy {:.3f}, kernel {:.3f}, commit {:.3f}, "
      "resume {:.3f}{}",
      begun_ - resumed_, device_, resumed_, ending.itemsOnJvm, millisOf(costs_.walk), millisOf(costs_.copy),
      millisOf(costs_.kernel), millisOf(costs_.commit), millisOf(costs_.resume),
      ranInGroups_ ? "; in thread groups" : "");
}

}  // namespace sunda
