#include "driver.h"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>

MockDriver mock;

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): NVIDIA's names
extern "C" {

int cuGetErrorName(int /*status*/, const char** /*name*/) { return 1; }

// With this variable it makes that file, and then takes a while, during which its exit handler must not run.
int cuInit() {
  const char* sign = std::getenv("CUDA_MOCK_STARTING");  // NOLINT(concurrency-mt-unsafe)
  if (sign == nullptr) return 0;
  static std::atomic<bool> isStarting = true;
  const auto handler = [] {
    if (isStarting) std::abort();
    std::puts("exit handler");
  };
  if (std::atexit(handler) != 0 || !std::ofstream(sign)) return 1;
  std::this_thread::sleep_for(std::chrono::seconds(3));
  isStarting = false;
  return 0;
}

int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(mock.architectures.size());
  return 0;
}

int cuDeviceGet(int* device, int number) {
  *device = number;
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int architecture = mock.architectures.at(device);
  *value = attribute == 75 ? architecture / 10 : attribute == 76 ? architecture % 10 : 0;
  return 0;
}

int cuCtxGetLimit(size_t* bytes, int /*limit*/) {
  *bytes = mock.stackBytes;
  return 0;
}

int cuCtxSetLimit(int /*limit*/, size_t bytes) {
  mock.stackBytes = bytes;
  return 0;
}

int cuLinkComplete(void* /*link*/, const void** image, size_t* bytes) {
  *image = "";
  *bytes = 0;
  return 0;
}

int cuLaunchKernel() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (mock.launchesBlock && mock.stop == 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  mock.commands += mock.stop != 0 ? "stopped launch;" : "launch;";
  return 0;
}

int cuGraphInstantiate() {
  mock.commands += "new graph;";
  return 0;
}

int cuGraphExecKernelNodeSetParams() {
  mock.commands += "set;";
  return 0;
}

int cuGraphLaunch() {
  mock.commands += "graph;";
  return 0;
}

int cuGraphExecDestroy() {
  mock.commands += "destroy graph;";
  return 0;
}

int cuMemcpyAsync() {
  mock.commands += "copy;";
  return 0;
}

int cuMemcpyHtoDAsync_v2(uint64_t /*address*/, const uint32_t* value) {
  mock.stop = *value;
  return 0;
}

int cuStreamQuery() { return mock.streamStatus; }

#define SUCCEEDS(name) \
  int name() { return 0; }
SUCCEEDS(cuDeviceGetName)
SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
SUCCEEDS(cuCtxPushCurrent_v2)
SUCCEEDS(cuCtxPopCurrent_v2)
SUCCEEDS(cuCtxGetStreamPriorityRange)
SUCCEEDS(cuDriverGetVersion)
SUCCEEDS(cuLinkCreate_v2)
SUCCEEDS(cuLinkAddData_v2)
SUCCEEDS(cuLinkDestroy)
SUCCEEDS(cuModuleLoadData)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuFuncGetAttribute)
SUCCEEDS(cuOccupancyMaxActiveBlocksPerMultiprocessor)
SUCCEEDS(cuMemGetInfo_v2)
SUCCEEDS(cuMemAlloc_v2)
SUCCEEDS(cuMemFree_v2)
SUCCEEDS(cuMemHostRegister_v2)
SUCCEEDS(cuMemHostUnregister)
SUCCEEDS(cuMemHostGetDevicePointer_v2)
SUCCEEDS(cuPointerGetAttribute)
SUCCEEDS(cuMemGetAllocationGranularity)
SUCCEEDS(cuMemAddressReserve)
SUCCEEDS(cuMemAddressFree)
SUCCEEDS(cuMemCreate)
SUCCEEDS(cuMemRelease)
SUCCEEDS(cuMemMap)
SUCCEEDS(cuMemUnmap)
SUCCEEDS(cuMemSetAccess)
SUCCEEDS(cuStreamCreateWithPriority)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuGraphCreate)
SUCCEEDS(cuGraphDestroy)
SUCCEEDS(cuGraphAddKernelNode)
SUCCEEDS(cuMemcpy2DAsync_v2)
}
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
