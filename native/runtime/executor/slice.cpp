#include "runtime/executor/slice.h"

#include <algorithm>
#include <utility>

#include "runtime/executor/slice_chunk.h"
#include "runtime/support/scope_exit.h"

namespace sunda {
namespace {

using Status = SliceOutcome::Status;

}  // namespace

Slice::Slice(const LoadedKernel& kernel, const SliceRequest& request, const SlicePlan& plan, const GcLock::Held& held,
             Preemption& preemption)
    : result{.end = request.first},
      kernel_(kernel),
      device_(*kernel.device),
      request_(request),
      plan_(plan),
      held_(held),
      preemption_(preemption),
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
  std::optional<ThreadPool::SpinWindow> spinWindow;
  // Where the kernels run on the workers too, they need them all.
  if (plan_.spinWindow.count() > 0 && device_.traits.blockThreads > 1 &&
      2 * request_.parallelism > ThreadPool::processors())
    spinWindow.emplace(plan_.spinWindow);
  ThreadPool::forEach(plan_.chunks, chunksAtOnce_, [this](size_t index) { runChunk(index); });
  // Otherwise the next slice meets the failure again, if it lasts.
  if (failure_ && result.end == request_.first) std::rethrow_exception(failure_);

  outcome.time = Clock::now() - start;
  SliceCosts& costs = result.costs;
  outcome.bytesCopied = costs.bytesCopied;
  costs.busTime = busTimeFor(recurringBytes_, device_.busSpeed);
  // Stages that overlapped share the time between them.
  const std::chrono::duration<double> sum = costs.walk + costs.copy + costs.kernel + costs.commit;
  const double scale = plan_.chunks > 1 ? std::min(outcome.time / sum, 1.0) : 1;
  for (auto* cost : {&costs.walk, &costs.copy, &costs.kernel, &costs.commit}) {
    *cost = std::chrono::duration_cast<std::chrono::nanoseconds>(*cost * scale);
  }
}

void Slice::runInPlace(Chunk& chunk) {
  const auto workspace = device_.workspaces.front().borrow(device_.memory);
  const uint64_t heapBase = kernel_.info->layout.heapBase;
  const uint64_t shift = device_.driver->share(held_, [&] {
    static_cast<void>(walk(chunk, *workspace));
    std::vector<Range> pages;
    for (const Range& cards : workspace->walk->heapExtent()) {
      pages.push_back(roundOut({heapBase + cards.start, heapBase + cards.end}, 4096));
    }
    coalesce(pages);
    return pages;
  });
  workspace->transfers.prepare(0, 1, false);
  KernelLaunch launch(job(chunk, heapBase + shift), *workspace);
  launch.reset();
  workspace->transfers.flush();
  chunk.result.costs.copy = chunk.lap();

  const Preemption::Terms terms{.preparation = chunk.lapStart - chunk.start};
  const auto supervisor = [&](Clock::duration running) {
    return running > request_.kernelLimit ? Control::kLeaveNow : preemption_.stopFor(terms, running);
  };
  writingToHeap([&] {
    // A GPU's stores do not pass the page tables.
    const ScopeExit tell([this] {
      if (device_.tracker) PageTracker::Lock(*device_.tracker).wrote({0, UINT64_MAX});
    });
    launch.run([] {}, supervisor);
    chunk.outcome.kernelTime = Clock::now() - chunk.lapStart;
    launch.collect(chunk.result, supervisor);
  });
  chunk.result.costs.kernel = chunk.lap();
  chunk.outcome.status = chunk.result.end == chunk.end ? Status::Whole : Status::Stopped;
  chunk.outcome.itemsRun = chunk.result.end - chunk.first;
  chunk.outcome.hadRecords = launch.hasRecords();
  if (!kernel_.configurer.canDrop() || !request_.mayCommit || request_.mayCommit(chunk.result.records)) return;
  chunk.result = {.end = chunk.first, .costs = chunk.result.costs};
  chunk.outcome.status = Status::Dropped;
}

void Slice::runChunk(size_t index) {
  const auto boundary = [this](size_t before) {
    if (before == 0) return request_.first;
    if (before == plan_.chunks) return request_.first + plan_.items;
    return request_.first + plan_.firstChunkItems + plan_.chunkItems * static_cast<int64_t>(before - 1);
  };
  Chunk chunk{.index = index, .first = boundary(index), .end = boundary(index + 1)};
  chunk.outcome.status = Status::Dropped;
  try {
    if (index == 0 || (index < firstLost_ && !preemption_.wanted())) chunk.outcome.status = runMirrored(chunk);
  } catch (const OutOfDeviceMemory&) {
    chunk.outcome.status = Status::TooLarge;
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
  const SliceOutcome& own = chunk.outcome;
  {
    const std::lock_guard lock(mutex_);
    if (own.status != Status::Whole && chunk.index < firstLost_) {
      firstLost_ = chunk.index + 1;
      outcome.status = own.status;
    }
    outcome.itemsRun += own.itemsRun;
    outcome.hadRecords = outcome.hadRecords || own.hadRecords;
    if (own.conflict) outcome.conflict = own.conflict;
    if (own.haveMergesPaid) outcome.haveMergesPaid = own.haveMergesPaid;
    outcome.outlasted = outcome.outlasted || own.outlasted;
    outcome.kernelTime += own.kernelTime;
    outcome.footprintBytes += own.footprintBytes;
    outcome.bytesBothWays += own.bytesBothWays;
    outcome.savedBytes += own.savedBytes;
    outcome.commonBytes = std::max(outcome.commonBytes, own.commonBytes);
    outcome.memoryLoad = std::max(outcome.memoryLoad, own.memoryLoad);
    outcome.commitLoad = std::max(outcome.commitLoad, own.commitLoad);
    const SliceCosts& costs = chunk.result.costs;
    result.costs.walk += costs.walk;
    result.costs.copy += costs.copy;
    result.costs.kernel += costs.kernel;
    result.costs.commit += costs.commit;
    result.costs.bytesCopied += costs.bytesCopied;
    recurringBytes_ += costs.bytesCopied - std::min(costs.bytesCopied, chunk.bytesThatMayStay);
  }
  for (OrderedStage* stage :
       {&working_, &walking_, &providing_, &copying_, &queuingCopies_, &launching_, &running_, &accepting_})
    stage->pass(chunk.index);
}

bool Slice::isAbandoned(const Chunk& chunk) const { return preemption_.shouldYield() || chunk.index >= firstLost_; }

bool Slice::walk(Chunk& chunk, Workspace& workspace) {
  chunk.lap();
  if (!workspace.walk) workspace.walk.emplace(device_.heap.references(), device_.walkCache, device_.tracker.get());
  const auto giveUp = [&] { return !device_.traits.inPlace && isAbandoned(chunk); };
  const bool complete = workspace.walk->run(
      kernel_.walker,
      {request_.arguments, chunk.first, chunk.end, plan_.skipsWriteOnly, request_.parallelism, giveUp, held_.epoch()});
  chunk.result.costs.walk = chunk.lap();
  return complete;
}

KernelLaunch::Job Slice::job(const Chunk& chunk, uint64_t base) const {
  LaunchConfig shape = kernel_.configurer.shape(request_, plan_, chunk.end - chunk.first);
  const auto foldStarts = request_.foldsByLeaf ? request_.leafStarts : std::span<const int64_t>();
  return {*kernel_.info,
          *kernel_.module,
          device_.traits,
          request_.arguments,
          chunk.first,
          chunk.end,
          base,
          shape,
          !plan_.recordsLikely && foldStarts.empty(),
          foldStarts};
}

bool Slice::accept(Chunk& chunk) {
  const size_t before = result.records.size();
  if (result.end != chunk.first || chunk.result.end == chunk.first) return false;
  if (before > 0 && before >= request_.recordLimit) return false;
  RecordWords& records = chunk.result.records;
  records.insert(records.begin(), result.records.begin(), result.records.end());
  if (request_.mayCommit && !request_.mayCommit(records)) return false;
  result.records = std::move(records);
  result.end = chunk.result.end;
  std::ranges::move(chunk.result.partials, std::back_inserter(result.partials));
  return true;
}

}  // namespace sunda
