// On a CPU, each lane often goes along a row of its own: `points[i][k]`, or `a[i * n + k]`. Those elements are copied
// into a buffer, transposed, so that the lanes' elements at one position are one vector.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace sunda {

/// What a kernel shares with the host's routines below. A lane's element at a position is `holder[start + position]`.
struct RowBuffer {
  static constexpr uint32_t kPerThread = 16;
  static constexpr uint32_t kMostLanes = 32;
  static constexpr uint32_t kMostPositions = 2048;
  /// The most that one miss adds.
  static constexpr uint32_t kChunk = 64;
  static constexpr uint32_t kCellBytes = 256 << 10;

  /// Set, with `lanes`, `holders` and `starts`, when the kernel enters the buffer's loop.
  struct Shape {
    uint16_t number = 0;  ///< Among the thread's buffers.
    /// A bit for each buffer that must not hold an element that this one does, since either may be written.
    uint16_t rivals = 0;
    uint16_t capacity = 0;  ///< In positions.
    uint8_t width = 0;
    uint8_t elementBytes = 0;  ///< 4 or 8.
    uint8_t lengthOffset = 0;
    uint8_t firstElement = 0;
    bool isRead = false;
    bool isWritten = false;
  };

  // It holds so many positions from `first` on, as far as the lanes' arrays reach.
  int32_t first = 0;
  uint32_t count = 0;
  uint32_t lanes = 0;  ///< A bit for each that is in the loop, and whose holder is not null.
  Shape shape;
  alignas(64) std::array<uint64_t, kMostLanes> holders{};  ///< Addresses.
  std::array<int32_t, kMostLanes> starts{};
  /// For each position, the lanes that have stored there. Only those are written back, as other items may own the rest.
  std::array<uint32_t, kMostPositions> stored;
  alignas(64) std::array<std::byte, kCellBytes> cells;
};

/// `RowBuffer*()`: the calling thread's.
inline constexpr const char* kRowBuffersSymbol = "sunda_row_buffers";
/// `void(RowBuffer*, int32_t position, int32_t wanted)`: makes it hold that position. The kernel expects to use
/// `wanted` positions from there on, or down if that is negative.
inline constexpr const char* kFillRowSymbol = "sunda_fill_row";
/// `void(RowBuffer*)`: writes back what was stored, and empties it.
inline constexpr const char* kEmptyRowSymbol = "sunda_empty_row";

}  // namespace sunda
