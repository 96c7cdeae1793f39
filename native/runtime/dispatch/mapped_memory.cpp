// Only the JVM's own threads survive touching a page that a truncated file has lost, and nothing survives touching one
// that is not mapped. So a slice reads a file under a lease. What it cannot lease, or cannot tell the end of, it reads
// from a copy that the system has made for it.
#include "runtime/dispatch/mapped_memory.h"

#include <algorithm>
#include <list>

#include "runtime/pages/mappings.h"

namespace sunda {
namespace {

using Region = Footprint::Region;

/// Of memory that has no owner or has to be copied, if the code does not show how much of it the items touch.
constexpr uint64_t kMostBytesOnAGuess = 256 << 20;

class MappedMemoryKernel final : public Kernel {
 public:
  MappedMemoryKernel(std::unique_ptr<Kernel> kernel, const ir::Program& program)
      : kernel_(std::move(kernel)), info_(program.info), isMirrored_(program.capabilities.spreads) {}

  std::string form() const override { return kernel_->form(); }
  uint64_t referencesAtRisk(const SliceRequest& request) const override { return kernel_->referencesAtRisk(request); }

  SliceResult run(const SliceRequest& request, const GcLock::Held& held) override {
    Secured secured{.arguments = {request.arguments.begin(), request.arguments.end()}};
    for (const Region& region : info_.footprint.regions) {
      if (region.kind != Region::Kind::Allocated) secure(region, request, secured);
    }
    SliceRequest own = request;
    own.arguments = secured.arguments;
    return kernel_->run(own, held);
  }

 private:
  struct Secured {
    std::vector<uint64_t> arguments;
    std::vector<std::unique_ptr<FileLease>> leases;
    std::list<std::unique_ptr<std::byte[]>> copies;  // NOLINT(*-avoid-c-arrays): a vector would clear them first
  };

  /// The bytes that the items may touch, from the region's start. Nothing if any.
  [[nodiscard]] std::optional<Range> touched(const Region& region, const SliceRequest& request) const {
    const uint64_t width = info_.layout.sizeOf(region.elements.type);
    Range hull{UINT64_MAX, 0};
    for (const Window& window : region.elements.windows) {
      const auto cover = window.cover(request.arguments, request.first, request.end);
      if (!cover) return std::nullopt;
      hull = {std::min(hull.start, std::max<int64_t>(cover->first, 0) * width),
              std::max(hull.end, std::max<int64_t>(cover->end, 0) * width)};
    }
    return region.elements.windows.empty() ? std::nullopt : std::optional(hull);
  }

  void secure(const Region& region, const SliceRequest& request, Secured& secured) const {
    const uint64_t address = request.arguments[region.argument];
    const std::optional<Range> known = touched(region, request);
    const std::optional<Mapping> mapping = mappingAt(address);
    const bool isAnonymous = mapping && mapping->inode == 0;
    // Next to what the items touch may lie memory that another thread is about to free.
    const bool isDirect = isAnonymous && (known || !isMirrored_);
    const bool hasOwner = region.kind == Region::Kind::File;
    uint64_t bytes = hasOwner  ? region.bytes.evaluate(request.arguments).value_or(0)
                     : mapping ? mapping->addresses.end - address
                               : UINT32_MAX;
    if (!hasOwner && !known && isMirrored_ && (isAnonymous || !mapping)) bytes = std::min(bytes, kMostBytesOnAGuess);
    const Range part = shifted(overlap(known.value_or(Range{0, bytes}), {0, bytes}), address);
    if (!hasOwner) limit(region, bytes, secured);
    if (part.empty() || (isDirect && (mapping->isWritable || !region.elements.written))) return;
    if (region.elements.written) throw Declined("it writes to a mapped file, or at addresses whose range is not known");

    const bool isFile = mapping ? !isAnonymous : hasOwner;
    auto lease = mapping && isFile ? FileLease::take(*mapping, part) : nullptr;
    if (lease ? lease->needsDisk() : isFile && isOnDisk(part))
      throw Declined("its mapped file has yet to be read from the disk");
    if (lease) return secured.leases.push_back(std::move(lease));
    if (!known && part.size() > kMostBytesOnAGuess)
      throw Declined("its mapped file is too large to copy for each slice");
    const uint64_t copied = copy(part, secured.arguments[region.argument], secured);
    if (copied < part.size() && hasOwner) throw Declined("its mapped file has been cut short");
    if (copied < part.size()) limit(region, part.start - address + copied, secured);
  }

  /// Regions of other types at the same address have the same argument for their size.
  static void limit(const Region& region, uint64_t bytes, Secured& secured) {
    uint64_t& extent = secured.arguments[region.bytes.terms.front().arguments.front()];
    extent = std::min(extent, bytes);
  }

  /// Moves `address` with it. A mirror reads whole pages.
  static uint64_t copy(Range part, uint64_t& address, Secured& secured) {
    std::byte* room = secured.copies.emplace_back(new std::byte[part.size() + 3 * kPageBytes]).get();
    const uint64_t start = roundUp(reinterpret_cast<uint64_t>(room), kPageBytes) + part.start % kPageBytes;
    address += start - part.start;
    return copyReadable(part, reinterpret_cast<std::byte*>(start));
  }

  const std::unique_ptr<Kernel> kernel_;
  const KernelInfo& info_;
  const bool isMirrored_;
};

}  // namespace

std::unique_ptr<Kernel> withMappedMemory(std::unique_ptr<Kernel> kernel, const ir::Program& program) {
  const auto isAllocated = [](const Region& region) { return region.kind == Region::Kind::Allocated; };
  if (std::ranges::all_of(program.info.footprint.regions, isAllocated)) return kernel;
  return std::make_unique<MappedMemoryKernel>(std::move(kernel), program);
}

}  // namespace sunda
