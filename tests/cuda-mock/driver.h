// A stand-in for NVIDIA's driver that runs nothing. It shows how Sunda answers what a real one may do, but seldom does.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

struct MockDriver {
  std::vector<int> architectures{90};  ///< One for each GPU.
  size_t stackBytes = 1024;
  int streamStatus = 0;
  bool launchesBlock = false;  ///< Until `stop` is raised.
  std::atomic<uint32_t> stop = 0;
  std::string commands;
};

[[gnu::visibility("default")]] extern MockDriver mock;
