#include "runtime/pages/write_protection.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <system_error>

namespace sunda {
namespace {

// Debian 12's headers are older than these.
constexpr uint64_t kProtectsUnpopulated = 1 << 13;
constexpr uint64_t kAsynchronous = 1 << 15;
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

std::vector<Range> WriteProtection::notEnrolled(Range pages) const { return find(pages, 0, kIsEnrolled); }

// A discarded page counts as written only while its page table is there.
std::vector<Range> WriteProtection::unprotected(Range pages) const {
  return find(pages, kIsWritten, kIsEnrolled | kIsPresent);
}

std::vector<Range> WriteProtection::find(Range pages, uint64_t having, uint64_t lacking) const {
  std::array<Found, 128> found;  // NOLINT(cppcoreguidelines-pro-type-member-init): the kernel fills it
  Scan scan{.pages = pages, .found = found.data(), .mostFound = found.size(), .inverted = lacking};
  // The kernel skips a whole mapping only for a category that is required.
  (having == 0 ? scan.allOf : scan.anyOf) = having | lacking;
  std::vector<Range> ranges;
  for (; !scan.pages.empty(); scan.pages.start = scan.reached) {
    const int count = ioctl(pageMap_.descriptor, kPageMapScan, &scan);
    if (count < 0) return {pages};
    for (int i = 0; i < count; i++) ranges.push_back(found.at(i).pages);
  }
  coalesce(ranges);
  return ranges;
}

}  // namespace sunda
