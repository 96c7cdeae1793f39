#include "cuda/ptx_module.h"

#include <algorithm>
#include <array>

#include "codegen/effort.h"
#include "kernel/launch.h"
#include "runtime/support/thread_pool.h"

namespace sunda::cuda {
namespace {

/// The first driver that can compile a module's functions side by side.
constexpr int kVersionThatSplits = 13000;
constexpr uint32_t kCoresForEachThread = 4;

uint32_t compilerThreads(Context& context) {
  int version = 0;
  context(context.api.driverVersion, &version);
  return version < kVersionThatSplits ? 1 : std::max(ThreadPool::processors() / kCoresForEachThread, 1U);
}

/// The slow part of loading, kept apart because other kernels may run meanwhile.
std::string assemble(Context& context, const std::string& ptx) {
  const Api& api = context.api;
  std::array<char, 2048> log{};
  const uint32_t threads = compilerThreads(context);
  const codegen::HelpersEffort helpers(threads - 1);
  std::array options{LinkOption::ErrorLog, LinkOption::ErrorLogBytes, LinkOption::SplitCompile};
  std::array<void*, 3> values{log.data(), reinterpret_cast<void*>(log.size() - 1), reinterpret_cast<void*>(threads)};
  LinkHandle link = nullptr;
  context(api.createLink, options.size() - (threads > 1 ? 0 : 1), options.data(), values.data(), &link);
  const Context::Undo destroy = context.undo(api.destroyLink, link);

  Status status =
      context.attempt(api.addToLink, link, kPtxInput, ptx.c_str(), ptx.size() + 1, "kernel", 0, nullptr, nullptr);
  if (status != Status::Success) context.fail(api.addToLink.name, status, log.data());
  void* image = nullptr;
  size_t bytes = 0;
  status = context.attempt(api.completeLink, link, &image, &bytes);
  if (status != Status::Success) context.fail(api.completeLink.name, status, log.data());
  return {static_cast<const char*>(image), bytes};
}

}  // namespace

PtxModule::PtxModule(Context& context, const std::string& ptx, const Entries& entries)
    : recurses(entries.callStackBytes > 0), context_(context) {
  const Api& api = context.api;
  // The linker's way gives relocatable code. There, CUDA 13.0 lets a recursive function's threads diverge for good, yet
  // keeps values that differ between them in registers that the warp shares. So PTX with real recursion, which only
  // GPUOffloadDisablePass leaves, is compiled as it is loaded.
  const std::string image = recurses ? ptx : assemble(context, ptx);
  const Context::Exclusive quiet(context);
  ModuleHandle module = nullptr;
  context(api.loadModule, &module, image.c_str());
  unload_ = context.undo(api.unloadModule, module);
  for (const auto& [function, name] : {std::pair{&main, entries.main}, {&combine, entries.combine}}) {
    if (name == nullptr) continue;
    context(api.function, function, module, name);
    int localBytes = 0;
    context(api.functionAttribute, &localBytes, kLocalBytesAttribute, *function);
    stackBytes = std::max(stackBytes, static_cast<size_t>(localBytes) + entries.callStackBytes);
  }
  context.provideStack(stackBytes);

  int blocks = 0;
  int multiprocessors = 0;
  context(api.occupancy, &blocks, main, kBlockThreads, 0);
  context(api.deviceAttribute, &multiprocessors, DeviceAttribute::Multiprocessors, context.device);
  residentThreads_ = std::max(blocks, 1) * multiprocessors * kBlockThreads;
}

PtxModule::~PtxModule() {
  const Context::Exclusive quiet(context_);
  graphs_.clear();
  unload_.reset();
}

void PtxModule::lendGraph(std::span<const Launch> launches, std::list<LaunchGraph>& loans) const {
  std::unique_lock lock(mutex_);
  const auto idle = std::ranges::find_if(graphs_, [&](const LaunchGraph& graph) { return graph.fits(launches); });
  if (idle != graphs_.end()) return loans.splice(loans.end(), graphs_, idle);
  lock.unlock();
  loans.emplace_back(context_, launches);
}

void PtxModule::takeBack(std::list<LaunchGraph>& loans) const {
  const std::lock_guard lock(mutex_);
  graphs_.splice(graphs_.begin(), loans);
}

}  // namespace sunda::cuda
