#include "runtime/dispatch/call.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "bytecode/linking.h"
#include "runtime/gc/segment_scopes.h"

namespace sunda {
namespace {

using namespace std::chrono_literals;

/// Other threads can keep changing what a kernel expects, and collections can keep dropping slices.
constexpr int kMostCompilationsForASlice = 4;
constexpr uint32_t kMostDrops = 32;
/// Fewer wasted items than this cost too little to decide by.
constexpr int64_t kWasteWorthGivingBack = 1024;
/// Each skipped range that is offered again costs a launch, and they run one after another.
constexpr size_t kMostRangesToRetry = 64;
/// Each costs a slice that is thrown away.
constexpr uint32_t kMostCutsForOrder = 12;
constexpr auto kNegligibleRetry = 10ms;

Sample sampleOf(const SliceCosts& costs) {
  return {.work = static_cast<double>(costs.kernel.count()),
          .transfer = static_cast<double>((costs.walk + costs.copy + costs.commit).count()),
          .bytes = static_cast<double>(costs.bytesCopied)};
}

}  // namespace

/// One slice, through all the tries that it takes.
struct Call::Attempt : Offer {
  uint32_t drops = 0;
  bool wasCut = false;
  std::shared_ptr<Variant> variant;
  SliceRequest request;
  SliceResult result;
};

Call::Call(Pipeline& pipeline, uint32_t parallelism, Role role)
    : pipeline_(pipeline), parallelism_(parallelism), role_(role) {
  if (!role.isFirst) return;
  pipeline.site().update([this](SiteStatistics& site) { repeats_ = site.calls++ > 0; });
  if (const uint32_t step = pipeline.dispatcher().options().forcedExitStep) pipeline.variants().moveForcedExit(step);
}

std::optional<Call::Slice> Call::step(Host& host, Object work, const Offer& offer) {
  if (givenBack_) return std::nullopt;
  Attempt attempt{offer};
  try {
    if (!std::exchange(hasStepped_, true)) event_ = pipeline_.dispatcher().services().beginEvent(Event::Kind::Dispatch);
    return run(host, work, attempt);
  } catch (const std::exception& error) {
    giveBack(error.what());
    const auto* ofDevice = dynamic_cast<const DeviceError*>(&error);
    if (attempt.result.end > offer.first || (ofDevice != nullptr && ofDevice->heapInDoubt)) {
      throw DeviceError(
          fmt::format("Sunda: the stream's effects may be partly made, as its device failed: {}", error.what()), true);
    }
  }
  return std::nullopt;
}

std::optional<Call::Slice> Call::run(Host& host, Object work, Attempt& attempt) {
  for (int compilations = 0; compilations <= kMostCompilationsForASlice;) {
    const Device& chosen = device();
    const auto seen = pipeline_.variants().list();
    Outcome outcome = Outcome::Mismatch;
    for (auto variant = seen->begin(); variant != seen->end() && outcome == Outcome::Mismatch; ++variant) {
      attempt.variant = *variant;
      if (&attempt.variant->device == &chosen) outcome = tryVariant(host, work, attempt);
    }
    if (outcome == Outcome::Committed) return conclude(host, attempt);
    if (outcome == Outcome::Dropped) {
      if (attempt.drops > kMostDrops) throw Declined(fmt::format("{} slices in a row were dropped", attempt.drops));
    } else if (role_.course != nullptr) {
      pipeline_.policy()->needsPreparing(role_.taker, false);
      role_.course->refused(role_.taker, std::nullopt);
      return std::nullopt;
    } else {
      // Better kernels have bounds of their own, and those that other threads asked for must not count here.
      compile(host, work, *seen, outcome == Outcome::AsksForBetter ? attempt.variant.get() : nullptr);
      compilations += outcome == Outcome::Mismatch ? 1 : 0;
    }
  }
  throw Declined("another thread keeps changing the objects that it uses");
}

void Call::compile(Host& host, Object work, const Variants::List& seen, Variant* better) {
  const auto started = now();
  pipeline_.variants().compile(host.classes(), work, device(), seen, better);
  costs_.compile += now() - started;
}

Call::Outcome Call::tryVariant(Host& host, Object work, Attempt& attempt) {
  const Variant& variant = *attempt.variant;
  const auto roots = ArgumentRoots::hold(variant.info(), work, host.classes());
  if (!roots) {
    pipeline_.variants().drop(variant);
    return Outcome::Mismatch;
  }
  for (const Class* type : variant.info().classes) {
    if (host.hasBreakpoint(*type)) throw Declined("a debugger has a breakpoint in " + displayName(*type));
  }
  const Variants::Limits limits = pipeline_.variants().limits(variant);
  const uint64_t itemBytes = std::min(limits.arenaBytes, variant.info().mostArenaBytes.value_or(UINT64_MAX));
  const auto fitting =
      std::clamp<uint64_t>(attempt.mostObjectBytes / std::max<uint64_t>(itemBytes, 1), 1, limits.items);
  attempt.request = {.first = attempt.first,
                     .end = attempt.first + std::min(attempt.end - attempt.first, static_cast<int64_t>(fitting)),
                     .leafStarts = attempt.leafStarts,
                     .arenaBytes = limits.arenaBytes,
                     .recordLimit = limits.recordWords,
                     .parallelism = parallelism_,
                     .drops = attempt.drops,
                     .repeats = repeats_};
  if (variant.kernel) host.expectRecords(variant.info(), variant.kernel->referencesAtRisk(attempt.request));
  Outcome outcome = Outcome::Mismatch;
  host.insideGate([&](const Gate::Pass& pass) { outcome = launch(host, pass, *roots, attempt); });
  return outcome;
}

Call::Outcome Call::launch(Host& host, const Gate::Pass& pass, const ArgumentRoots& roots, Attempt& attempt) {
  Variant& variant = *attempt.variant;
  Variants& variants = pipeline_.variants();
  const KernelInfo& info = variant.info();
  const auto arguments = roots.read(host, pass);
  if (!arguments) return Outcome::Mismatch;
  variant.requireKernel();
  if (!std::exchange(argumentsNoted_, true)) variants.called(variant, *arguments);
  if (variants.asksForBetter(variant)) {
    if (role_.course == nullptr) return Outcome::AsksForBetter;
    pipeline_.policy()->needsPreparing(role_.taker, true);
  }

  std::optional<int64_t> cut;
  std::optional<int64_t> endInOrder;
  attempt.request.arguments = *arguments;
  attempt.request.mayCommit = [&](std::span<const uint64_t> records) {
    const Tally tally(info, records);
    endInOrder = tally.endInOrder(info, attempt.request);
    cut = endInOrder ? endInOrder : variants.cutBefore(variant, tally);
    return !cut && host.keep(*arguments, records, pass);
  };
  const HeldSessions sessions(info, *arguments, pass);
  attempt.result = variant.kernel->run(attempt.request, pass);
  costs_ += CallCosts{attempt.result.costs};

  if (attempt.result.end > attempt.first) {
    if (!host.keep(*arguments, attempt.result.records, pass)) {
      throw DeviceError(variant.device.name() + " committed a slice with more references than it had announced", true);
    }
    return Outcome::Committed;
  }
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
  Variant& variant = *attempt.variant;
  Tally tally;
  for (const uint32_t exit : attempt.result.disproved) tally.itemsByExit[exit] = {attempt.first};
  const Exit& store = variant.info().exits[attempt.result.disproved.front()];
  if (!pipeline_.variants().canAvoid(store)) throw dependenceAt(store);
  pipeline_.variants().ran(variant, {.tally = tally, .wasCut = true});
  return Outcome::AsksForBetter;
}

Call::Slice Call::conclude(Host& host, Attempt& attempt) {
  Variant& variant = *attempt.variant;
  SliceResult& result = attempt.result;
  Tally tally(variant.info(), result.records);
  const int64_t itemsBegun = result.end - attempt.first - tally.skippedItems;
  count(variant, tally, itemsBegun);
  if (role_.course != nullptr) role_.course->sliced(sampleOf(result.costs));
  watchForWaste(variant.info(), tally, itemsBegun);
  const auto receivers = tally.exitedItems > 0 ? host.receivers() : std::vector<Receiver>();
  pipeline_.variants().ran(variant, {tally, receivers, itemsBegun, result.records.size(), result.costs.kernel,
                                     attempt.wasCut && result.end == attempt.end});

  const auto skippedTime = result.costs.kernel / std::max<int64_t>(itemsBegun, 1) * tally.skippedItems * parallelism_;
  // Retries come before any item is resumed, so a better kernel would be compiled too soon to learn from those.
  const bool mayRetry = tally.skipped.size() <= kMostRangesToRetry && !variant.info().dependences.unproved &&
                        (tally.exitedItems == 0 || !pipeline_.variants().asksForBetter(variant));
  const int64_t worthRetrying = !mayRetry ? INT64_MAX : skippedTime < kNegligibleRetry ? 1 : int64_t{4} * parallelism_;
  return {attempt.variant,          result.end,    std::move(result.partials),
          std::move(tally.skipped), worthRetrying, sizeof(uint64_t) * result.records.size()};
}

void Call::count(const Variant& variant, const Tally& tally, int64_t itemsBegun) {
  device_ = variant.device.name();
  begun_ += itemsBegun;
  resumed_ += tally.exitedItems;
  pipeline_.site().update([&](SiteStatistics& site) {
    site.finishedOnDevice += itemsBegun - tally.exitedItems;
    site.resumed += tally.exitedItems;
    site.begunByDevice[device_] += itemsBegun;
    for (const auto& [number, items] : tally.itemsByExit) {
      const Exit& exit = variant.info().exits[number];
      for (auto* exits : {&site.exits, &exits_}) (*exits)[{exit.line, exit.reason, exit.detail}] += items.size();
    }
  });
}

void Call::watchForWaste(const KernelInfo& info, const Tally& tally, int64_t itemsBegun) {
  const Exit* commonest = nullptr;
  size_t most = 0;
  int64_t wasted = 0;
  for (const auto& [number, items] : tally.itemsByExit) {
    const Exit& exit = info.exits[number];
    if (!wastesItem(info, exit) || pipeline_.variants().canAvoid(exit)) continue;
    wasted += std::ssize(items);
    if (items.size() > most) {
      most = items.size();
      commonest = &exit;
    }
  }
  wasted_ += wasted;
  if (commonest != nullptr && wasted_ >= kWasteWorthGivingBack && 2 * wasted_ > begun_ && 2 * wasted > itemsBegun) {
    giveBack("most items exit with nothing gained, at " + describe(*commonest));
  }
}

Device& Call::device() const {
  if (role_.course == nullptr && role_.device == nullptr) return pipeline_.device();
  Device& device = role_.course != nullptr ? pipeline_.device(role_.taker) : *role_.device;
  if (!device.usable()) throw Declined(device.name() + " has been retired after a fault");
  return device;
}

void Call::giveBack(const std::string& reason) {
  givenBack_ = true;
  if (role_.course != nullptr) return role_.course->refused(role_.taker, reason);
  pipeline_.giveBack(reason);
}

void Call::close(const Ending& ending) {
  if (begun_ > 0 && !givenBack_) pipeline_.succeeded();
  costs_.jvm = ending.jvm;
  costs_.resume = ending.resume;
  pipeline_.site().update([&](SiteStatistics& site) {
    site.onJvm += ending.itemsOnJvm;
    if (role_.isFirst) site.lastCall = {};
    site.lastCall += costs_;
    // Compilations count themselves, since some belong to no call.
    site.total += costs_;
    site.total.compile -= costs_.compile;
  });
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
      "resume {:.3f}",
      begun_ - resumed_, device_, resumed_, ending.itemsOnJvm, millisOf(costs_.walk), millisOf(costs_.copy),
      millisOf(costs_.kernel), millisOf(costs_.commit), millisOf(costs_.resume));
}

}  // namespace sunda
