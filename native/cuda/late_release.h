// Linux takes over 100 ms to free a GPU's context when the process that had it ends, and the parent hears of that end
// only afterwards. So a small process holds the driver's files until just after this one is gone, and takes that time.
#pragma once

namespace sunda::cuda {

/// For when the process is about to exit.
void releaseDriverAfterExit();

}  // namespace sunda::cuda
