#include "cuda/stream.h"

#include <cstdlib>
#include <future>
#include <utility>

#include "kernel/launch.h"
#include "runtime/device/copy_kernel.h"
#include "runtime/support/thread_pool.h"

namespace sunda::cuda {
namespace {

constexpr std::chrono::microseconds kTick{200};

bool launchesBlock() {
  const char* value = std::getenv("CUDA_LAUNCH_BLOCKING");  // NOLINT(concurrency-mt-unsafe): the driver reads it too
  return value != nullptr && std::strtol(value, nullptr, 10) != 0;
}

}  // namespace

QueueResources::QueueResources(Context& context, std::future<std::string> movePtx)
    : context(context), isBlocking(launchesBlock()) {
  int lowest = 0;
  int highest = 0;
  context(context.api.priorities, &lowest, &highest);
  context(context.api.createStream, &urgent, kNonBlockingStream, highest);
  destroyUrgent = context.undo(context.api.destroyStream, urgent);
  mover = std::async(std::launch::async | std::launch::deferred, [&context, ptx = std::move(movePtx)]() mutable {
    return std::make_unique<const PtxModule>(context, ptx.get(), PtxModule::Entries{kMoveEntry});
  });
}

Stream::Stream(const QueueResources& resources)
    : resources_(resources), context_(resources.context), api_(context_.api) {
  context_(api_.createStream, &handle_, kNonBlockingStream, 0);
  destroy_ = context_.undo(api_.destroyStream, handle_);
}

Stream::~Stream() {
  context_.undo(api_.awaitStream, handle_).reset();
  returnGraphs();
}

void Stream::copy(Direction /*direction*/, uint64_t target, uint64_t source, uint64_t bytes) {
  start();
  submit([=, this] { context_(api_.copy, target, source, bytes, handle_); });
}

void Stream::copyRowsToHost(uint64_t target, uint64_t source, uint64_t bytes, uint64_t rows, uint64_t pitch) {
  const RowsCopy copy{{.address = source, .pitch = pitch}, {.address = target, .pitch = pitch}, bytes, rows};
  start();
  submit([=, this] { context_(api_.copyRows, &copy, handle_); });
}

void Stream::move(const MoveList& moves, uint32_t blocks) {
  launches_.push_back({resources_.mover.get()->main, blocks, moves.words()});
}

void Stream::launch(const Module& module, Entry entry, uint32_t threads, std::span<const uint64_t> parameters) {
  module_ = &static_cast<const PtxModule&>(module);
  if (!running_) running_.emplace(context_, module_->stackBytes);
  launches_.push_back({entry == Entry::Items ? module_->main : module_->combine,
                       threads / kBlockThreads,
                       {parameters.begin(), parameters.end()}});
}

void Stream::start() {
  if (!launches_.empty()) submit([this, launches = std::exchange(launches_, {})] { launchAll(launches); });
}

void Stream::launchAll(std::span<const Launch> launches) {
  // The stack of a recursive kernel is the context's, which changes while a graph lives.
  if (launches.size() > 1 && module_ != nullptr && !module_->recurses) {
    module_->lendGraph(launches, graphs_);
    return graphs_.back().run(launches, handle_);
  }
  for (const auto& [function, blocks, words] : launches) {
    const void* parameter = words.data();
    context_(api_.launch, function, blocks, 1, 1, kBlockThreads, 1, 1, 0, handle_, &parameter, nullptr);
  }
}

void Stream::returnGraphs() {
  if (!graphs_.empty()) module_->takeBack(graphs_);
  module_ = nullptr;
}

void Stream::submitPutOff(const std::function<void()>& tick) {
  std::future<void> submitted = std::async(std::launch::async, [commands = std::exchange(putOff_, {})] {
    for (const auto& command : commands) command();
  });
  while (submitted.wait_for(kTick) != std::future_status::ready) {
    if (tick) tick();
  }
  submitted.get();
}

void Stream::wait(const std::function<void()>& tick) {
  start();
  if (!putOff_.empty()) submitPutOff(tick);
  const auto since = Clock::now();
  for (auto ticked = since; !context_.unless(Status::NotReady, api_.queryStream, handle_); spinOrSleep(since)) {
    if (!tick || Clock::now() - ticked < kTick) continue;
    tick();
    ticked = Clock::now();
  }
  returnGraphs();
  running_.reset();
}

void Stream::raise(uint64_t address, uint32_t stop) {
  context_(api_.copyToDevice, address, &stop, sizeof stop, resources_.urgent);
  context_(api_.awaitStream, resources_.urgent);
}

}  // namespace sunda::cuda
