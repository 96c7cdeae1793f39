// Which pages are worth protecting. The fault of a first write costs several times what copying the page does, so a
// page pays only if it is then used several times unchanged.
//
// A few of its words are sampled when a slice wants it, and it is protected once the next slice finds them the same.
// Input that is rewritten between calls thus never is. A page that is written before it has paid is left alone for
// longer each time. Nothing here decides whether a copy is current.
#pragma once

#include <map>

#include "runtime/support/backoff.h"
#include "runtime/support/idle_reaper.h"
#include "runtime/support/range.h"

namespace sunda {

class ProtectionPolicy {
 public:
  /// Pages are judged together only within an aligned block of this size.
  static constexpr uint64_t kBlockBytes = 256 << 10;

  enum class Verdict : uint8_t { New, Changing, Protect };

  /// A slice wants these unprotected pages of one block. `data` is some of what it reads in them.
  [[nodiscard]] Verdict judge(Range pages, Range data, uint64_t epoch);
  /// A slice wants these pages, and they are still protected.
  void reused(Range pages);
  /// These pages have lost their protection, or could not be given it.
  void written(Range pages);
  /// A device has written here, which costs no fault.
  void resample(Range addresses);
  /// Counts a round, and forgets what has long not been asked about.
  void reapIdle();

 private:
  struct Part {
    uint64_t end = 0;
    Range data;
    uint64_t epoch = 0;
    uint64_t sample = 0;
    uint32_t reusesToPay = 0;  ///< Zero unless it is protected.
    Backoff protecting;
    IdleCounter idle;
  };

  /// By where their pages and their data start, since streams may read different data in the same pages. One that has
  /// paid is forgotten.
  std::map<std::pair<uint64_t, uint64_t>, Part> parts_;
};

}  // namespace sunda
