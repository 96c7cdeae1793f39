// The driver's memory calls, and the page tables that they build.
#include "driver/page_table.h"

#include <fmt/format.h>
#include <hsakmt.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "machine.h"

namespace sim {
namespace {

constexpr uint64_t kPage = 4096;

uint64_t pageDown(uint64_t address) { return address & -kPage; }
uint64_t pageUp(uint64_t address) { return pageDown(address + kPage - 1); }
uint64_t addressOf(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }
std::byte* pointerTo(uint64_t address) { return reinterpret_cast<std::byte*>(address); }

std::byte* reserve(uint64_t bytes, int protection) {
  void* pages = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) violation(fmt::format("the host has no room for {} bytes", bytes));
  return static_cast<std::byte*>(pages);
}

/// Memory that the driver allocated, or memory of the process that it has locked.
struct Block {
  uint64_t size = 0;
  uint64_t gpuAddress = 0;
  std::byte* bytes = nullptr;
  uint32_t owner = 0;
  HsaMemFlags flags{};
  uint32_t locks = 0;
  std::vector<uint32_t> mappedNodes;

  [[nodiscard]] Mapping mapping() const {
    return {.start = pageDown(gpuAddress),
            .end = pageUp(gpuAddress + size),
            .bytes = pointerTo(pageDown(addressOf(bytes))),
            .onHost = owner == 0,
            .fineGrained = flags.ui32.CoarseGrain == 0,
            .executable = flags.ui32.ExecuteAccess != 0,
            .forArguments = flags.ui32.Uncached != 0};
  }
};

/// Disjoint ranges, each as its end by its start.
class RangeSet {
 public:
  void add(uint64_t start, uint64_t end) {
    remove(start, end);
    ranges_[start] = end;
  }

  void remove(uint64_t start, uint64_t end) {
    split(start);
    split(end);
    ranges_.erase(ranges_.lower_bound(start), ranges_.lower_bound(end));
  }

  [[nodiscard]] std::optional<std::pair<uint64_t, uint64_t>> find(uint64_t address) const {
    auto range = ranges_.upper_bound(address);
    if (range == ranges_.begin() || (--range)->second <= address) return std::nullopt;
    return *range;
  }

 private:
  void split(uint64_t address) {
    const auto range = find(address);
    if (!range) return;
    ranges_[range->first] = address;
    ranges_[address] = range->second;
  }

  std::map<uint64_t, uint64_t> ranges_;
};

struct Tables {
  std::mutex mutex;
  std::map<uint64_t, Block> allocated;  ///< By the address that the host was given.
  std::map<uint64_t, Block> locked;
  std::map<uint32_t, RangeSet> granted;  ///< By node: the pages that an SVM attribute has opened to it.

  /// The allocation that holds `address`, or else the lock that starts there.
  [[nodiscard]] std::pair<const uint64_t, Block>* at(uint64_t address) {
    auto block = allocated.upper_bound(address);
    if (block != allocated.begin() && (--block, address - block->first < block->second.size)) return &*block;
    block = locked.find(address);
    return block == locked.end() ? nullptr : &*block;
  }
};

Tables& tables() {
  static Tables& instance = *new Tables;
  return instance;
}

HSAKMT_STATUS map(void* pointer, std::span<const uint32_t> nodes, HSAuint64* gpuAddress) {
  const std::lock_guard lock(tables().mutex);
  auto* entry = tables().at(addressOf(pointer));
  if (entry == nullptr) return HSAKMT_STATUS_MEMORY_NOT_REGISTERED;
  auto& [address, block] = *entry;
  if (block.locks < 2) block.mappedNodes.clear();
  for (const uint32_t node : nodes) {
    if (std::ranges::count(block.mappedNodes, node) == 0) block.mappedNodes.push_back(node);
  }
  if (gpuAddress != nullptr) *gpuAddress = block.gpuAddress + (addressOf(pointer) - address);
  return HSAKMT_STATUS_SUCCESS;
}

}  // namespace

std::optional<Mapping> findMapping(uint32_t node, uint64_t address, std::optional<ProcessMemory>& process) {
  const std::lock_guard lock(tables().mutex);
  // The host's own mappings may run on into a neighbouring block, whose properties differ.
  std::pair<uint64_t, uint64_t> gap{0, UINT64_MAX};
  for (const auto* blocks : {&tables().allocated, &tables().locked}) {
    for (const auto& [hostAddress, block] : *blocks) {
      if (std::ranges::count(block.mappedNodes, node) == 0) continue;
      const Mapping mapping = block.mapping();
      if (mapping.end <= address) {
        gap.first = std::max(gap.first, mapping.end);
      } else if (mapping.start > address) {
        gap.second = std::min(gap.second, mapping.start);
      } else {
        return mapping;
      }
    }
  }

  const auto open = machine().xnack ? gap : tables().granted[node].find(address);
  if (!open) return std::nullopt;
  if (!process || !process->find(address)) process.emplace();
  const auto region = process->find(address);
  if (!region) return std::nullopt;
  const uint64_t start = std::max(open->first, region->start);
  return Mapping{start, std::min(open->second, region->end), pointerTo(start), region->writable};
}

}  // namespace sim

using namespace sim;

HSAKMT_STATUS hsaKmtAllocMemory(HSAuint32 node, HSAuint64 size, HsaMemFlags flags, void** result) {
  const bool scratch = flags.ui32.Scratch != 0;
  if (machine().fault == Machine::Fault::NoMemory && size >= machine().faultAt && !scratch) {
    return HSAKMT_STATUS_NO_MEMORY;
  }
  // Where the host may not go, the address that it is given leads nowhere, and the bytes lie elsewhere.
  std::byte* bytes = reserve(size, PROT_READ | PROT_WRITE);
  *result = flags.ui32.HostAccess != 0 ? bytes : reserve(size, PROT_NONE);
  const std::lock_guard lock(tables().mutex);
  tables().allocated[addressOf(*result)] = {size, addressOf(*result), bytes, node, flags};
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtFreeMemory(void* pointer, HSAuint64) {
  const std::lock_guard lock(tables().mutex);
  const auto entry = tables().allocated.extract(addressOf(pointer));
  if (!entry) violation(fmt::format("{} is freed, but was not allocated", pointer));
  munmap(entry.mapped().bytes, entry.mapped().size);
  if (pointer != entry.mapped().bytes) munmap(pointer, entry.mapped().size);
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtRegisterMemoryWithFlags(void* pointer, HSAuint64 size, HsaMemFlags flags) {
  const uint64_t address = addressOf(pointer);
  if (machine().fault == Machine::Fault::NoSharing || !ProcessMemory().writable(address, address + size)) {
    return HSAKMT_STATUS_ERROR;
  }
  const std::lock_guard lock(tables().mutex);
  Block& block = tables().locked[address];
  if (block.locks++ > 0) {
    // Unlocking names only the address, so the real driver could not tell the two apart.
    if (block.size != size) violation(fmt::format("{} is locked twice, with different sizes", pointer));
    return HSAKMT_STATUS_SUCCESS;
  }
  const uint64_t gpuAddress = machine().svm ? address : addressOf(reserve(size + kPage, PROT_NONE)) + address % kPage;
  block = {size, gpuAddress, pointerTo(address), 0, flags, 1};
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtDeregisterMemory(void* pointer) {
  const std::lock_guard lock(tables().mutex);
  const auto entry = tables().locked.find(addressOf(pointer));
  if (entry == tables().locked.end()) violation(fmt::format("{} is unlocked, but was not locked", pointer));
  Block& block = entry->second;
  if (--block.locks > 0) return HSAKMT_STATUS_SUCCESS;
  if (block.gpuAddress != entry->first) munmap(pointerTo(pageDown(block.gpuAddress)), block.size + kPage);
  tables().locked.erase(entry);
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtMapMemoryToGPUNodes(void* pointer, HSAuint64, HSAuint64* gpuAddress, HsaMemMapFlags,
                                        HSAuint64 count, HSAuint32* nodes) {
  return map(pointer, std::span(nodes, count), gpuAddress);
}

HSAKMT_STATUS hsaKmtMapMemoryToGPU(void* pointer, HSAuint64, HSAuint64* gpuAddress) {
  std::vector<uint32_t> nodes;
  while (nodes.size() < machine().gpus.size()) nodes.push_back(nodes.size() + 1);
  return map(pointer, nodes, gpuAddress);
}

HSAKMT_STATUS hsaKmtUnmapMemoryToGPU(void* pointer) { return map(pointer, {}, nullptr); }

HSAKMT_STATUS hsaKmtQueryPointerInfo(const void* pointer, HsaPointerInfo* info) {
  const std::lock_guard lock(tables().mutex);
  *info = {};
  auto* entry = tables().at(addressOf(pointer));
  if (entry == nullptr) return HSAKMT_STATUS_ERROR;
  const auto& [address, block] = *entry;
  *info = {.Type = block.locks > 0 ? HSA_POINTER_REGISTERED_USER : HSA_POINTER_ALLOCATED,
           .Node = block.owner,
           .MemFlags = block.flags,
           .CPUAddress = pointerTo(address),
           .GPUAddress = block.gpuAddress,
           .SizeInBytes = block.size,
           .NMappedNodes = static_cast<uint32_t>(block.mappedNodes.size()),
           .MappedNodes = block.mappedNodes.data()};
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtSVMSetAttr(void* pointer, HSAuint64 size, unsigned count, HSA_SVM_ATTRIBUTE* attributes) {
  const uint64_t start = addressOf(pointer);
  if (!machine().svm) return HSAKMT_STATUS_NOT_SUPPORTED;
  if (start % kPage != 0 || size % kPage != 0) return HSAKMT_STATUS_INVALID_PARAMETER;
  for (const HSA_SVM_ATTRIBUTE& attribute : std::span(attributes, count)) {
    const bool opens = attribute.type == HSA_SVM_ATTR_ACCESS || attribute.type == HSA_SVM_ATTR_ACCESS_IN_PLACE;
    if (opens && (machine().fault == Machine::Fault::NoSharing || !ProcessMemory().writable(start, start + size))) {
      return HSAKMT_STATUS_ERROR;
    }
    const std::lock_guard lock(tables().mutex);
    if (opens) tables().granted[attribute.value].add(start, start + size);
    if (attribute.type == HSA_SVM_ATTR_NO_ACCESS) tables().granted[attribute.value].remove(start, start + size);
  }
  return HSAKMT_STATUS_SUCCESS;
}
