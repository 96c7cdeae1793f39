#include "runtime/device/copy_kernel.h"

#include <bit>
#include <cstring>

#include "kernel/launch.h"
#include "runtime/device/merge_tiles.h"
#include "runtime/support/atomic_copy.h"

namespace sunda {
namespace {

static_assert(sizeof(Move) == 48 && sizeof(MoveList) == 8 + 32 * 48 && kBlockThreads == 128 && Move::kWideObjects == 64,
              "the IR below spells these out");

constexpr std::string_view kIr = R"(
%Move = type { i32, i32, i64, i64, i64, i64, i64 }
%MoveList = type { i64, [32 x %Move] }

declare i64 @sunda.thread()
declare i64 @llvm.vector.reduce.or.v8i64(<8 x i64>)

define internal ptr addrspace(1) @at(i64 %address, i64 %index, i64 %size) alwaysinline {
  %offset = mul i64 %index, %size
  %sum = add i64 %address, %offset
  %pointer = inttoptr i64 %sum to ptr addrspace(1)
  ret ptr addrspace(1) %pointer
}

define internal <2 x i64> @loadWide(i64 %address, i64 %index, i64 %count) alwaysinline {
entry:
  %within = icmp ult i64 %index, %count
  br i1 %within, label %load, label %done
load:
  %pointer = call ptr addrspace(1) @at(i64 %address, i64 %index, i64 16)
  %loaded = load <2 x i64>, ptr addrspace(1) %pointer, align 16
  br label %done
done:
  %word = phi <2 x i64> [ %loaded, %load ], [ zeroinitializer, %entry ]
  ret <2 x i64> %word
}

define internal void @storeWide(i64 %address, i64 %index, i64 %count, <2 x i64> %word) alwaysinline {
entry:
  %within = icmp ult i64 %index, %count
  br i1 %within, label %store, label %done
store:
  %pointer = call ptr addrspace(1) @at(i64 %address, i64 %index, i64 16)
  store <2 x i64> %word, ptr addrspace(1) %pointer, align 16
  br label %done
done:
  ret void
}

define internal ptr addrspace(1) @inObject(i64 %field, i64 %objects, i64 %index, i64 %extra) alwaysinline {
entry:
  %isWide = icmp uge i64 %extra, 64
  br i1 %isWide, label %wide, label %narrow
wide:
  %widePointer = call ptr addrspace(1) @at(i64 %objects, i64 %index, i64 8)
  %wideObject = load i64, ptr addrspace(1) %widePointer, align 8
  br label %done
narrow:
  %narrowPointer = call ptr addrspace(1) @at(i64 %objects, i64 %index, i64 4)
  %narrowObject = load i32, ptr addrspace(1) %narrowPointer, align 4
  %widened = zext i32 %narrowObject to i64
  br label %done
done:
  %object = phi i64 [ %wideObject, %wide ], [ %widened, %narrow ]
  %shift = and i64 %extra, 63
  %offset = shl i64 %object, %shift
  %pointer = call ptr addrspace(1) @at(i64 %field, i64 %offset, i64 1)
  ret ptr addrspace(1) %pointer
}

; Sets the top bit of each byte that is not zero, and gathers the eight with a multiplication.
define internal i8 @nonzeroBytes(i64 %word) alwaysinline {
  %low = and i64 %word, u0x7F7F7F7F7F7F7F7F
  %carried = add i64 %low, u0x7F7F7F7F7F7F7F7F
  %any = or i64 %carried, %word
  %tops = and i64 %any, u0x8080808080808080
  %gathered = mul i64 %tops, u0x0002040810204081
  %top = lshr i64 %gathered, 56
  %bits = trunc i64 %top to i8
  ret i8 %bits
}

; Returns what to add to a counter. A word whose elements have all changed goes in one store.
define internal i64 @merge(i64 %now, i64 %difference, ptr addrspace(1) %target, i32 %log) alwaysinline {
entry:
  %mask8 = call i8 @nonzeroBytes(i64 %difference)
  %mask = zext i8 %mask8 to i32
  %width = shl i32 1, %log
  %beyond = shl i32 1, %width
  %elementBits = sub i32 %beyond, 1
  br label %survey

survey:
  %at = phi i32 [ 0, %entry ], [ %nextAt, %survey ]
  %found = phi i32 [ 0, %entry ], [ %bytes, %survey ]
  %own = shl i32 %elementBits, %at
  %changes = and i32 %mask, %own
  %isSame = icmp eq i32 %changes, 0
  %more = select i1 %isSame, i32 0, i32 %width
  %bytes = add i32 %found, %more
  %nextAt = add i32 %at, %width
  %surveyed = icmp eq i32 %nextAt, 8
  br i1 %surveyed, label %choose, label %survey

choose:
  switch i32 %bytes, label %element [ i32 0, label %done  i32 8, label %whole ]

whole:
  store i64 %now, ptr addrspace(1) %target, align 8
  br label %done

element:
  %offset = phi i32 [ 0, %choose ], [ %nextOffset, %passed ]
  %its = shl i32 %elementBits, %offset
  %itsChanges = and i32 %mask, %its
  %isKept = icmp eq i32 %itsChanges, 0
  %offset64 = zext i32 %offset to i64
  %bit = shl i64 %offset64, 3
  %value = lshr i64 %now, %bit
  %place = getelementptr i8, ptr addrspace(1) %target, i64 %offset64
  br i1 %isKept, label %passed, label %bySize

bySize:
  switch i32 %log, label %int [ i32 0, label %byte  i32 1, label %short ]

byte:
  %value8 = trunc i64 %value to i8
  store i8 %value8, ptr addrspace(1) %place, align 1
  br label %passed

short:
  %value16 = trunc i64 %value to i16
  store i16 %value16, ptr addrspace(1) %place, align 2
  br label %passed

int:
  %value32 = trunc i64 %value to i32
  store i32 %value32, ptr addrspace(1) %place, align 4
  br label %passed

passed:
  %nextOffset = add i32 %offset, %width
  %isLast = icmp eq i32 %nextOffset, 8
  br i1 %isLast, label %done, label %element

done:
  %stored = zext i32 %bytes to i64
  %ofPart = and i32 %bytes, 7
  %apart = lshr i32 %ofPart, %log
  %apart64 = zext i32 %apart to i64
  %upper = shl i64 %apart64, 32
  %counts = or i64 %upper, %stored
  ret i64 %counts
}

define void @sunda_move(ptr byval(%MoveList) align 8 %list) {
entry:
  %table = load i64, ptr %list, align 8
  %thread = call i64 @sunda.thread()
  %block = lshr i64 %thread, 7
  %lane = and i64 %thread, 127
  %areFew = icmp eq i64 %table, 0
  br i1 %areFew, label %few, label %many

few:
  %listedPointer = getelementptr inbounds %MoveList, ptr %list, i64 0, i32 1, i64 %block
  %listed = load %Move, ptr %listedPointer, align 8
  br label %fetch

many:
  %row = phi i64 [ %block, %entry ], [ %nextIndex, %finished ]
  %rowPointer = call ptr addrspace(1) @at(i64 %table, i64 %row, i64 48)
  %fetched = load %Move, ptr addrspace(1) %rowPointer, align 8
  br label %fetch

fetch:
  %index = phi i64 [ %block, %few ], [ %row, %many ]
  %move = phi %Move [ %listed, %few ], [ %fetched, %many ]
  %kind = extractvalue %Move %move, 0
  %count32 = extractvalue %Move %move, 1
  %count = zext i32 %count32 to i64
  %source = extractvalue %Move %move, 2
  %target = extractvalue %Move %move, 3
  %other = extractvalue %Move %move, 4
  %extra = extractvalue %Move %move, 5
  %further = extractvalue %Move %move, 6
  br label %test

test:
  %i = phi i64 [ %lane, %fetch ], [ %following, %next ], [ %afterFour, %copy128 ], [ %afterMerge, %merge ]
  %merged = phi i64 [ 0, %fetch ], [ 0, %next ], [ 0, %copy128 ], [ %allMerged, %merge ]
  %source64 = call ptr addrspace(1) @at(i64 %source, i64 %i, i64 8)
  %target64 = call ptr addrspace(1) @at(i64 %target, i64 %i, i64 8)
  %other64 = call ptr addrspace(1) @at(i64 %other, i64 %i, i64 8)
  %source32 = call ptr addrspace(1) @at(i64 %source, i64 %i, i64 4)
  %target32 = call ptr addrspace(1) @at(i64 %target, i64 %i, i64 4)
  %more = icmp ult i64 %i, %count
  br i1 %more, label %choose, label %ended

choose:
  switch i32 %kind, label %merge [ i32 0, label %copy64  i32 1, label %copy32  i32 2, label %scatter64
                                   i32 3, label %scatter32  i32 4, label %compare  i32 5, label %copy128
                                   i32 6, label %gather64  i32 7, label %gather32  i32 8, label %take64
                                   i32 13, label %sort  i32 14, label %sort  i32 15, label %sort ]

sort:
  call void @mergeTile(i32 %kind, i64 %source, i64 %target, i64 %other, i64 %extra, i64 %i)
  br label %next

take64:
  %taken = load i64, ptr addrspace(1) %source64, align 8
  store i64 %taken, ptr addrspace(1) %target64, align 8
  store i64 0, ptr addrspace(1) %source64, align 8
  br label %next

merge:
  %new = load i64, ptr addrspace(1) %source64, align 8
  %old = load i64, ptr addrspace(1) %other64, align 8
  %change = xor i64 %new, %old
  %log = sub i32 %kind, 9
  %stored = call i64 @merge(i64 %new, i64 %change, ptr addrspace(1) %target64, i32 %log)
  %allMerged = add i64 %merged, %stored
  %afterMerge = add i64 %i, 128
  br label %test

copy64:
  %copied64 = load i64, ptr addrspace(1) %source64, align 8
  store i64 %copied64, ptr addrspace(1) %target64, align 8
  br label %next

copy32:
  %copied32 = load i32, ptr addrspace(1) %source32, align 4
  store i32 %copied32, ptr addrspace(1) %target32, align 4
  br label %next

; Four loads are under way at once.
copy128:
  %i1 = add i64 %i, 128
  %i2 = add i64 %i, 256
  %i3 = add i64 %i, 384
  %wide0 = call <2 x i64> @loadWide(i64 %source, i64 %i, i64 %count)
  %wide1 = call <2 x i64> @loadWide(i64 %source, i64 %i1, i64 %count)
  %wide2 = call <2 x i64> @loadWide(i64 %source, i64 %i2, i64 %count)
  %wide3 = call <2 x i64> @loadWide(i64 %source, i64 %i3, i64 %count)
  call void @storeWide(i64 %target, i64 %i, i64 %count, <2 x i64> %wide0)
  call void @storeWide(i64 %target, i64 %i1, i64 %count, <2 x i64> %wide1)
  call void @storeWide(i64 %target, i64 %i2, i64 %count, <2 x i64> %wide2)
  call void @storeWide(i64 %target, i64 %i3, i64 %count, <2 x i64> %wide3)
  %afterFour = add i64 %i, 512
  br label %test

scatter64:
  %value64 = load i64, ptr addrspace(1) %source64, align 8
  %object64 = load i64, ptr addrspace(1) %other64, align 8
  %offset64 = shl i64 %object64, %extra
  %slot64 = call ptr addrspace(1) @at(i64 %target, i64 %offset64, i64 1)
  store i64 %value64, ptr addrspace(1) %slot64, align 8
  br label %next

scatter32:
  %value32 = load i32, ptr addrspace(1) %source32, align 4
  %other32 = call ptr addrspace(1) @at(i64 %other, i64 %i, i64 4)
  %object32 = load i32, ptr addrspace(1) %other32, align 4
  %widened = zext i32 %object32 to i64
  %offset32 = shl i64 %widened, %extra
  %slot32 = call ptr addrspace(1) @at(i64 %target, i64 %offset32, i64 1)
  store i32 %value32, ptr addrspace(1) %slot32, align 4
  br label %next

gather64:
  %field64 = call ptr addrspace(1) @inObject(i64 %source, i64 %other, i64 %i, i64 %extra)
  %gathered64 = load i64, ptr addrspace(1) %field64, align 8
  store i64 %gathered64, ptr addrspace(1) %target64, align 8
  br label %next

gather32:
  %field32 = call ptr addrspace(1) @inObject(i64 %source, i64 %other, i64 %i, i64 %extra)
  %gathered32 = load i32, ptr addrspace(1) %field32, align 4
  store i32 %gathered32, ptr addrspace(1) %target32, align 4
  br label %next

compare:
  %now = load i64, ptr addrspace(1) %source64, align 8
  %before = load i64, ptr addrspace(1) %other64, align 8
  %difference = xor i64 %now, %before
  %mask = call i8 @nonzeroBytes(i64 %difference)
  %maskPointer = call ptr addrspace(1) @at(i64 %extra, i64 %i, i64 1)
  store i8 %mask, ptr addrspace(1) %maskPointer, align 1
  %line = and i64 %i, -8
  %sourceLine = call ptr addrspace(1) @at(i64 %source, i64 %line, i64 8)
  %otherLine = call ptr addrspace(1) @at(i64 %other, i64 %line, i64 8)
  %lineNow = load <8 x i64>, ptr addrspace(1) %sourceLine, align 64
  %lineBefore = load <8 x i64>, ptr addrspace(1) %otherLine, align 64
  %differences = xor <8 x i64> %lineNow, %lineBefore
  %anyDifference = call i64 @llvm.vector.reduce.or.v8i64(<8 x i64> %differences)
  %same = icmp eq i64 %anyDifference, 0
  br i1 %same, label %next, label %changed

changed:
  store i64 %now, ptr addrspace(1) %target64, align 8
  br label %next

next:
  %following = add i64 %i, 128
  br label %test

ended:
  %none = icmp eq i64 %merged, 0
  br i1 %none, label %finished, label %tally

tally:
  %counter = call ptr addrspace(1) @at(i64 %extra, i64 %lane, i64 8)
  %earlier = atomicrmw add ptr addrspace(1) %counter, i64 %merged monotonic, align 8
  br label %finished

finished:
  %nextIndex = add i64 %index, %further
  %last = icmp eq i64 %further, 0
  br i1 %last, label %done, label %many

done:
  ret void
}
)";

template <class Word>
Word* words(uint64_t address) {
  return reinterpret_cast<Word*>(address);
}

template <class Word>
void scatter(const Move& move) {
  for (uint32_t i = 0; i < move.count; i++) {
    const uint64_t object = words<Word>(move.other)[i];
    *words<Word>(move.target + (object << move.extra)) = words<Word>(move.source)[i];
  }
}

template <class Word>
void gather(const Move& move) {
  for (uint32_t i = 0; i < move.count; i++) {
    const uint64_t object =
        move.extra >= Move::kWideObjects ? words<uint64_t>(move.other)[i] : words<uint32_t>(move.other)[i];
    words<Word>(move.target)[i] = *words<Word>(move.source + (object << move.extra % Move::kWideObjects));
  }
}

void compare(const Move& move) {
  constexpr uint64_t kLowBits = 0x7F7F7F7F7F7F7F7F;
  for (uint32_t i = 0; i < move.count; i++) {
    const uint64_t now = words<uint64_t>(move.source)[i];
    const uint64_t difference = now ^ words<uint64_t>(move.other)[i];
    const uint64_t tops = (((difference & kLowBits) + kLowBits) | difference) & ~kLowBits;
    words<uint8_t>(move.extra)[i] = static_cast<uint8_t>(tops * 0x0002040810204081 >> 56);
    if (difference != 0) words<uint64_t>(move.target)[i] = now;
  }
}

template <class Element>
void merge(const Move& move) {
  constexpr size_t kEach = 8 / sizeof(Element);
  for (size_t word = 0; word < move.count; word++) {
    uint64_t stored = 0;
    for (size_t i = word * kEach; i < (word + 1) * kEach; i++) {
      const Element now = words<Element>(move.source)[i];
      if (now == words<Element>(move.other)[i]) continue;
      __atomic_store_n(words<Element>(move.target) + i, now, __ATOMIC_RELAXED);
      stored++;
    }
    words<uint64_t>(move.extra)[word % kBlockThreads] += stored * sizeof(Element) + (stored % kEach << 32);
  }
}

void copy(const Move& move, size_t width) {
  copyWhole(words<std::byte>(move.target), words<std::byte>(move.source), move.count * width);
}

void carryOutOne(const Move& move) {
  switch (move.kind) {
    case Move::Kind::Copy64: copy(move, 8); break;
    case Move::Kind::Copy32: copy(move, 4); break;
    case Move::Kind::Copy128: copy(move, 16); break;
    case Move::Kind::Take64:
      copy(move, 8);
      std::memset(words<void>(move.source), 0, move.count * 8UL);
      break;
    case Move::Kind::Merge8: merge<uint8_t>(move); break;
    case Move::Kind::Merge16: merge<uint16_t>(move); break;
    case Move::Kind::Merge32: merge<uint32_t>(move); break;
    case Move::Kind::Merge64: merge<uint64_t>(move); break;
    case Move::Kind::Scatter64: scatter<uint64_t>(move); break;
    case Move::Kind::Scatter32: scatter<uint32_t>(move); break;
    case Move::Kind::Gather64: gather<uint64_t>(move); break;
    case Move::Kind::Gather32: gather<uint32_t>(move); break;
    case Move::Kind::Compare: compare(move); break;
    case Move::Kind::SortInts:
    case Move::Kind::SortLongs:
    case Move::Kind::SortDoubles: mergeTiles(move); break;
  }
}

}  // namespace

std::string moveKernelIr() { return std::string(kIr).append(mergeTileIr()); }

std::vector<uint64_t> MoveList::words() const {
  const auto all = std::bit_cast<std::array<uint64_t, sizeof(MoveList) / 8>>(*this);
  return {all.begin(), all.end()};
}

void carryOut(const MoveList& moves, uint32_t blocks) {
  const Move* table = moves.table != 0 ? words<Move>(moves.table) : moves.few.data();
  for (uint32_t block = 0; block < blocks; block++) {
    for (const Move* move = table + block;; move += move->further) {
      carryOutOne(*move);
      if (move->further == 0) break;
    }
  }
}

}  // namespace sunda
