// Finds the accesses that go through a row buffer (kernel/row_buffer.h): those whose index is a start of each lane's
// own, which a loop does not change, plus a position that all lanes share, and that stays or moves by small steps.
//
// A buffer is empty when the group enters that loop, and is written back when it leaves. Meanwhile no two buffers hold
// the same element if one may be written, and an access that passes by a buffer first empties it, if it has that
// element. Both are tested as the kernel runs, so nothing needs to be known of which arrays are the same.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ir/program.h"
#include "lanes/schedule.h"
#include "passes/analysis/loops.h"

namespace sunda::lanes {

/// Multiples of ints, modulo 2^32, in the order of their ids.
using Terms = std::vector<std::pair<const ir::Node*, int32_t>>;

struct BufferedRows {
  struct Buffer {
    const ir::Loop* loop = nullptr;
    const ir::Node* access = nullptr;  ///< One of them, for its holder and type.
    Terms start;
    bool isRead = false;
    bool isWritten = false;
    /// The loop comes back to positions that it has passed, so the buffer keeps as many as it can.
    bool isReused = false;
    uint32_t rivals = 0;  ///< See RowBuffer::Shape.
  };

  struct Access {
    size_t buffer = 0;
    Terms position;
    /// What the position gains in an iteration of the innermost loop that changes it.
    int32_t stride = 0;
    /// That loop, if it runs to a limit.
    std::optional<passes::CountedLoop> counted;
  };

  BufferedRows(const ir::Program& program, const Schedule& schedule);

  std::vector<Buffer> buffers;
  std::map<const ir::Node*, Access> accesses;
  /// Other accesses, each with a buffer that may hold its element.
  std::multimap<const ir::Node*, size_t> passing;
};

/// Whether it is a load or a store that only moves the bytes at its place.
[[nodiscard]] bool isPlain(const ir::Program& program, const ir::Node& access);
/// Of its index.
[[nodiscard]] Terms termsOf(const Schedule& schedule, const ir::Node& access);
/// What the sum gains in one of the loop's iterations, if that is a constant.
[[nodiscard]] std::optional<int64_t> strideIn(const ir::Loop& loop, const Terms& sum);
/// By how much the value probably grows from one lane to the next, if that can be told.
[[nodiscard]] std::optional<int64_t> likelyStride(const Schedule& schedule, const ir::Node* node, const ir::Block* use,
                                                  int depth = 8);
/// Whether the lanes' places are probably neither neighbours nor one and the same.
[[nodiscard]] bool isScattered(const Schedule& schedule, const ir::Node& access);

}  // namespace sunda::lanes
