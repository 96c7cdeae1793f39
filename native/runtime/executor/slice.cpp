#include "runtime/executor/slice.h"

#include <algorithm>
#include <utility>

#include "runtime/transfer/commit.h"

namespace sunda {
namespace {

using Fate = Outcome::Fate;

/// Up to this size, waiting between the stages would cost more than they do.
constexpr uint64_t kLittleBytes = 128 << 10;
/// What one host thread stores in about ten milliseconds, and what the bus brings in five.
constexpr uint64_t kCommitBytesPerThread = 24 << 20;
constexpr uint64_t kMostCommitBytes = 300 << 20;
/// A kernel is taken to be near its end for so long, and for this share of the rest.
constexpr std::chrono::microseconds kTail{100};
constexpr double kTailShare = 0.3;
constexpr uint64_t kRecordStagingBytes = 4 << 20;
constexpr uint64_t kMostListBytes = 128 << 20;

double share(uint64_t bytes, uint64_t allowed) { return static_cast<double>(bytes) / static_cast<double>(allowed); }

/// For a failure after the heap may have been written to.
template <class Work>
void pastReturn(Work work) {
  try {
    work();
  } catch (const std::exception& error) {
    throw DeviceError(error.what(), true);
  }
}

/// It is vacated and goes back when the last owner has done with it.
std::shared_ptr<MirrorSpace> shared(Pool<MirrorSpace>::Loan loan) {
  return {loan.release(), [giveBack = loan.get_deleter()](MirrorSpace* space) {
            space->vacate();
            giveBack(space);
          }};
}

}  // namespace

struct Slice::Chunk {
  size_t index = 0;
  int64_t first = 0;
  int64_t end = 0;
  SliceResult result;
  Outcome outcome;
  uint64_t bytesToMoveBack = 0;
  Clock::time_point start = Clock::now();
  Clock::time_point lapStart = start;

  Clock::duration lap() {
    const auto before = std::exchange(lapStart, Clock::now());
    return lapStart - before;
  }
};

Slice::Slice(const LoadedKernel& kernel, const SliceRequest& request, const Plan& plan, const Gate::Pass& pass,
             Patience& patience)
    : result{.end = request.first},
      kernel_(kernel),
      device_(*kernel.device),
      request_(request),
      plan_(plan),
      pass_(pass),
      patience_(patience),
      number_(device_.slices++),
      chunksAtOnce_(std::clamp(request.parallelism, 1U, std::min(plan.chunks, kMostChunksAtOnce))) {}

void Slice::run() {
  if (device_.traits.inPlace) {
    Chunk chunk{.first = request_.first, .end = request_.first + plan_.items};
    runInPlace(chunk);
    chunk.result.costs.walk += result.costs.walk;
    result = std::move(chunk.result);
    outcome = chunk.outcome;
    return;
  }
  const auto start = Clock::now();
  std::optional<Workers::Alert> alert;
  // Where the kernels run on the workers too, they need them all.
  if (plan_.alert.count() > 0 && device_.traits.blockThreads > 1 && 2 * request_.parallelism > Workers::processors())
    alert.emplace(plan_.alert);
  Workers::forEach(plan_.chunks, chunksAtOnce_, [this](size_t index) { runChunk(index); });
  // Otherwise the next slice meets the failure again, if it lasts.
  if (failure_ && result.end == request_.first) std::rethrow_exception(failure_);

  outcome.time = Clock::now() - start;
  // Stages that overlapped share the time between them.
  SliceCosts& costs = result.costs;
  const std::chrono::duration<double> sum = costs.walk + costs.copy + costs.kernel + costs.commit;
  const double scale = plan_.chunks > 1 ? std::min(outcome.time / sum, 1.0) : 1;
  for (auto* cost : {&costs.walk, &costs.copy, &costs.kernel, &costs.commit}) {
    *cost = std::chrono::duration_cast<std::chrono::nanoseconds>(*cost * scale);
  }
}

void Slice::runInPlace(Chunk& chunk) {
  const auto workspace = device_.workspaces.front().borrow(device_.memory);
  const uint64_t heapBase = kernel_.info->layout.heapBase;
  const uint64_t shift = device_.driver->share(pass_, [&] {
    static_cast<void>(walk(chunk, *workspace));
    std::vector<Range> pages;
    for (const Range& cards : workspace->walk->heapExtent()) {
      pages.push_back(roundOut({heapBase + cards.start, heapBase + cards.end}, 4096));
    }
    coalesce(pages);
    return pages;
  });
  workspace->conveyor.prepare(0, 1, false);
  Launcher launcher(job(chunk, heapBase + shift), *workspace);
  launcher.reset();
  workspace->conveyor.flush();
  chunk.result.costs.copy = chunk.lap();

  const Patience::Terms terms{.preparation = chunk.lapStart - chunk.start};
  const auto supervisor = [&](Clock::duration running) { return patience_.stopFor(terms, running); };
  pastReturn([&] {
    launcher.run([] {}, supervisor);
    chunk.outcome.kernelTime = Clock::now() - chunk.lapStart;
    launcher.collect(chunk.result, supervisor);
  });
  chunk.result.costs.kernel = chunk.lap();
  chunk.outcome.fate = chunk.result.end == chunk.end ? Fate::Whole : Fate::Stopped;
  chunk.outcome.itemsRun = chunk.result.end - chunk.first;
  chunk.outcome.hadRecords = launcher.hasRecords();
}

void Slice::runChunk(size_t index) {
  const auto boundary = [this](size_t before) {
    if (before == 0) return request_.first;
    if (before == plan_.chunks) return request_.first + plan_.items;
    return request_.first + plan_.firstChunkItems + plan_.chunkItems * static_cast<int64_t>(before - 1);
  };
  Chunk chunk{.index = index, .first = boundary(index), .end = boundary(index + 1)};
  chunk.outcome.fate = Fate::Dropped;
  try {
    if (index == 0 || (index < firstLost_ && !patience_.wanted())) chunk.outcome.fate = runMirrored(chunk);
  } catch (const OutOfDeviceMemory&) {
    chunk.outcome.fate = Fate::TooLarge;
    if (index == 0) shortage = std::current_exception();
  } catch (const DeviceError& error) {
    if (index == 0) failure_ = std::current_exception();
    if (error.heapInDoubt) {
      finish(chunk);
      throw;
    }
  } catch (...) {
    if (index == 0) failure_ = std::current_exception();
  }
  finish(chunk);
}

void Slice::finish(Chunk& chunk) {
  const Outcome& own = chunk.outcome;
  {
    const std::lock_guard lock(mutex_);
    if (own.fate != Fate::Whole && chunk.index < firstLost_) {
      firstLost_ = chunk.index + 1;
      outcome.fate = own.fate;
    }
    outcome.itemsRun += own.itemsRun;
    outcome.hadRecords = outcome.hadRecords || own.hadRecords;
    if (own.conflict) outcome.conflict = own.conflict;
    outcome.outlasted = outcome.outlasted || own.outlasted;
    outcome.kernelTime += own.kernelTime;
    outcome.footprintBytes += own.footprintBytes;
    outcome.commonBytes = std::max(outcome.commonBytes, own.commonBytes);
    outcome.memoryLoad = std::max(outcome.memoryLoad, own.memoryLoad);
    outcome.commitLoad = std::max(outcome.commitLoad, own.commitLoad);
    const SliceCosts& costs = chunk.result.costs;
    result.costs.walk += costs.walk;
    result.costs.copy += costs.copy;
    result.costs.kernel += costs.kernel;
    result.costs.commit += costs.commit;
    result.costs.bytesCopied += costs.bytesCopied;
  }
  for (Stage* stage :
       {&working_, &walking_, &providing_, &copying_, &queuingCopies_, &launching_, &running_, &accepting_})
    stage->leave(chunk.index);
}

Fate Slice::runMirrored(Chunk& chunk) {
  const ObjectLayout& layout = kernel_.info->layout;
  const uint64_t lowest = device_.heap.start - layout.heapBase;
  auto loan = device_.mirrors.at(chunk.index).borrow(device_.memory, Range{lowest, lowest + device_.heap.bytes});
  const bool hasCompany = loan.get_deleter().rank > 0;
  const std::shared_ptr<MirrorSpace> space = shared(std::move(loan));
  working_.enter(chunk.index);
  const auto workspace = device_.workspaces.at(chunk.index % chunksAtOnce_).borrow(device_.memory);
  walking_.enter(chunk.index);
  chunk.lap();
  if (!walk(chunk, *workspace)) return Fate::Dropped;
  walking_.leave(chunk.index);
  const Walk& walk = *workspace->walk;
  Columns columns(walk);
  OwnerTags tags(kernel_.info->dependences, walk);
  if (const auto fate = refusal(chunk, walk, columns, tags)) return *fate;
  providing_.enter(chunk.index);
  if (patience_.runOut() || chunk.index >= firstLost_) return Fate::Dropped;

  Mirror mirror{.walk = walk,
                .columns = columns,
                .base = space->back(walk.extent(), kernel_.info->usesArena, hasCompany),
                .twin = workspace->twin.hold(totalSize(walk.written()))};
  columns.place(workspace->columns, mirror.base);
  tags.place(workspace->tags);
  if (device_.traits.pins && chunk.outcome.footprintBytes > kLittleBytes) {
    mirror.pinned =
        device_.pins.acquire(walk.heapExtent(), layout.heapBase, {number_, plan_.pinsAtOnce ? 2U : 1U}, pass_);
  }
  if (chunk.index == 0 && plan_.chunks > 1 && Commons::areIn(walk)) commons_.emplace(walk, space, mirror.base);
  return launchAndCommit(chunk, *workspace, mirror, tags);
}

bool Slice::walk(Chunk& chunk, Workspace& workspace) {
  const uint64_t lowest = device_.heap.start - kernel_.info->layout.heapBase;
  if (!workspace.walk) workspace.walk.emplace(Range{lowest, lowest + device_.heap.bytes}, device_.trails);
  const auto giveUp = [&] { return !device_.traits.inPlace && (patience_.runOut() || chunk.index >= firstLost_); };
  const bool complete = workspace.walk->run(kernel_.walker, {request_.arguments, chunk.first, chunk.end, plan_.prove,
                                                             request_.parallelism, giveUp, pass_.epoch()});
  chunk.result.costs.walk = chunk.lap();
  return complete;
}

std::optional<Fate> Slice::refusal(Chunk& chunk, const Walk& walk, const Columns& columns, const OwnerTags& tags) {
  const DriverTraits& traits = device_.traits;
  const uint64_t written = totalSize(walk.written());
  const uint64_t needed =
      MirrorSpace::bytesFor(traits, walk.extent()) + written + columns.bytesOnDevice() + tags.bytesOnDevice();
  const uint64_t threads = std::min(request_.parallelism, Workers::processors());
  const uint64_t mostCommit = std::clamp(threads * kCommitBytesPerThread, kCommitBytesPerThread, kMostCommitBytes);
  Outcome& own = chunk.outcome;
  own.footprintBytes = totalSize(walk.extent());
  own.commonBytes = Commons::areIn(walk) ? totalSize(walk.common()) : 0;
  // The rest is for records, arenas and partials.
  own.memoryLoad = plan_.chunks * share(needed, traits.memoryBytes / 4 * 3);
  own.commitLoad =
      plan_.chunks * std::max(share(written + columns.bytesToCommit() + totalSize(walk.proven()), mostCommit),
                              share(walk.listBytes(), kMostListBytes));
  if (own.memoryLoad > 1) {
    if (chunk.index == 0) shortage = std::make_exception_ptr(OutOfDeviceMemory(*device_.driver, needed));
    return Fate::TooLarge;
  }
  if (own.commitLoad > 1 && plan_.boundsCommit && chunk.index == 0) return Fate::TooCostly;
  return std::nullopt;
}

Launcher::Job Slice::job(const Chunk& chunk, uint64_t base) const {
  LaunchShape shape = kernel_.shaper.shape(request_, plan_, chunk.end - chunk.first);

  return {*kernel_.info, *kernel_.module, device_.traits,      request_.arguments, chunk.first, chunk.end,
          base,          shape,           !plan_.recordsLikely};
}

bool Slice::borrow(const Mirror& mirror, Conveyor& conveyor) {
  if (!commons_ || mirror.borrowed.empty()) return true;
  copying_.awaitAllBefore(1);
  if (!commons_->arrived) return false;
  mirror.copyBorrowed(conveyor, commons_->base);
  conveyor.flush();
  return true;
}

bool Slice::copyIn(Chunk& chunk, Mirror& mirror, Launcher& launcher, Conveyor& conveyor) {
  SliceCosts& costs = chunk.result.costs;
  costs.copy = chunk.lap();
  copying_.enter(chunk.index);
  queuingCopies_.enter(chunk.index);
  chunk.lap();
  const auto giveUp = [&] { return patience_.runOut() || chunk.index >= firstLost_; };
  if (commons_ && chunk.index > 0) mirror.borrowed = commons_->cardsFor(mirror.walk);
  auto bytes = giveUp() ? std::nullopt : mirror.copyCards(conveyor, giveUp);
  if (bytes) launcher.reset();
  // Copies queue up behind each other, but moves would share the bus with those of the chunk that is needed first.
  if (conveyor.hasManyMoves() && mirror.borrowed.empty()) copying_.awaitAllBefore(chunk.index);
  conveyor.flush();
  // Data from the first chunk may be long in coming, and need not keep the next from the bus.
  if (!mirror.borrowed.empty()) queuingCopies_.leave(chunk.index);
  if (bytes && !borrow(mirror, conveyor)) bytes.reset();
  if (bytes) {
    costs.bytesCopied = *bytes + mirror.restoreReferences(conveyor);
    mirror.fillTwin(conveyor);
    conveyor.flush();
  }
  queuingCopies_.leave(chunk.index);
  const bool lends = commons_ && chunk.index == 0;
  if (!bytes || *bytes > kLittleBytes || lends) conveyor.wait();
  if (bytes && lends) commons_->arrived = true;
  copying_.leave(chunk.index);
  costs.copy += chunk.lap();
  return bytes.has_value();
}

Fate Slice::launchAndCommit(Chunk& chunk, Workspace& workspace, Mirror& mirror, const OwnerTags& tags) {
  if (patience_.runOut()) return Fate::Dropped;
  Launcher::Job items = job(chunk, mirror.base);
  items.regular = mirror.walk.isRegular();
  items.regions = &mirror.walk.regions();
  items.tags = &tags;
  Launcher launcher(items, workspace);
  Commit commit(mirror, workspace.conveyor, workspace.packed, device_.traits, request_.parallelism);
  if (patience_.runOut()) return Fate::Dropped;
  chunk.bytesToMoveBack = commit.bytesToMove();
  Conveyor& conveyor = workspace.conveyor;
  const uint64_t recordBytes = plan_.recordsLikely ? std::min(8 * items.shape.recordLimit, kRecordStagingBytes) : 0;
  conveyor.prepare(std::max({mirror.bytesToStage(), commit.bytesToStage(), recordBytes}), request_.parallelism,
                   chunksAtOnce_ > 1);
  providing_.leave(chunk.index);
  if (!copyIn(chunk, mirror, launcher, conveyor)) return Fate::Dropped;

  // Most launches leave no record, and a small one is then over after a single wait.
  const bool early = commit.bytesToStage() < kLittleBytes && !plan_.recordsLikely;
  const auto meanwhile = [&] {
    launching_.leave(chunk.index);
    if (early) commit.fetch();
    conveyor.flush();
    workspace.walk->tidy();
  };
  if (const auto fate = runKernel(chunk, launcher, !mirror.walk.proven().empty(), meanwhile)) return *fate;
  if (!early || !launcher.hasBroughtAll()) {
    conveyor.recycle();
    commit.rewind();
    commit.fetch();
    conveyor.wait();
  }
  chunk.result.costs.commit = chunk.lap();
  if (!accept(chunk)) return Fate::Dropped;
  chunk.lap();
  pastReturn([&] { chunk.result.costs.bytesCopied += commit.apply(); });
  chunk.result.costs.bytesCopied += commit.accumulate(launcher.addends());
  chunk.result.costs.commit += chunk.lap();
  return launcher.end() == chunk.end ? Fate::Whole : Fate::Stopped;
}

Clock::duration Slice::kernelTimeFor(int64_t items) const {
  return std::chrono::nanoseconds(
      static_cast<int64_t>(std::min(plan_.nanosPerItem * static_cast<double>(items), 1e15)));
}

// Much of a short kernel is its tail, which the next one can fill. Launched any sooner, that would only take the room
// that the moves of other chunks need.
void Slice::awaitTurnToRun(const Chunk& chunk) {
  running_.enter(chunk.index);
  const std::chrono::duration<double, std::nano> ownTime = kernelTimeFor(chunk.end - chunk.first);
  const bool movesTakeLonger =
      static_cast<double>(chunk.bytesToMoveBack) > ownTime.count() * device_.traits.busBytesPerNano;
  if (movesTakeLonger) running_.awaitAllBefore(chunk.index);
  if (chunk.index > 0) {
    launching_.enter(chunk.index);
    const Clock::duration expected = kernelTimeFor(chunk.index == 1 ? plan_.firstChunkItems : plan_.chunkItems);
    const auto due = std::max(lastLaunch_.load(), lastKernelEnd_.load()) + (expected - kTail) * (1 - kTailShare);
    for (const auto start = Clock::now(); !running_.haveAllLeftBefore(chunk.index) && Clock::now() < due;)
      backOff(start);
  }
  lastLaunch_ = Clock::now();
}

std::optional<Fate> Slice::runKernel(Chunk& chunk, Launcher& launcher, bool proves,
                                     const std::function<void()>& meanwhile) {
  awaitTurnToRun(chunk);
  chunk.lap();
  const bool spread = plan_.laneShift > 0;
  const Patience::Terms terms{.fragile = spread || proves,
                              .smallest = spread && plan_.items <= kernel_.shaper.waveItems(plan_),
                              .preparation = chunk.lapStart - chunk.start,
                              .expected = kernelTimeFor(chunk.end - chunk.first),
                              .commitLoad = chunk.outcome.commitLoad};
  const auto supervisor = [&](Clock::duration running) {
    return chunk.index >= firstLost_ ? Control::kLeaveNow : patience_.stopFor(terms, running);
  };
  launcher.run(meanwhile, supervisor);
  running_.leave(chunk.index);

  Outcome& own = chunk.outcome;
  const Clock::duration sinceLaunch = chunk.lap();
  const Clock::duration sinceLastKernel = chunk.lapStart - lastKernelEnd_.exchange(chunk.lapStart);
  own.kernelTime = chunk.result.costs.kernel = std::clamp(sinceLastKernel, {}, sinceLaunch);
  own.itemsRun = launcher.end() - chunk.first;
  own.conflict = launcher.conflict();
  if (own.conflict) return Fate::Dropped;
  const bool told = launcher.stop() == Control::kLeaveNow;
  own.hadRecords = launcher.hasRecords() && !told;
  if (launcher.end() < chunk.end || launcher.hasRecords()) {
    own.outlasted = told && patience_.wanted();
    if (chunk.index >= firstLost_ || (own.outlasted && !patience_.insists())) return Fate::Dropped;
    if (terms.fragile) return told ? Fate::Overran : Fate::Spoilt;
  }
  launcher.collect(chunk.result, supervisor);
  chunk.result.costs.kernel += chunk.lap();
  return std::nullopt;
}

bool Slice::accept(Chunk& chunk) {
  accepting_.enter(chunk.index);
  const size_t before = result.records.size();
  if (result.end != chunk.first || chunk.result.end == chunk.first) return false;
  if (before > 0 && before >= request_.recordLimit) return false;
  std::vector<uint64_t>& records = chunk.result.records;
  records.insert(records.begin(), result.records.begin(), result.records.end());
  if (request_.mayCommit && !request_.mayCommit(records)) return false;
  result.records = std::move(records);
  result.end = chunk.result.end;
  std::ranges::move(chunk.result.partials, std::back_inserter(result.partials));
  accepting_.leave(chunk.index);
  return true;
}

}  // namespace sunda
