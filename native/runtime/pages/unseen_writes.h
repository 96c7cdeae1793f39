// Memory off the heap can change in ways that write protection does not show.
#pragma once

#include <vector>

#include "runtime/support/range.h"

namespace sunda {

/// The addresses whose every change passes this process's page tables, as far as Linux tells. Those are its private
/// anonymous mappings; and none while it has pages pinned for a device, or a file open for direct input and output.
///
/// Pinning a page counts as writing it. So the answer need only hold at the moment when the page is protected.
[[nodiscard]] std::vector<Range> memoryWithoutUnseenWrites();

}  // namespace sunda
