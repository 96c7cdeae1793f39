#pragma once

#include <chrono>

#include "kernel/profile.h"

namespace sunda {

/// The cause lies in the moment and not in the code, so a later call may get its kernel.
class DeclinedForNow : public Declined {
 public:
  using Declined::Declined;
};

/// The compilation would take longer than the policy has allowed for it.
class TooLongForNow : public DeclinedForNow {
 public:
  explicit TooLongForNow(std::chrono::nanoseconds expected)
      : DeclinedForNow("its kernel would take too long to compile"), expected(expected) {}

  const std::chrono::nanoseconds expected;
};

}  // namespace sunda
