// A launch with few batches would fill a few blocks, whose groups then queue at one processor's cache while most
// processors are idle. So only some groups of each block take batches, and there are more blocks.
#pragma once

#include "kernel/kernel_info.h"

namespace sunda {

/// About as many as a large GPU has processors. Of each, `divideUp(batches, kSparseBlocks * groupThreads)` groups work.
inline constexpr uint64_t kSparseBlocks = 128;

/// The others need so much memory for each thread that they may not get the blocks.
inline bool hasSparseBlocks(const KernelInfo& info) { return info.hasLoops && !info.usesArena && !info.usesCalls; }

}  // namespace sunda
