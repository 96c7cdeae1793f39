// Each case makes one mistake, at which the simulator must end the process. CMakeLists.txt has the expected message.
#include <sys/mman.h>

#include <array>
#include <catch2/catch.hpp>
#include <chrono>
#include <thread>

#include "gpu.h"
#include "hsa/memory.h"
#include "kernel/launch.h"

using namespace sunda;
using namespace sunda::hsa;
using namespace sunda::hsa::test;

namespace {

/// Dispatches by hand, since Channel makes no such mistakes.
void dispatchWith(const Gpu& gpu, hsa_fence_scope_t scope, void* arguments) {
  hsa_queue_t* queue = nullptr;
  SUNDA_HSA(hsa_queue_create, gpu.agent.handle, 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, UINT32_MAX, UINT32_MAX,
            &queue);
  *static_cast<hsa_kernel_dispatch_packet_t*>(queue->base_address) = {
      .header =
          static_cast<uint16_t>(HSA_PACKET_TYPE_KERNEL_DISPATCH | scope << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                                scope << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE),
      .setup = 1,
      .workgroup_size_x = kBlockThreads,
      .workgroup_size_y = 1,
      .workgroup_size_z = 1,
      .grid_size_x = kBlockThreads,
      .grid_size_y = 1,
      .grid_size_z = 1,
      .kernel_object = gpu.executable.kernel("increment").descriptor,
      .kernarg_address = arguments};
  api().hsa_signal_store_screlease(queue->doorbell_signal, api().hsa_queue_add_write_index_relaxed(queue, 1));
  std::this_thread::sleep_for(std::chrono::seconds(20));
}

}  // namespace

TEST_CASE("unknown opcode", "[.]") { Gpu().run("unknown_opcode", kBlockThreads, {0}); }

TEST_CASE("uncommitted page", "[.]") {
  void* page = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Gpu().run("increment", kBlockThreads, {reinterpret_cast<uint64_t>(page)});
}

TEST_CASE("memory that was not shared", "[.]") {
  std::array<uint64_t, kBlockThreads> cells{};
  Gpu().run("increment", kBlockThreads, {reinterpret_cast<uint64_t>(cells.data())});
}

TEST_CASE("stack overflow", "[.]") {
  Gpu gpu;
  const Words in = gpu.words(size_t{3} * kBlockThreads);
  in.cells[0] = 6;
  gpu.channel.dispatch(gpu.executable.kernel("recursion_by_lane", 64), kBlockThreads,
                       std::array{in.address(), in.address()});
  gpu.channel.await();
}

TEST_CASE("atomic that the bus lacks", "[.]") {
  Gpu gpu;
  gpu.run("maximum", kBlockThreads, {gpu.words(1).address()});
}

TEST_CASE("narrow fence", "[.]") {
  const Gpu gpu;
  dispatchWith(gpu, HSA_FENCE_SCOPE_AGENT, allocateOnHost(gpu.agent, gpu.agent.argumentPool, 64)->host);
}

TEST_CASE("misaligned arguments", "[.]") {
  const Gpu gpu;
  dispatchWith(gpu, HSA_FENCE_SCOPE_SYSTEM, allocateOnHost(gpu.agent, gpu.agent.argumentPool, 64)->host + 8);
}

TEST_CASE("arguments from another pool", "[.]") {
  const Gpu gpu;
  dispatchWith(gpu, HSA_FENCE_SCOPE_SYSTEM, gpu.words(8).memory->host);
}
