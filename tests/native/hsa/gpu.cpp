#include "gpu.h"

#include <algorithm>
#include <fstream>
#include <iterator>

#include "hsa/linker.h"
#include "hsa/memory.h"
#include "kernel/launch.h"

namespace sunda::hsa::test {

std::string relocatableKernels() {
  std::ifstream file(SUNDA_TEST_KERNELS, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Gpu::Gpu(size_t number)
    : agent(findAgents().at(number)), executable(agent, link(relocatableKernels())), channel(agent) {}

Words Gpu::words(size_t count) const {
  auto memory = allocateOnHost(agent, agent.hostPool, count * sizeof(uint64_t));
  const std::span cells(reinterpret_cast<uint64_t*>(memory->host), count);
  std::ranges::fill(cells, 0);
  return {std::move(memory), cells};
}

void Gpu::run(const std::string& kernel, uint32_t threads, const std::vector<uint64_t>& arguments) {
  channel.dispatch(executable.kernel(kernel, kCallStackBytes), threads, arguments);
  channel.await();
}

}  // namespace sunda::hsa::test
