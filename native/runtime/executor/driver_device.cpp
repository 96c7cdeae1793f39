// Device and Kernel, for any driver.
#include "runtime/executor/driver_device.h"

#include <future>

#include "runtime/executor/slice.h"
#include "runtime/heapwalk/assumptions.h"
#include "runtime/support/idle_reaper.h"

namespace sunda {
namespace {

class DriverKernel final : public Kernel {
 public:
  DriverKernel(const std::shared_ptr<DeviceContext>& device, const std::shared_ptr<const KernelInfo>& info,
               std::unique_ptr<Module> module, uint32_t residentThreads, uint32_t itemsAtOnce)
      // An arena's References must differ from those of all objects that the kernel meets. They do if the arena
      // lies outside the mirror's addresses, which without a reservation span the footprint only.
      : kernel_{device, info, std::move(module),
                Walker(*info, info->usesArena && !device->traits.inPlace && device->traits.mapGranule == 0),
                LaunchConfigurer(*info, device->traits, residentThreads, itemsAtOnce)},
        planner_(kernel_.configurer,
                 device->traits.inPlace
                     ? SlicePlanner::Traits{}
                     : SlicePlanner::Traits{true, kernel_.walker.hasWindows(), kernel_.walker.hasObjectWindows(),
                                            device->busSpeed, device->tracker != nullptr, info->sorted.has_value()}) {}

  std::string form() const override { return kernel_.module->form; }

  uint64_t referencesAtRisk(const SliceRequest& request) const override {
    return kernel_.configurer.canDrop() ? 0 : kernel_.configurer.mostReferences(request);
  }

  SliceResult run(const SliceRequest& request, const GcLock::Held& held) override {
    if (!kernel_.device->driver->usable()) throw DeviceError(kernel_.device->driver->name() + " has been retired");
    if (request.end <= request.first) return {.end = request.first};
    declineAfterConflict();
    SlicePlan plan = planner_.plan(request);
    const auto start = Clock::now();
    auto disproved = disproveAssumptions(*kernel_.info, request, plan.items, kernel_.device->distinctness);
    if (!disproved.empty()) return {.end = request.first, .disproved = std::move(disproved)};
    Preemption preemption(held, request.drops, kernel_.device->traits.hasWatchdog);
    std::optional<std::pair<SlicePlan, SliceOutcome>> earlier;
    SliceCosts spent{.walk = Clock::now() - start};
    // The item that starts again on the JVM, and its records.
    int64_t restarted = request.end;
    std::vector<uint64_t> restart;
    for (;;) {
      Slice slice(kernel_, request, plan, held, preemption);
      slice.result.costs = spent;
      slice.run();
      if (slice.outcome.conflict) conflict_ = &kernel_.info->exits.at(*slice.outcome.conflict);
      planner_.learn(plan, slice.outcome);
      slice.result.ranInGroups = plan.inGroups;
      if (!slice.restart.empty()) {
        restarted = request.first + slice.outcome.itemsBeforeExit;
        restart = std::move(slice.restart);
      }
      if (slice.result.end == restarted && !restart.empty() && slice.result.records.empty()) {
        slice.result.records.assign(restart.begin(), restart.end());
        slice.result.end++;
        slice.result.endsAtExit = true;
      }
      if (slice.result.end > request.first) return std::move(slice.result);
      declineAfterConflict();
      const std::optional<SlicePlan> modest = planner_.replan(plan, slice.outcome, earlier);
      if (!modest && slice.shortage) std::rethrow_exception(slice.shortage);
      if (!modest || preemption.shouldYield()) return std::move(slice.result);
      earlier = {plan, slice.outcome};
      spent = slice.result.costs;
      plan = *modest;
    }
  }

 private:
  /// Items that have met once will most likely meet again, and each try costs a whole slice.
  void declineAfterConflict() const {
    if (const Exit* store = conflict_) throw dependenceAt(*store);
  }

  const LoadedKernel kernel_;
  SlicePlanner planner_;
  std::atomic<const Exit*> conflict_ = nullptr;
};

class DriverDevice final : public Device {
 public:
  DriverDevice(std::unique_ptr<Driver> driver, const HeapRange& heap) : driver_(std::move(driver)), heap_(heap) {}

  std::string name() const override { return driver_->name(); }
  std::string description() const override { return driver_->description(); }
  Capabilities capabilities() const override { return driver_->capabilities(); }
  bool usable() const override { return driver_->usable(); }

  uint64_t memoryBytes() const override {
    return isOpen_ && !opened_->traits.inPlace ? opened_->traits.memoryBytes : 0;
  }

  double busSpeed() const override { return isOpen_ ? opened_->busSpeed : 0; }

  std::vector<uint32_t> disprove(const KernelInfo& info, const SliceRequest& request,
                                 const GcLock::Held& /*held*/) const override {
    Distinctness distinctness;
    return disproveAssumptions(info, request, request.end - request.first, distinctness);
  }

  std::unique_ptr<Kernel> load(std::shared_ptr<const ir::Program> program, const Dump& dump) override {
    // Opening a GPU takes as long as compiling for it.
    auto opening = std::async(isOpen_ ? std::launch::deferred : std::launch::async | std::launch::deferred,
                              [this] { return open(); });
    const Driver::Loader load = driver_->compile(*program, dump);
    const std::shared_ptr<DeviceContext> device = opening.get();
    return makeKernel(device, {program, &program->info}, load());
  }

 private:
  std::shared_ptr<DeviceContext> open() {
    const std::lock_guard lock(mutex_);
    if (!opened_) opened_ = std::make_shared<DeviceContext>(driver_, heap_);
    if (!reaper_) reaper_.emplace([device = opened_] { device->reapIdle(); });
    isOpen_ = true;
    return opened_;
  }

  const std::shared_ptr<Driver> driver_;
  const HeapRange heap_;
  std::mutex mutex_;
  std::shared_ptr<DeviceContext> opened_;
  std::atomic<bool> isOpen_ = false;
  std::optional<IdleReaper> reaper_;
};

}  // namespace

std::unique_ptr<Kernel> makeKernel(const std::shared_ptr<DeviceContext>& device,
                                   const std::shared_ptr<const KernelInfo>& info, std::unique_ptr<Module> module) {
  if (device->traits.inPlace && !device->traits.reachesOffHeap && !info->footprint.regions.empty()) {
    throw Declined(device->driver->name() + " cannot reach memory off the heap");
  }
  if (const auto store = info->dependences.splitsItems; store && device->traits.inPlace)
    throw dependenceAt(info->exits.at(*store));
  const uint32_t residentThreads = module->residentThreads();
  const uint32_t itemsAtOnce = module->itemsAtOnce;
  return std::make_unique<DriverKernel>(device, info, std::move(module), residentThreads, itemsAtOnce);
}

std::unique_ptr<Device> makeDevice(std::unique_ptr<Driver> driver, const HeapRange& heap) {
  return std::make_unique<DriverDevice>(std::move(driver), heap);
}

}  // namespace sunda
