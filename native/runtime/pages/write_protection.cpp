#include "runtime/pages/write_protection.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <stdexcept>
#include <system_error>

namespace sunda {
namespace {

// Debian 12's headers are older than these.
constexpr uint64_t kProtectsUnpopulated = 1 << 13;
constexpr uint64_t kAsynchronous = 1 << 15;
constexpr uint64_t kFailUnlessEnrolled = 1 << 1;
constexpr uint64_t kIsEnrolled = 1 << 0;
constexpr uint64_t kIsWritten = 1 << 1;
constexpr uint64_t kIsPresent = 1 << 3;

struct Found {
  Range pages;
  uint64_t categories;
};

struct Scan {
  uint64_t size = sizeof(Scan);
  uint64_t flags = 0;
  Range pages;
  uint64_t reached = 0;
  Found* found = nullptr;
  uint64_t mostFound = 0;
  uint64_t mostPages = 0;
  uint64_t inverted = 0;
  uint64_t allOf = 0;
  uint64_t anyOf = 0;
  uint64_t reported = 0;
};

constexpr unsigned long kPageMapScan = _IOWR('f', 16, Scan);

/// Nothing if the kernel does not tell.
std::optional<std::vector<Range>> find(int pageMap, Scan scan) {
  std::array<Found, 128> found;  // NOLINT(cppcoreguidelines-pro-type-member-init): the kernel fills it
  scan.found = found.data();
  scan.mostFound = found.size();
  std::vector<Range> ranges;
  for (; !scan.pages.empty(); scan.pages.start = scan.reached) {
    const int count = ioctl(pageMap, kPageMapScan, &scan);
    if (count < 0) return std::nullopt;
    for (int i = 0; i < count; i++) ranges.push_back(found.at(i).pages);
  }
  coalesce(ranges);
  return ranges;
}

}  // namespace

WriteProtection::File::File(long descriptor, const char* what) : descriptor(static_cast<int>(descriptor)) {
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), what);
}

WriteProtection::File::~File() { close(descriptor); }

WriteProtection::WriteProtection()
    : faults_(syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY), "the system call userfaultfd is refused"),
      pageMap_(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC), "/proc/self/pagemap cannot be opened") {
  uffdio_api api{.api = UFFD_API, .features = kAsynchronous | kProtectsUnpopulated};
  Scan nothing;
  if (ioctl(faults_.descriptor, UFFDIO_API, &api) != 0 || ioctl(pageMap_.descriptor, kPageMapScan, &nothing) != 0) {
    throw std::runtime_error("this kernel lacks the asynchronous write protection of Linux 6.7");
  }
}

bool WriteProtection::enrol(Range pages) const {
  uffdio_register request{.range = {pages.start, pages.size()}, .mode = UFFDIO_REGISTER_MODE_WP};
  return ioctl(faults_.descriptor, UFFDIO_REGISTER, &request) == 0;
}

void WriteProtection::protect(Range pages) const {
  uffdio_writeprotect request{.range = {pages.start, pages.size()}, .mode = UFFDIO_WRITEPROTECT_MODE_WP};
  ioctl(faults_.descriptor, UFFDIO_WRITEPROTECT, &request);
}

std::vector<Range> WriteProtection::notEnrolled(Range pages) const {
  // The kernel skips a whole mapping only for a category that is required.
  return find(pageMap_.descriptor, {.pages = pages, .inverted = kIsEnrolled, .allOf = kIsEnrolled})
      .value_or(std::vector{pages});
}

// A discarded page counts as written only while its page table is there.
std::vector<Range> WriteProtection::unprotected(Range pages) const {
  constexpr uint64_t kNeeded = kIsEnrolled | kIsPresent;
  return find(pageMap_.descriptor, {.pages = pages, .inverted = kNeeded, .anyOf = kIsWritten | kNeeded})
      .value_or(std::vector{pages});
}

// The kernel has a loop of its own for just this question.
std::vector<Range> WriteProtection::written(Range pages) const {
  auto found = find(pageMap_.descriptor,
                    {.flags = kFailUnlessEnrolled, .pages = pages, .allOf = kIsWritten, .reported = kIsWritten});
  return found ? std::move(*found) : unprotected(pages);
}

}  // namespace sunda
