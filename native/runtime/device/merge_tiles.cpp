#include "runtime/device/merge_tiles.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "runtime/device/copy_kernel.h"

namespace sunda {
namespace {

static_assert(static_cast<int>(Move::Kind::SortInts) == 13 && static_cast<int>(Move::Kind::SortDoubles) == 15,
              "the IR below spells these out");

constexpr std::string_view kIr = R"(
declare i64 @llvm.smin.i64(i64, i64)
declare i64 @llvm.smax.i64(i64, i64)

define internal i64 @loadElement(i32 %kind, i64 %array, i64 %index) alwaysinline {
entry:
  %isInt = icmp eq i32 %kind, 13
  br i1 %isInt, label %narrow, label %wide
narrow:
  %intPointer = call ptr addrspace(1) @at(i64 %array, i64 %index, i64 4)
  %int = load i32, ptr addrspace(1) %intPointer, align 4
  %widened = sext i32 %int to i64
  ret i64 %widened
wide:
  %pointer = call ptr addrspace(1) @at(i64 %array, i64 %index, i64 8)
  %word = load i64, ptr addrspace(1) %pointer, align 8
  ret i64 %word
}

define internal void @storeElement(i32 %kind, i64 %array, i64 %index, i64 %word) alwaysinline {
entry:
  %isInt = icmp eq i32 %kind, 13
  br i1 %isInt, label %narrow, label %wide
narrow:
  %intPointer = call ptr addrspace(1) @at(i64 %array, i64 %index, i64 4)
  %int = trunc i64 %word to i32
  store i32 %int, ptr addrspace(1) %intPointer, align 4
  ret void
wide:
  %pointer = call ptr addrspace(1) @at(i64 %array, i64 %index, i64 8)
  store i64 %word, ptr addrspace(1) %pointer, align 8
  ret void
}

define internal i64 @rankOf(i32 %kind, i64 %word) alwaysinline {
  %magnitude = and i64 %word, u0x7FFFFFFFFFFFFFFF
  %isNan = icmp ugt i64 %magnitude, u0x7FF0000000000000
  %isNegative = icmp slt i64 %word, 0
  %below = xor i64 %magnitude, -1
  %ofNumber = select i1 %isNegative, i64 %below, i64 %word
  %ofDouble = select i1 %isNan, i64 u0x7FFFFFFFFFFFFFFF, i64 %ofNumber
  %isDouble = icmp eq i32 %kind, 15
  %rank = select i1 %isDouble, i64 %ofDouble, i64 %word
  ret i64 %rank
}

define internal i1 @areInOrder(i32 %kind, i64 %left, i64 %right) alwaysinline {
  %leftRank = call i64 @rankOf(i32 %kind, i64 %left)
  %rightRank = call i64 @rankOf(i32 %kind, i64 %right)
  %areInOrder = icmp sle i64 %leftRank, %rightRank
  ret i1 %areInOrder
}

define internal void @mergeTile(i32 %kind, i64 %source, i64 %target, i64 %other, i64 %extra, i64 %tile) alwaysinline {
entry:
  %total = and i64 %other, u0xFFFFFFFF
  %last = sub i64 %total, 1
  %first = lshr i64 %other, 32
  %run = and i64 %extra, u0xFFFFFFFF
  %length = lshr i64 %extra, 32
  %offset = mul i64 %tile, %length
  %start = add i64 %first, %offset
  %fullEnd = add i64 %start, %length
  %end = call i64 @llvm.smin.i64(i64 %fullEnd, i64 %total)
  %pairMask = mul i64 %run, -2
  %pair = and i64 %start, %pairMask
  %fullMiddle = add i64 %pair, %run
  %middle = call i64 @llvm.smin.i64(i64 %fullMiddle, i64 %total)
  %fullPairEnd = add i64 %middle, %run
  %pairEnd = call i64 @llvm.smin.i64(i64 %fullPairEnd, i64 %total)
  ; The places in the two runs always add up to this and the elements that the tile has so far.
  %sum = add i64 %start, %middle
  %withAllRight = sub i64 %sum, %pairEnd
  %least = call i64 @llvm.smax.i64(i64 %pair, i64 %withAllRight)
  %most = call i64 @llvm.smin.i64(i64 %start, i64 %middle)
  br label %search

search:
  %low = phi i64 [ %least, %entry ], [ %nextLow, %probe ]
  %high = phi i64 [ %most, %entry ], [ %nextHigh, %probe ]
  %isOpen = icmp slt i64 %low, %high
  br i1 %isOpen, label %probe, label %found

probe:
  %twice = add i64 %low, %high
  %guess = lshr i64 %twice, 1
  %afterGuess = add i64 %guess, 1
  %opposite = sub i64 %sum, %afterGuess
  %guessed = call i64 @loadElement(i32 %kind, i64 %source, i64 %guess)
  %opposed = call i64 @loadElement(i32 %kind, i64 %source, i64 %opposite)
  %isEarlier = call i1 @areInOrder(i32 %kind, i64 %guessed, i64 %opposed)
  %nextLow = select i1 %isEarlier, i64 %afterGuess, i64 %low
  %nextHigh = select i1 %isEarlier, i64 %high, i64 %guess
  br label %search

found:
  %rightStart = sub i64 %sum, %low
  %leftPlace = call i64 @llvm.smin.i64(i64 %low, i64 %last)
  %rightPlace = call i64 @llvm.smin.i64(i64 %rightStart, i64 %last)
  %firstLeft = call i64 @loadElement(i32 %kind, i64 %source, i64 %leftPlace)
  %firstRight = call i64 @loadElement(i32 %kind, i64 %source, i64 %rightPlace)
  br label %take

take:
  %place = phi i64 [ %start, %found ], [ %nextPlace, %take ]
  %inLeft = phi i64 [ %low, %found ], [ %nextInLeft, %take ]
  %inRight = phi i64 [ %rightStart, %found ], [ %nextInRight, %take ]
  %left = phi i64 [ %firstLeft, %found ], [ %nextLeft, %take ]
  %right = phi i64 [ %firstRight, %found ], [ %nextRight, %take ]
  %hasLeft = icmp slt i64 %inLeft, %middle
  %lacksRight = icmp sge i64 %inRight, %pairEnd
  %isLess = call i1 @areInOrder(i32 %kind, i64 %left, i64 %right)
  %prefersLeft = and i1 %hasLeft, %isLess
  %takesLeft = or i1 %prefersLeft, %lacksRight
  %taken = select i1 %takesLeft, i64 %left, i64 %right
  call void @storeElement(i32 %kind, i64 %target, i64 %place, i64 %taken)
  %takenFrom = select i1 %takesLeft, i64 %inLeft, i64 %inRight
  %behind = add i64 %takenFrom, 1
  %readable = call i64 @llvm.smin.i64(i64 %behind, i64 %last)
  %fresh = call i64 @loadElement(i32 %kind, i64 %source, i64 %readable)
  %nextInLeft = select i1 %takesLeft, i64 %behind, i64 %inLeft
  %nextInRight = select i1 %takesLeft, i64 %inRight, i64 %behind
  %nextLeft = select i1 %takesLeft, i64 %fresh, i64 %left
  %nextRight = select i1 %takesLeft, i64 %right, i64 %fresh
  %nextPlace = add i64 %place, 1
  %hasMore = icmp slt i64 %nextPlace, %end
  br i1 %hasMore, label %take, label %done

done:
  ret void
}
)";

int64_t rankOfDouble(int64_t bits) {
  constexpr int64_t kInfinity = 0x7FF0000000000000;
  const int64_t magnitude = bits & INT64_MAX;
  return magnitude > kInfinity ? INT64_MAX : bits < 0 ? ~magnitude : bits;
}

template <class Element, class Rank = std::identity>
void mergeStretch(const Move& move, Rank rankOf = {}) {
  const auto* source = reinterpret_cast<const Element*>(move.source);
  const int64_t total = static_cast<uint32_t>(move.other);
  const int64_t run = static_cast<uint32_t>(move.extra);
  auto place = static_cast<int64_t>(move.other >> 32);
  for (const int64_t end = std::min<int64_t>(place + move.count * (move.extra >> 32), total); place < end;) {
    const int64_t pair = place & -2 * run;
    const int64_t middle = std::min(pair + run, total);
    const int64_t pairEnd = std::min(middle + run, total);
    const auto isEarlier = [&](int64_t left, int64_t right) { return rankOf(source[left]) <= rankOf(source[right]); };
    const auto places = std::views::iota(std::max(pair, place + middle - pairEnd), std::min(place, middle));
    int64_t left =
        *std::ranges::partition_point(places, [&](int64_t at) { return isEarlier(at, place + middle - at - 1); });
    for (int64_t right = place + middle - left; place < std::min(end, pairEnd); place++) {
      const bool takesLeft = right == pairEnd || (left < middle && isEarlier(left, right));
      reinterpret_cast<Element*>(move.target)[place] = source[takesLeft ? left++ : right++];
    }
  }
}

}  // namespace

std::string_view mergeTileIr() { return kIr; }

void mergeTiles(const Move& move) {
  if (move.kind == Move::Kind::SortInts) return mergeStretch<int32_t>(move);
  if (move.kind == Move::Kind::SortLongs) return mergeStretch<int64_t>(move);
  mergeStretch<int64_t>(move, rankOfDouble);
}

}  // namespace sunda
