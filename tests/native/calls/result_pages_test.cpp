#include "runtime/support/result_pages.h"

#include <sys/mman.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <memory>
#include <string>

namespace sunda::test {
namespace {

bool hasAskedForHugePages(Range addresses) {
  std::ifstream mappings("/proc/self/smaps");
  bool isInside = false;
  for (std::string line; std::getline(mappings, line);) {
    if (isInside && line.starts_with("VmFlags:") && line.find(" hg") != std::string::npos) return true;
    if (line.find('-') > line.find(' ')) continue;
    const uint64_t start = std::stoull(line, nullptr, 16);
    isInside = start >= addresses.start && start < addresses.end;
  }
  return false;
}

TEST_CASE("the pages after the last result are supplied, within the heap and with their bytes unchanged") {
  constexpr uint64_t kMega = 1 << 20;
  constexpr uint64_t kMapped = 42 * kMega;
  const auto unmap = [](void* memory) { munmap(memory, kMapped); };
  const std::unique_ptr<void, decltype(unmap)> memory(
      mmap(nullptr, kMapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), unmap);
  REQUIRE(madvise(memory.get(), kMapped, MADV_NOHUGEPAGE) == 0);
  const auto mapped = reinterpret_cast<uint64_t>(memory.get());
  const uint64_t start = roundUp(mapped, 2 * kMega);
  char* const bytes = static_cast<char*>(memory.get()) + (start - mapped);
  const auto isResident = [&](uint64_t offset) {
    unsigned char resident = 0;
    return mincore(bytes + offset, 1, &resident) == 0 && (resident & 1) != 0;
  };

  ResultPages pages({start, start + 30 * kMega});
  pages.allocated({start, start + 8 * kMega});
  pages.allocated({start + 12 * kMega, start + 20 * kMega});
  bytes[24 * kMega] = 7;
  pages.allocated({start + 2 * kMega, start + 10 * kMega});
  pages.expect(8 * kMega, 1, 1);
  CHECK_FALSE(isResident(29 * kMega));
  pages.expect(8 * kMega, 0, 2);
  CHECK(isResident(29 * kMega));
  CHECK_FALSE(isResident(22 * kMega));
  CHECK_FALSE(isResident(31 * kMega));
  CHECK_FALSE(hasAskedForHugePages({mapped, mapped + kMapped}));
  pages.expectAt({start + kMega + 1, start + kMega + 5000});
  CHECK(isResident(kMega + 4096));
  CHECK_FALSE(isResident(kMega + 8192));
  CHECK(bytes[24 * kMega] == 7);
}

}  // namespace
}  // namespace sunda::test
