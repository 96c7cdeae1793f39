// Linux's asynchronous write protection (6.7 and later). A write to a protected page goes through after a minor fault,
// whether a program or the kernel makes it, and lifts the protection. No signal is raised and no privilege is needed.
// A device's write into a pinned page does not pass the page tables, and so is not seen.
#pragma once

#include <vector>

#include "runtime/support/range.h"

namespace sunda {

/// All ranges are of whole pages. Any number of threads may call it at once.
class WriteProtection {
 public:
  /// Throws std::runtime_error with what the system has refused.
  WriteProtection();

  /// Lets these pages be protected, for as long as their mapping lasts. False if the kernel refuses.
  [[nodiscard]] bool enrol(Range pages) const;
  /// Those whose mappings have not been enrolled, or have been replaced since. Enrolled ones cost nothing to pass.
  [[nodiscard]] std::vector<Range> notEnrolled(Range pages) const;
  /// If the kernel refuses, `unprotected` says so.
  void protect(Range pages) const;
  /// Those that have been written, discarded or replaced since they were protected, and those that never were.
  [[nodiscard]] std::vector<Range> unprotected(Range pages) const;
  /// Likewise, and three times as quickly, but it may miss those that were discarded and have not been written since.
  [[nodiscard]] std::vector<Range> written(Range pages) const;

 private:
  class File {
   public:
    File(long descriptor, const char* what);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    const int descriptor;
  };

  File faults_;
  File pageMap_;
};

}  // namespace sunda
