// Whether items are quicker as vector lanes or one by one depends on the data: on how far they take the same ways, and
// on how long their loops are. So a CPU's kernel has both, and asks the host at each batch.
#pragma once

#include <cstdint>

namespace sunda {

/// On the kernel's stack, for the host.
struct LaneTrial {
  int64_t startedAt = 0;
  int64_t singleItems = 0;  ///< Zero unless the batch is a trial.
  int64_t singleNanos = 0;
  int64_t laneItems = 0;
  int64_t overflowed = 0;  ///< Set by the kernel if lanes exit from a recursion. Their frames are far larger.
};

/// The object that the following get first.
inline constexpr const char* kLaneChoiceSymbol = "sunda_lane_choice";
/// `int64_t(void*, LaneTrial*, int64_t items)`: how many of a batch's items to run one by one, before the others.
inline constexpr const char* kBeginBatchSymbol = "sunda_begin_batch";
/// `void(void*, LaneTrial*, int64_t itemsLeft)`: after those, and after the others.
inline constexpr const char* kEndPartSymbol = "sunda_end_part";

}  // namespace sunda
