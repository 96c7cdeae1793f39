// A program of its own, since a process starts its workers once.
#include "runtime/support/thread_pool.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <system_error>
#include <thread>

namespace sunda::test {
namespace {

/// Root is exempt from a limit on threads, but not from one on addresses.
void leaveRoomForOneThread() {
  constexpr uint64_t kStackBytes = uint64_t{1} << 30;
  pthread_attr_t attributes;
  REQUIRE(pthread_attr_init(&attributes) == 0);
  REQUIRE(pthread_attr_setstacksize(&attributes, kStackBytes) == 0);
  REQUIRE(pthread_setattr_default_np(&attributes) == 0);
  uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const uint64_t most = pages * getpagesize() + kStackBytes * 3 / 2;
  const rlimit limit{most, most};
  REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
}

TEST_CASE("work gets done by as many workers as could be started") {
  leaveRoomForOneThread();
  ThreadPool::setProcessors(8);
  std::atomic<int> begun = 0;
  // Each task waits for the other, so they end only if a worker takes one.
  ThreadPool::forEach(2, 8, [&](size_t /*index*/) {
    for (begun++; begun < 2;) std::this_thread::yield();
  });
  CHECK_THROWS_AS(std::thread([] {}).join(), std::system_error);

  std::vector<int> runs(1000);
  ThreadPool::forEach(runs.size(), 8, [&](size_t index) { runs[index]++; });
  CHECK(runs == std::vector<int>(1000, 1));
}

}  // namespace
}  // namespace sunda::test
