// The one helper kernel. It sorts, and does all the small and scattered work on a mirror, so that a thousand pieces
// cost one launch.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace sunda {

/// The work of one block of threads. Addresses are the device's. The moves of one launch run in any order.
struct Move {
  enum class Kind : uint32_t {
    Copy64,  ///< `count` words of this size from `source` to `target`.
    Copy32,
    /// Word i of `source` goes to `target + (objects[i] << extra)`, where `other` is the address of `objects`, which
    /// are words of the same size.
    Scatter64,
    Scatter32,
    /// Byte i at `extra` gets a bit for each byte in which the 64-bit words i of `source` and `other` differ. If there
    /// is any, word i of `source` goes to `target`. So may the rest of its line of eight words, since a line crosses a
    /// bus faster than its parts do; `source`, `other` and `count` must be whole lines.
    Compare,
    Copy128,
    /// The word at `source + (objects[i] << shift)` becomes word i of `target`, where `other` is the address of
    /// `objects`. `extra` is the shift, plus kWideObjects if those are of 64 bits.
    Gather64,
    Gather32,
    Take64,  ///< As Copy64, and zeroes the source.
    /// Of the 64-bit words at `source`, the elements of this size that differ from those at `other` go to `target`,
    /// each in one access. No other byte is written. Some of the kBlockThreads words at `extra` count their bytes in
    /// the lower half, and in the upper the elements whose words have others that stay.
    Merge8,
    Merge16,
    Merge32,
    Merge64,
    /// `count` tiles of a pass of a merge sort, from the array at `source` to that at `target`. The halves of `other`
    /// are the array's length and, above, the first tile's place; those of `extra` the lengths of a run and of a tile.
    /// Those are powers of two, and no tile is longer than two runs.
    SortInts,
    SortLongs,
    SortDoubles,  ///< In the order of Java's Double.compare.
  };

  static constexpr uint64_t kWideObjects = 64;

  Kind kind = Kind::Copy64;
  uint32_t count = 0;
  uint64_t source = 0;
  uint64_t target = 0;
  uint64_t other = 0;
  uint64_t extra = 0;
  /// Unless zero, the block goes on with the move so many places further in the table.
  uint64_t further = 0;
};

/// The move kernel's parameter. A few moves are in it, which spares the device fetching them across the bus.
struct MoveList {
  uint64_t table = 0;  ///< The address of the moves, unless they are `few`.
  std::array<Move, 32> few;

  [[nodiscard]] std::vector<uint64_t> words() const;
};

inline constexpr const char* kMoveEntry = "sunda_move";

/// For codegen::compileIr: kMoveEntry, for blocks of kBlockThreads threads.
[[nodiscard]] std::string moveKernelIr();

/// The same, for a device whose addresses are the host's.
void carryOut(const MoveList& moves, uint32_t blocks);

}  // namespace sunda
