#pragma once

#include "kernel/profile.h"

namespace sunda {

/// The cause lies in the moment and not in the code, so a later call may get its kernel.
class DeclinedForNow : public Declined {
 public:
  using Declined::Declined;
};

}  // namespace sunda
