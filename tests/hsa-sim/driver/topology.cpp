// The calls with which the runtime finds out what machine it is on.
#include <hsakmt.h>

#include <algorithm>
#include <chrono>
#include <string_view>

#include "machine.h"

using sim::Machine;
using sim::machine;

namespace {

constexpr uint64_t kSystemBytes = uint64_t{64} << 30;
constexpr uint64_t kCardBytes = uint64_t{16} << 30;

void describeGpu(uint32_t node, HsaNodeProperties& properties) {
  properties.EngineId.ui32 = {.uCode = 1000, .Major = 9, .Minor = 0, .Stepping = 0xa};
  properties.WaveFrontSize = 64;

  properties.NumFComputeCores = Machine::kComputeUnits * Machine::kSimdsPerUnit;
  properties.NumSIMDPerCU = Machine::kSimdsPerUnit;
  properties.MaxWavesPerSIMD = Machine::kWavesPerSimd;
  properties.MaxSlotsScratchCU = Machine::kSimdsPerUnit * Machine::kWavesPerSimd;
  properties.NumShaderBanks = 1;
  properties.NumArrays = 1;
  properties.NumCUPerArray = Machine::kComputeUnits;
  properties.LDSSizeInKB = Machine::kLdsBytes / 1024;
  properties.NumMemoryBanks = 3;
  properties.NumIOLinks = 1;
  properties.VendorId = 0x1002;
  properties.DeviceId = node;

  const bool discrete = machine().gpu(node).discrete;
  auto& capability = properties.Capability.ui32;
  capability.DoorbellType = 2;  // 64 bits wide, and rung with the packet's index
  capability.SRAM_EDCSupport = 1;
  capability.SVMAPISupported = machine().svm;
  capability.CoherentHostAccess = !discrete;
  std::ranges::copy(std::string_view(discrete ? "Simulated GPU" : "Simulated APU"), properties.MarketingName);
}

}  // namespace

HSAKMT_STATUS hsaKmtOpenKFD() { return HSAKMT_STATUS_SUCCESS; }
HSAKMT_STATUS hsaKmtCloseKFD() { return HSAKMT_STATUS_SUCCESS; }
HSAKMT_STATUS hsaKmtRuntimeEnable(void*, bool) { return HSAKMT_STATUS_SUCCESS; }
HSAKMT_STATUS hsaKmtRuntimeDisable() { return HSAKMT_STATUS_SUCCESS; }
HSAKMT_STATUS hsaKmtReleaseSystemProperties() { return HSAKMT_STATUS_SUCCESS; }

HSAKMT_STATUS hsaKmtGetVersion(HsaVersionInfo* version) {
  *version = {1, 11};
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtAcquireSystemProperties(HsaSystemProperties* properties) {
  *properties = {.NumNodes = static_cast<uint32_t>(1 + machine().gpus.size())};
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetNodeProperties(HSAuint32 node, HsaNodeProperties* properties) {
  *properties = {};
  if (node == 0) {
    properties->NumCPUCores = 2;
    properties->NumMemoryBanks = 1;
    properties->NumIOLinks = machine().gpus.size();
  } else {
    describeGpu(node, *properties);
  }
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetNodeMemoryProperties(HSAuint32 node, HSAuint32 count, HsaMemoryProperties* banks) {
  const auto describe = [&](uint32_t bank, HSA_HEAPTYPE type, uint64_t bytes, uint64_t address) {
    if (bank >= count) return;
    banks[bank] = {.HeapType = type};
    banks[bank].SizeInBytes = bytes;
    banks[bank].VirtualBaseAddress = address;
  };
  if (node == 0) {
    describe(0, HSA_HEAPTYPE_SYSTEM, kSystemBytes, 0);
  } else {
    describe(0, HSA_HEAPTYPE_FRAME_BUFFER_PRIVATE, kCardBytes, 0);
    describe(1, HSA_HEAPTYPE_GPU_LDS, Machine::kLdsBytes, Machine::kLdsAperture);
    describe(2, HSA_HEAPTYPE_GPU_SCRATCH, uint64_t{1} << 32, Machine::kScratchAperture);
  }
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetNodeCacheProperties(HSAuint32, HSAuint32, HSAuint32, HsaCacheProperties*) {
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetNodeIoLinkProperties(HSAuint32 node, HSAuint32 count, HsaIoLinkProperties* links) {
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t gpu = node == 0 ? i + 1 : node;
    links[i] = {.IoLinkType = machine().gpu(gpu).discrete ? HSA_IOLINKTYPE_PCIEXPRESS : HSA_IOLINK_TYPE_XGMI,
                .NodeFrom = node,
                .NodeTo = node == 0 ? gpu : 0,
                .Weight = 20};
  }
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetClockCounters(HSAuint32, HsaClockCounters* counters) {
  const uint64_t now = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  *counters = {now, now, now, std::nano::den};
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetXNACKMode(HSAint32* enabled) {
  *enabled = machine().xnack;
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtSetXNACKMode(HSAint32 enable) {
  return (enable != 0) == machine().xnack ? HSAKMT_STATUS_SUCCESS : HSAKMT_STATUS_NOT_SUPPORTED;
}
