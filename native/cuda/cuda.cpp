#include "cuda/cuda.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <array>
#include <cstdlib>

#include "codegen/codegen.h"
#include "cuda/late_release.h"
#include "cuda/stream.h"
#include "kernel/launch.h"
#include "runtime/device/copy_kernel.h"
#include "runtime/executor/driver_device.h"
#include "runtime/support/thread_pool.h"

namespace sunda::cuda {
namespace {

constexpr uint32_t kWarpThreads = 32;
constexpr uint64_t kHugePageBytes = 2 << 20;
/// Those that LLVM knows. The driver compiles PTX for an earlier architecture to any later one.
constexpr std::array kArchitectures{90, 89, 87, 86, 80, 75, 72, 70, 62, 61, 60};
/// Each mapping costs several calls into the kernel's driver, whatever its size.
constexpr uint64_t kLeastMapGranule = 8 << 20;

class OwnedMemory final : public Memory {
 public:
  OwnedMemory(Address address, void* host, Context::Undo undo)
      : Memory(address, static_cast<std::byte*>(host)), undo_(std::move(undo)) {}

 private:
  Context::Undo undo_;
};

/// For the calls that need no context.
template <class... Parameters>
void check(const Api& api, const Call<Parameters...>& call, std::type_identity_t<Parameters>... arguments) {
  const Status status = call.function(arguments...);
  if (status != Status::Success) throw DeviceError(api.describe(call.name, status));
}

class CudaDriver final : public Driver {
 public:
  CudaDriver(std::shared_ptr<const Api> api, int number, const HeapRange& heap)
      : owner_(std::move(api)), api_(*owner_), number_(number) {
    check(api_, api_.device, &device_, number);
    std::array<char, 256> text{};
    check(api_, api_.deviceName, text.data(), text.size() - 1, device_);
    description_ = text.data();
    target_ = target();
    // The driver reserves stacks beyond any bound of ours.
    target_.allowsStackArenas = heap.deviceBytes == UINT64_MAX;
  }

  std::string name() const override { return fmt::format("cuda:{}", number_); }
  std::string description() const override { return description_; }
  Capabilities capabilities() const override { return {.spreads = true}; }
  bool usable() const override { return !opened_ || !context_->retired(); }

  DriverTraits open() override {
    auto movePtx = std::async(std::launch::async | std::launch::deferred,
                              [target = target_] { return codegen::compileIr(moveKernelIr(), target); });
    const bool hasWatchdog = attribute(DeviceAttribute::KernelTimeout) != 0;
    Context& context = context_.emplace(owner_, device_);
    size_t granule = 0;
    if (attribute(DeviceAttribute::VirtualMemory) != 0) {
      const PhysicalProperties properties{.location = {.device = device_}};
      context(api_.granularity, &granule, &properties, 0);
      granule = std::max(granule, kLeastMapGranule);
    }
    size_t free = 0;
    size_t total = 0;
    context(api_.memoryInfo, &free, &total);
    // Nothing may fail after this. It leaves a thread in the context, which another try or the JVM's exit would
    // destroy.
    resources_.emplace(context, std::move(movePtx));
    granule_ = granule;
    opened_ = true;
    return {.groupThreads = kWarpThreads,
            .blockThreads = kBlockThreads,
            .memoryBytes = free / 8 * 7,
            .mapGranule = granule,
            .pins = true,
            .copiesRows = true,
            .hasBus = true,
            .hasStackArenas = target_.allowsStackArenas,
            .hasWatchdog = hasWatchdog};
  }

  Loader compile(const ir::Program& program, const Device::Dump& dump) override {
    const PtxModule::Entries entries{kItemsEntry, program.info.foldWords > 0 ? kCombineEntry : nullptr,
                                     program.info.callStackBytes()};
    return [this, entries, ptx = codegen::compile(program, target_, dump)] {
      auto module = std::make_unique<PtxModule>(*context_, ptx, entries);
      // Not in the first slice, which holds the GC lock.
      resources_->mover.get();
      return module;
    };
  }

  std::unique_ptr<Queue> newQueue() override { return std::make_unique<Stream>(*resources_); }

  std::unique_ptr<Memory> allocate(uint64_t bytes) override {
    Address address = 0;
    if (!findRoom([&] { return context_->unless(Status::OutOfMemory, api_.allocate, &address, bytes); }))
      return nullptr;
    return std::make_unique<OwnedMemory>(address, nullptr, context_->eventually(context_->undo(api_.free, address)));
  }

  std::unique_ptr<Memory> allocateHost(uint64_t bytes) override {
    // Several times quicker than cuMemHostAlloc, for which a collection might have to wait.
    const uint64_t alignment = bytes >= kHugePageBytes ? kHugePageBytes : kPageBytes;
    bytes = roundUp(bytes, alignment);
    const std::shared_ptr<void> pages(std::aligned_alloc(alignment, bytes), std::free);
    if (!pages) throw DeviceError(fmt::format("the host has no room for {} bytes of staging", bytes));
    madvise(pages.get(), bytes, MADV_HUGEPAGE);
    ThreadPool::forEach(bytes / kHugePageBytes, ThreadPool::processors(), [&](size_t page) {
      madvise(static_cast<std::byte*>(pages.get()) + page * kHugePageBytes, kHugePageBytes, MADV_POPULATE_WRITE);
    });
    (*context_)(api_.registerHost, pages.get(), bytes, kMappedToDevice);
    Context::Undo unregister = context_->undo(api_.unregisterHost, pages.get());
    unregister.get_deleter() = [pages, plain = unregister.get_deleter()](void* token) { plain(token); };
    return hostMemory(pages.get(), context_->eventually(std::move(unregister)));
  }

  std::unique_ptr<Memory> reserve(uint64_t bytes) override {
    Address address = 0;
    (*context_)(api_.reserve, &address, bytes, granule_, 0, 0);
    return std::make_unique<OwnedMemory>(address, nullptr, context_->undo(api_.unreserve, address, bytes));
  }

  std::unique_ptr<Memory> map(Range addresses) override {
    Context& context = *context_;
    const PhysicalProperties properties{.location = {.device = device_}};
    PhysicalHandle physical = 0;
    const auto create = [&] {
      return context.unless(Status::OutOfMemory, api_.createPhysical, &physical, addresses.size(), &properties, 0);
    };
    if (!findRoom(create)) return nullptr;
    // The mapping keeps the memory alive.
    const Context::Undo release = context.undo(api_.releasePhysical, physical);
    context(api_.map, addresses.start, addresses.size(), 0, physical, 0);
    Context::Undo unmap = context.exclusively(context.undo(api_.unmap, addresses.start, addresses.size()));
    const AccessDescription access{properties.location};
    context(api_.setAccess, addresses.start, addresses.size(), &access, 1);
    return std::make_unique<OwnedMemory>(addresses.start, nullptr, std::move(unmap));
  }

  std::unique_ptr<Memory> pin(Range pages) override {
    auto* host = reinterpret_cast<void*>(pages.start);
    // Refused for a heap on a file, for pages that another GPU or library has pinned, and beyond the system's limit.
    if (context_->attempt(api_.registerHost, host, pages.size(), kMappedToDevice) != Status::Success) return nullptr;
    return hostMemory(host, context_->exclusively(context_->undo(api_.unregisterHost, host)));
  }

  bool isPinnedByOthers(uint64_t address) override {
    unsigned type = 0;
    return context_->attempt(api_.pointerAttribute, &type, kMemoryTypeAttribute, address) != Status::InvalidValue;
  }

  void reapIdle() override {
    context_->catchUp();
    context_->shrinkIdleStack();
  }

 private:
  [[nodiscard]] bool findRoom(const std::function<bool()>& ask) { return ask() || (context_->catchUp() && ask()); }

  [[nodiscard]] int attribute(DeviceAttribute which) const {
    int value = 0;
    check(api_, api_.deviceAttribute, &value, which, device_);
    return value;
  }

  [[nodiscard]] codegen::Target target() const {
    const int version = 10 * attribute(DeviceAttribute::MajorVersion) + attribute(DeviceAttribute::MinorVersion);
    const auto* known = std::ranges::find_if(kArchitectures, [&](int each) { return each <= version; });
    if (known == kArchitectures.end()) {
      throw DeviceError(fmt::format("{} is sm_{}, and sm_{} is needed", description_, version, kArchitectures.back()));
    }
    return {codegen::Target::Architecture::Nvptx, fmt::format("sm_{}", *known), "", kWarpThreads};
  }

  std::unique_ptr<Memory> hostMemory(void* host, Context::Undo undo) {
    Address address = 0;
    (*context_)(api_.deviceAddress, &address, host, 0);
    return std::make_unique<OwnedMemory>(address, host, std::move(undo));
  }

  const std::shared_ptr<const Api> owner_;
  const Api& api_;
  const int number_;
  int device_ = 0;
  std::string description_;

  codegen::Target target_;
  uint64_t granule_ = 0;
  std::optional<Context> context_;
  std::optional<QueueResources> resources_;
  std::atomic<bool> opened_ = false;
};

}  // namespace

std::vector<std::unique_ptr<Device>> findDevices(const HeapRange& heap) {
  const auto api = std::make_shared<const Api>();
  atDriverGateClosing(releaseDriverAfterExit);
  check(*api, api->initialise, 0);
  int count = 0;
  check(*api, api->deviceCount, &count);
  std::vector<std::unique_ptr<Device>> devices;
  std::string whyNone;
  for (int number = 0; number < count; number++) {
    try {
      devices.push_back(makeDevice(std::make_unique<CudaDriver>(api, number, heap), heap));
    } catch (const DeviceError& error) {
      whyNone = error.what();
    }
  }
  if (devices.empty() && count > 0) throw DeviceError(whyNone);
  return devices;
}

}  // namespace sunda::cuda
