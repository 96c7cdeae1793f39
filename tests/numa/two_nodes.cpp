// As much of libnuma as HotSpot asks for, on a machine of two nodes. With one node it would turn UseNUMA off.
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace {

struct Mask {
  uint64_t bits;
  uint64_t* words;
};

uint64_t bothNodes = 3;
uint64_t noNode = 0;
Mask both{64, &bothNodes};
Mask none{64, &noNode};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libnuma's names
extern "C" {

uint64_t numa_all_nodes = 3;
Mask* numa_all_nodes_ptr = &both;
Mask* numa_nodes_ptr = &both;

int numa_available() { return 0; }
int numa_max_node() { return 1; }
int numa_num_configured_nodes() { return 2; }
int numa_distance(int from, int to) { return from == to ? 10 : 20; }
int numa_bitmask_isbitset(const Mask* mask, unsigned bit) { return bit < 64 && (*mask->words >> bit & 1) != 0 ? 1 : 0; }
int numa_bitmask_equal(const Mask* one, const Mask* other) { return *one->words == *other->words ? 1 : 0; }
Mask* numa_get_membind() { return &both; }
Mask* numa_get_run_node_mask() { return &both; }
Mask* numa_get_interleave_mask() { return &none; }

/// The processors belong to the nodes in turn.
int numa_node_to_cpus(int node, uint64_t* words, int bytes) {
  std::fill_n(words, bytes / sizeof *words, 0);
  for (int64_t cpu = node; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu += 2) words[cpu / 64] |= uint64_t{1} << cpu % 64;
  return 0;
}

void numa_set_bind_policy(int /*strict*/) {}
void numa_set_preferred(int /*node*/) {}
void numa_tonode_memory(void* /*start*/, size_t /*bytes*/, int /*node*/) {}
void numa_interleave_memory(void* /*start*/, size_t /*bytes*/, void* /*nodes*/) {}
}
// NOLINTEND(readability-identifier-naming)
