#include "runtime/pages/unseen_writes.h"

#include <fcntl.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace sunda {
namespace {

bool hasPinnedPages() {
  std::ifstream status("/proc/self/status");
  uint64_t kilobytes = 1;
  for (std::string word; status >> word;) {
    if (word == "VmPin:") status >> kilobytes;
  }
  return kilobytes > 0;
}

bool hasFileForDirectIo() {
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator("/proc/self/fd", error)) {
    const int flags = fcntl(std::stoi(file.path().filename()), F_GETFL);
    if (flags >= 0 && (flags & O_DIRECT) != 0) return true;
  }
  return static_cast<bool>(error);
}

}  // namespace

std::vector<Range> memoryWithoutUnseenWrites() {
  std::vector<Range> ranges;
  if (hasPinnedPages() || hasFileForDirectIo()) return ranges;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    Range range;
    char dash = 0;
    std::string access;
    std::string skipped;
    uint64_t inode = 1;
    std::istringstream(line) >> std::hex >> range.start >> dash >> range.end >> access >> skipped >> skipped >> inode;
    if (access.ends_with('p') && inode == 0) ranges.push_back(range);
  }
  coalesce(ranges);
  return ranges;
}

}  // namespace sunda
