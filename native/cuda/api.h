// The part of NVIDIA's driver interface that Sunda uses, declared here so that building needs no toolkit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "runtime/device/driver_gate.h"

namespace sunda::cuda {

enum class Status : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  Deinitialised = 4,
  NotReady = 600,
};

enum class DeviceAttribute : int {
  Multiprocessors = 16,
  KernelTimeout = 17,
  MajorVersion = 75,
  MinorVersion = 76,
  VirtualMemory = 102,
};

enum class LinkOption : int { ErrorLog = 5, ErrorLogBytes = 6, SplitCompile = 34 };

inline constexpr int kLocalBytesAttribute = 3;
inline constexpr int kMemoryTypeAttribute = 2;
inline constexpr int kStackLimit = 0;
inline constexpr int kPtxInput = 1;
inline constexpr unsigned kNonBlockingStream = 1;
inline constexpr unsigned kMappedToDevice = 2;

using Address = uint64_t;
using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using LinkHandle = struct OpaqueLink*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;
using GraphHandle = struct OpaqueGraph*;
using NodeHandle = struct OpaqueNode*;
using ExecutableHandle = struct OpaqueExecutable*;
using PhysicalHandle = uint64_t;

/// The defaults say: ordinary memory of a device, to be read and written.
struct Location {
  int type = 1;
  int device = 0;
};

struct PhysicalProperties {
  int type = 1;
  int exports = 0;
  Location location;
  void* windowsAttributes = nullptr;
  uint64_t flags = 0;
};

struct AccessDescription {
  Location location;
  int flags = 3;
};

/// One side of a copy of rows, by an address that the driver looks up.
struct RowsPlace {
  size_t firstByte = 0;
  size_t firstRow = 0;
  int memoryType = 4;
  const void* host = nullptr;
  Address address = 0;
  void* array = nullptr;
  size_t pitch = 0;
};

struct RowsCopy {
  RowsPlace source;
  RowsPlace target;
  size_t bytes = 0;
  size_t rows = 0;
};

struct KernelNode {
  FunctionHandle function = nullptr;
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned sharedBytes = 0;
  const void* const* parameters = nullptr;
  void** extra = nullptr;
};

/// An entry point, with the name to find it by and to blame.
template <class... Parameters>
struct Call {
  const char* name;
  DriverFunction<Status (*)(Parameters...)> function;
};

class Api {
 public:
  /// Throws DeviceError if the driver is not installed, or lacks a call.
  Api();

  /// As in "cuInit failed with CUDA_ERROR_NO_DEVICE".
  [[nodiscard]] std::string describe(const char* call, Status status) const;

 private:
  template <class... Parameters>
  [[nodiscard]] Call<Parameters...> find(const char* name) const {
    return {name, {reinterpret_cast<Status (*)(Parameters...)>(symbol(name))}};
  }
  [[nodiscard]] void* symbol(const char* name) const;

  /// Never closed: the driver has threads of its own.
  void* library_;

 public:
  // NOLINTBEGIN(bugprone-macro-parentheses)
#define SUNDA_CUDA_CALL(member, name, ...) const Call<__VA_ARGS__> member = find<__VA_ARGS__>(name)
  // NOLINTEND(bugprone-macro-parentheses)
  SUNDA_CUDA_CALL(errorName, "cuGetErrorName", Status, const char**);
  SUNDA_CUDA_CALL(initialise, "cuInit", unsigned);
  SUNDA_CUDA_CALL(deviceCount, "cuDeviceGetCount", int*);
  SUNDA_CUDA_CALL(device, "cuDeviceGet", int*, int);
  SUNDA_CUDA_CALL(deviceName, "cuDeviceGetName", char*, int, int);
  SUNDA_CUDA_CALL(deviceAttribute, "cuDeviceGetAttribute", int*, DeviceAttribute, int);

  SUNDA_CUDA_CALL(retainContext, "cuDevicePrimaryCtxRetain", ContextHandle*, int);
  SUNDA_CUDA_CALL(releaseContext, "cuDevicePrimaryCtxRelease_v2", int);
  SUNDA_CUDA_CALL(pushContext, "cuCtxPushCurrent_v2", ContextHandle);
  SUNDA_CUDA_CALL(popContext, "cuCtxPopCurrent_v2", ContextHandle*);
  SUNDA_CUDA_CALL(limit, "cuCtxGetLimit", size_t*, int);
  SUNDA_CUDA_CALL(setLimit, "cuCtxSetLimit", int, size_t);
  SUNDA_CUDA_CALL(priorities, "cuCtxGetStreamPriorityRange", int*, int*);

  SUNDA_CUDA_CALL(driverVersion, "cuDriverGetVersion", int*);
  SUNDA_CUDA_CALL(createLink, "cuLinkCreate_v2", unsigned, LinkOption*, void**, LinkHandle*);
  SUNDA_CUDA_CALL(addToLink, "cuLinkAddData_v2", LinkHandle, int, const void*, size_t, const char*, unsigned,
                  LinkOption*, void**);
  SUNDA_CUDA_CALL(completeLink, "cuLinkComplete", LinkHandle, void**, size_t*);
  SUNDA_CUDA_CALL(destroyLink, "cuLinkDestroy", LinkHandle);
  SUNDA_CUDA_CALL(loadModule, "cuModuleLoadData", ModuleHandle*, const void*);
  SUNDA_CUDA_CALL(unloadModule, "cuModuleUnload", ModuleHandle);
  SUNDA_CUDA_CALL(function, "cuModuleGetFunction", FunctionHandle*, ModuleHandle, const char*);
  SUNDA_CUDA_CALL(functionAttribute, "cuFuncGetAttribute", int*, int, FunctionHandle);
  SUNDA_CUDA_CALL(occupancy, "cuOccupancyMaxActiveBlocksPerMultiprocessor", int*, FunctionHandle, int, size_t);

  SUNDA_CUDA_CALL(memoryInfo, "cuMemGetInfo_v2", size_t*, size_t*);
  SUNDA_CUDA_CALL(allocate, "cuMemAlloc_v2", Address*, size_t);
  SUNDA_CUDA_CALL(free, "cuMemFree_v2", Address);
  SUNDA_CUDA_CALL(registerHost, "cuMemHostRegister_v2", void*, size_t, unsigned);
  SUNDA_CUDA_CALL(unregisterHost, "cuMemHostUnregister", void*);
  SUNDA_CUDA_CALL(deviceAddress, "cuMemHostGetDevicePointer_v2", Address*, void*, unsigned);
  SUNDA_CUDA_CALL(pointerAttribute, "cuPointerGetAttribute", void*, int, Address);
  SUNDA_CUDA_CALL(granularity, "cuMemGetAllocationGranularity", size_t*, const PhysicalProperties*, int);
  SUNDA_CUDA_CALL(reserve, "cuMemAddressReserve", Address*, size_t, size_t, Address, uint64_t);
  SUNDA_CUDA_CALL(unreserve, "cuMemAddressFree", Address, size_t);
  SUNDA_CUDA_CALL(createPhysical, "cuMemCreate", PhysicalHandle*, size_t, const PhysicalProperties*, uint64_t);
  SUNDA_CUDA_CALL(releasePhysical, "cuMemRelease", PhysicalHandle);
  SUNDA_CUDA_CALL(map, "cuMemMap", Address, size_t, size_t, PhysicalHandle, uint64_t);
  SUNDA_CUDA_CALL(unmap, "cuMemUnmap", Address, size_t);
  SUNDA_CUDA_CALL(setAccess, "cuMemSetAccess", Address, size_t, const AccessDescription*, size_t);

  SUNDA_CUDA_CALL(createStream, "cuStreamCreateWithPriority", StreamHandle*, unsigned, int);
  SUNDA_CUDA_CALL(destroyStream, "cuStreamDestroy_v2", StreamHandle);
  SUNDA_CUDA_CALL(queryStream, "cuStreamQuery", StreamHandle);
  SUNDA_CUDA_CALL(awaitStream, "cuStreamSynchronize", StreamHandle);
  SUNDA_CUDA_CALL(copy, "cuMemcpyAsync", Address, Address, size_t, StreamHandle);
  SUNDA_CUDA_CALL(copyRows, "cuMemcpy2DAsync_v2", const RowsCopy*, StreamHandle);
  SUNDA_CUDA_CALL(copyToDevice, "cuMemcpyHtoDAsync_v2", Address, const void*, size_t, StreamHandle);
  SUNDA_CUDA_CALL(launch, "cuLaunchKernel", FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  unsigned, StreamHandle, const void* const*, void**);

  SUNDA_CUDA_CALL(createGraph, "cuGraphCreate", GraphHandle*, unsigned);
  SUNDA_CUDA_CALL(destroyGraph, "cuGraphDestroy", GraphHandle);
  SUNDA_CUDA_CALL(addNode, "cuGraphAddKernelNode", NodeHandle*, GraphHandle, const NodeHandle*, size_t,
                  const KernelNode*);
  SUNDA_CUDA_CALL(instantiate, "cuGraphInstantiate", ExecutableHandle*, GraphHandle, NodeHandle*, char*, size_t);
  SUNDA_CUDA_CALL(destroyExecutable, "cuGraphExecDestroy", ExecutableHandle);
  SUNDA_CUDA_CALL(setNode, "cuGraphExecKernelNodeSetParams", ExecutableHandle, NodeHandle, const KernelNode*);
  SUNDA_CUDA_CALL(launchGraph, "cuGraphLaunch", ExecutableHandle, StreamHandle);
#undef SUNDA_CUDA_CALL
};

}  // namespace sunda::cuda
