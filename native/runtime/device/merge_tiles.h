// The move kernel's part in a merge sort. One pass merges neighbouring runs of equal length, and each thread makes one
// tile of its output: it finds where the tile begins in both runs by a binary search, so threads share nothing.
#pragma once

#include <string_view>

namespace sunda {

struct Move;

/// Defines `@mergeTile`, which takes the fields of a Move and the tile's number in it.
[[nodiscard]] std::string_view mergeTileIr();

/// All tiles of such a move, for a device whose addresses are the host's.
void mergeTiles(const Move& move);

}  // namespace sunda
