#include "jni/hotspot/image_device.h"

#include <fmt/core.h>

#include "jni/hotspot/heap_layout.h"
#include "jni/hotspot/image_footprint.h"
#include "runtime/support/thread_pool.h"

namespace sunda::jni {
namespace {

/// SegmentScopes has seen only the image, where no session is closed.
void requireOpenSessions(HeapImage& image, const Footprint& footprint, std::span<const uint64_t> arguments) {
  for (const Footprint::Region& region : footprint.regions) {
    if (!region.session) continue;
    const uint64_t count = image.load(image.at(arguments[region.session->argument]), region.session->offset, Type::Int);
    if (static_cast<int32_t>(count) < 0) throw Declined("it uses a memory segment that has been closed");
  }
}

/// Writing back knows no other way to merge an update with those of the JVM's threads.
void requireOnlyAdditions(const ir::Program& program) {
  program.forEachNode([](const ir::Node& node) {
    if (node.op != ir::Op::AtomicAdd || static_cast<Merge>(node.value) == Merge::Add) return;
    throw Declined(
        fmt::format("under {} its atomic updates must be additions of integers", concurrentCollector().value_or("")));
  });
}

class ImageKernel final : public Kernel {
 public:
  ImageKernel(std::shared_ptr<const ir::Program> program, std::unique_ptr<Kernel> kernel)
      : program_(std::move(program)), kernel_(std::move(kernel)) {}

  std::string form() const override { return kernel_->form(); }
  uint64_t referencesAtRisk(const SliceRequest& request) const override { return kernel_->referencesAtRisk(request); }

  SliceResult run(const SliceRequest& whole, const GcLock::Held& held) override {
    SliceRequest request = whole;
    if (request.trustedItems && *request.trustedItems < (request.end - request.first) / kSliceGrowth) {
      request.end = request.first + std::max<int64_t>(*request.trustedItems, 1) * kSliceGrowth;
    }
    const auto start = Clock::now();
    HeapImage& image = HeapImage::current();
    requireOpenSessions(image, program_->info.footprint, request.arguments);
    const ImageFootprint footprint(image, program_->info, request.arguments, request.first, request.end);
    const auto filled = Clock::now();
    SliceResult result = kernel_->run(request, held);
    const auto ran = Clock::now();
    try {
      if (result.end > request.first) footprint.writeBack();
    } catch (const std::exception& error) {
      throw DeviceError(causeOf(image.env(), error), true);
    }
    result.costs.copy += filled - start;
    result.costs.commit += Clock::now() - ran;
    return result;
  }

 private:
  const std::shared_ptr<const ir::Program> program_;
  const std::unique_ptr<Kernel> kernel_;
};

class ImageDevice final : public Device {
 public:
  explicit ImageDevice(std::unique_ptr<Device> device) : device_(std::move(device)) {}

  std::string name() const override { return device_->name(); }
  std::string description() const override { return device_->description(); }
  bool usable() const override { return device_->usable(); }
  uint64_t memoryBytes() const override { return device_->memoryBytes(); }
  double busSpeed() const override { return device_->busSpeed(); }

  Capabilities capabilities() const override {
    Capabilities capabilities = device_->capabilities();
    capabilities.sharedAtomics = false;
    return capabilities;
  }

  std::unique_ptr<Kernel> load(std::shared_ptr<const ir::Program> program, const Dump& dump) override {
    requireOnlyAdditions(*program);
    return std::make_unique<ImageKernel>(program, device_->load(program, dump));
  }

 private:
  const std::unique_ptr<Device> device_;
};

}  // namespace

std::unique_ptr<Device> onHeapImage(std::unique_ptr<Device> device) {
  return std::make_unique<ImageDevice>(std::move(device));
}

}  // namespace sunda::jni
