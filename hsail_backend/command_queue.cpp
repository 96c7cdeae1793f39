#include "hsa/command_queue.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "hsa/isa.h"
#include "hsa/linker.h"
#include "hsa/memory.h"
#include "kernel/launch.h"
#include "runtime/device/copy_kernel.h"

namespace sunda::hsa {
namespace {

/// Kernels keep their place until the slice ends, so one block's place is left free for Services::store.
uint32_t threadsToLaunch(const Agent& agent, const codegen::Target& target, const LoadedKernel& kernel) {
  const uint32_t waves = agent.simds * std::min(agent.wavesPerSimd, wavesThatFit(target, kernel.vectorRegisters));
  return (std::max(waves * agent.wavefrontThreads / kBlockThreads, 2U) - 1) * kBlockThreads;
}

}  // namespace

LoadedModule::LoadedModule(const Agent& agent, const codegen::Target& target, const KernelInfo& info,
                           std::string codeObject)
    : executable_(agent, std::move(codeObject)) {
  const uint32_t stackBytes = info.callStackBytes();
  items_ = executable_.kernel(kItemsEntry, stackBytes);
  if (info.foldWords > 0) combine_ = executable_.kernel(kCombineEntry, stackBytes);
  residentThreads_ = threadsToLaunch(agent, target, items_);
}

Services::Services(const Agent& agent, const codegen::Target& target)
    : executable_(agent, link(codegen::compileIr(moveKernelIr(), target))),
      move_(executable_.kernel(kMoveEntry)),
      value_(allocateOnHost(agent, agent.hostPool, sizeof(uint32_t))),
      urgent_(agent, HSA_AMD_QUEUE_PRIORITY_HIGH) {}

void Services::store(uint64_t address, uint32_t value) {
  const std::lock_guard lock(mutex_);
  std::memcpy(value_->host, &value, sizeof value);
  const MoveList moves{.few = {Move{Move::Kind::Copy32, 1, value_->address, address}}};
  urgent_.dispatch(move_, kBlockThreads, moves.words());
  urgent_.await();
}

CommandQueue::~CommandQueue() {
  try {
    if (!commands_.empty()) channel_.await();
  } catch (const DeviceError&) {
    failed_ = true;
  }
}

void CommandQueue::copy(Direction direction, uint64_t target, uint64_t source, uint64_t bytes) {
  submit({[=, this] { channel_.copy(direction, target, source, bytes); }});
}

void CommandQueue::move(const MoveList& moves, uint32_t blocks) {
  submit({[=, this] { channel_.dispatch(services_.move(), blocks * kBlockThreads, moves.words()); }});
}

void CommandQueue::launch(const Module& module, Entry entry, uint32_t threads, std::span<const uint64_t> parameters) {
  const LoadedKernel& kernel = static_cast<const LoadedModule&>(module).kernel(entry);
  const std::vector words(parameters.begin(), parameters.end());
  submit({.start = [=, this] { channel_.dispatch(kernel, threads, words); }, .stoppable = true});
}

void CommandQueue::submit(Command command) {
  if (commands_.empty()) command.start();
  commands_.push_back(std::move(command));
}

void CommandQueue::wait(const std::function<void()>& tick) {
  const std::vector<Command> commands = std::exchange(commands_, {});
  try {
    for (const Command& command : commands) {
      if (&command != &commands.front()) command.start();
      stop_ = 0;
      channel_.await(command.stoppable ? tick : nullptr);
    }
  } catch (...) {
    failed_ = true;
    throw;
  }
}

void CommandQueue::raise(uint64_t address, uint32_t stop) {
  if (std::exchange(stop_, stop) != stop) services_.store(address, stop);
}

}  // namespace sunda::hsa
