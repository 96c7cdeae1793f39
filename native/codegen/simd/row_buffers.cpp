#include "codegen/simd/row_buffers.h"

#include <llvm/IR/MDBuilder.h>

#include "kernel/row_buffer.h"

namespace sunda::codegen {
namespace {

using ir::Node;
using Odds = Emitter::Odds;

/// For a loop that may end at any time.
constexpr int32_t kPositionsIfUnknown = 16;

/// Tells LLVM that these parts of a buffer are apart from each other, and from the heap.
template <class Access>
Access* tagged(Access* access, const char* part) {
  llvm::MDBuilder metadata(access->getContext());
  llvm::MDNode* type = metadata.createTBAAScalarTypeNode(part, metadata.createTBAARoot("java"));
  access->setMetadata(llvm::LLVMContext::MD_tbaa, metadata.createTBAAStructTagNode(type, type, 0));
  return access;
}

constexpr const char* kHeader = "row header";
constexpr const char* kStored = "row marks";
constexpr const char* kCells = "row cells";

}  // namespace

RowBuffers::RowBuffers(Emitter& emit, Vectors& vectors, Objects& objects, const ir::Program& program,
                       const lanes::Schedule& schedule, ValueOf valueOf)
    : emit_(emit),
      vectors_(vectors),
      objects_(objects),
      layout_(program.info.layout),
      rows_(program, schedule),
      valueOf_(std::move(valueOf)) {}

Value* RowBuffers::member(size_t buffer, size_t offset) {
  llvm::CallInst* call = emit_.callHost(kRowBuffersSymbol, emit_.getPtrTy(), {});
  llvm::Function* all = call->getCalledFunction();
  all->setDoesNotAccessMemory();
  all->setWillReturn();
  all->setSpeculatable();
  all->addRetAttr(llvm::Attribute::getWithAlignment(emit_.getContext(), llvm::Align(alignof(RowBuffer))));
  all->addRetAttr(
      llvm::Attribute::getWithDereferenceableBytes(emit_.getContext(), RowBuffer::kPerThread * sizeof(RowBuffer)));
  return emit_.offset(call, static_cast<int64_t>(buffer * sizeof(RowBuffer) + offset));
}

Value* RowBuffers::get(size_t buffer, size_t offset) {
  return tagged(emit_.CreateLoad(emit_.getInt32Ty(), member(buffer, offset)), kHeader);
}

Value* RowBuffers::sum(const lanes::Terms& terms, bool varies) {
  Value* total = varies ? vectors_.zeros(emit_.getInt32Ty()) : emit_.getInt32(0);
  for (const auto& [node, factor] : terms) {
    Value* value = varies ? vectors_.spread(valueOf_(node)) : valueOf_(node).common;
    total = emit_.CreateAdd(total, emit_.CreateMul(value, llvm::ConstantInt::getSigned(value->getType(), factor)));
  }
  return total;
}

Value* RowBuffers::laneBits(Value* mask) { return emit_.CreateZExt(vectors_.bits(mask), emit_.getInt32Ty()); }

void RowBuffers::enter(const ir::Loop& loop, Value* lanes) {
  for (const auto& [number, buffer] : llvm::enumerate(rows_.buffers)) {
    if (buffer.loop != &loop) continue;
    const uint32_t bytes = layout_.sizeOf(buffer.access->memory);
    const uint32_t most = std::min(RowBuffer::kMostPositions, RowBuffer::kCellBytes / bytes / vectors_.width);
    const RowBuffer::Shape shape{.number = static_cast<uint16_t>(number),
                                 .rivals = static_cast<uint16_t>(buffer.rivals),
                                 .capacity = static_cast<uint16_t>(buffer.isReused ? most : RowBuffer::kChunk),
                                 .width = static_cast<uint8_t>(vectors_.width),
                                 .elementBytes = static_cast<uint8_t>(bytes),
                                 .lengthOffset = static_cast<uint8_t>(layout_.lengthOffset),
                                 .firstElement = static_cast<uint8_t>(layout_.firstElement(buffer.access->memory)),
                                 .isRead = buffer.isRead,
                                 .isWritten = buffer.isWritten};
    auto set = [&](size_t offset, Value* value) {
      tagged(emit_.CreateAlignedStore(value, member(number, offset), llvm::Align(4)), kHeader);
    };
    set(offsetof(RowBuffer, count), emit_.getInt32(0));
    const auto words = std::bit_cast<std::array<uint32_t, sizeof shape / 4>>(shape);
    for (size_t i = 0; i < words.size(); i++) set(offsetof(RowBuffer, shape) + 4 * i, emit_.getInt32(words.at(i)));
    Value* base = vectors_.splat(emit_.CreatePtrToInt(objects_.base(), emit_.getInt64Ty()));
    Value* holders = emit_.CreateFreeze(vectors_.spread(valueOf_(buffer.access->holder())));
    set(offsetof(RowBuffer, lanes), laneBits(vectors_.where(lanes, emit_.CreateIsNotNull(holders))));
    set(offsetof(RowBuffer, holders), emit_.CreateAdd(base, holders));
    set(offsetof(RowBuffer, starts), emit_.CreateFreeze(sum(buffer.start, true)));
  }
}

void RowBuffers::leave(const ir::Block* from, const ir::Block* to) {
  for (const auto& [number, buffer] : llvm::enumerate(rows_.buffers)) {
    if (buffer.isWritten && buffer.loop->contains(from) && !buffer.loop->contains(to))
      emit_.callHost(kEmptyRowSymbol, emit_.getVoidTy(), member(number, 0));
  }
}

Value* RowBuffers::wanted(const Access& access) {
  if (access.stride == 0) return emit_.getInt32(1);
  if (!access.counted) return emit_.getInt32(access.stride * kPositionsIfUnknown);
  const Lanes limit = valueOf_(access.counted->limit);
  const Lanes counter = valueOf_(access.counted->counter);
  Value* trips = emit_.getInt32(RowBuffer::kChunk);
  if (limit.uniform() && counter.uniform()) {
    Value* left = access.counted->down ? emit_.CreateSub(counter.common, limit.common)
                                       : emit_.CreateSub(limit.common, counter.common);
    if (access.counted->test == passes::CountedLoop::Test::Inclusive) left = emit_.CreateAdd(left, emit_.getInt32(1));
    trips = emit_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, left, trips);
  }
  return emit_.CreateMul(trips, emit_.getInt32(access.stride));
}

Value* RowBuffers::presentPlaceOf(const Access& access) {
  return emit_.CreateSub(sum(access.position, false), get(access.buffer, offsetof(RowBuffer, first)));
}

Value* RowBuffers::placeOf(const Access& access) {
  const Emitter::Variable found = emit_.variable(presentPlaceOf(access));
  emit_.when(emit_.CreateICmpUGE(emit_.get(found), get(access.buffer, offsetof(RowBuffer, count))), Odds::Rarely, [&] {
    emit_.callHost(kFillRowSymbol, emit_.getVoidTy(),
                   {member(access.buffer, 0), sum(access.position, false), wanted(access)});
    emit_.set(found, presentPlaceOf(access));
  });
  return emit_.CreateZExt(emit_.get(found), emit_.getInt64Ty());
}

Value* RowBuffers::placeOf(const Node& access) {
  if (unchecked_.empty()) return placeOf(rows_.accesses.at(&access));
  const auto& [served, first] = unchecked_.at(&access);
  return emit_.CreateNSWAdd(first, emit_.CreateNSWMul(emit_.get(trip_), emit_.word(served.stride)));
}

Value* RowBuffers::cellsAt(const Node& access, Value* place) {
  return emit_.CreateGEP(vectors_.of(objects_.slotOf(access)),
                         member(rows_.accesses.at(&access).buffer, offsetof(RowBuffer, cells)), place);
}

Value* RowBuffers::load(const Node& access) {
  Value* cells = cellsAt(access, placeOf(access));
  return tagged(emit_.CreateAlignedLoad(vectors_.of(objects_.slotOf(access)), cells, llvm::Align(16)), kCells);
}

void RowBuffers::store(const Node& access, const Lanes& value, Value* mask) {
  Value* place = placeOf(access);
  Value* cells = cellsAt(access, place);
  Value* others = tagged(emit_.CreateAlignedLoad(vectors_.of(objects_.slotOf(access)), cells, llvm::Align(16)), kCells);
  tagged(emit_.CreateAlignedStore(emit_.CreateSelect(mask, vectors_.spread(value), others), cells, llvm::Align(16)),
         kCells);
  if (unchecked_.empty() || !unchecked_.at(&access).first.isMarkedAhead) mark(access, place, mask);
}

void RowBuffers::mark(const Node& store, Value* place, Value* mask) {
  Value* marks =
      emit_.CreateGEP(emit_.getInt32Ty(), member(rows_.accesses.at(&store).buffer, offsetof(RowBuffer, stored)), place);
  Value* before = tagged(emit_.CreateLoad(emit_.getInt32Ty(), marks), kStored);
  tagged(emit_.CreateStore(emit_.CreateOr(before, laneBits(mask)), marks), kStored);
}

Value* RowBuffers::meets(size_t buffer, Value* lanes, Value* index, Value* span) {
  Value* position = emit_.CreateSub(index, sum(rows_.buffers.at(buffer).start, true));
  Value* last =
      emit_.CreateAdd(position, vectors_.splat(emit_.CreateSub(span, get(buffer, offsetof(RowBuffer, first)))));
  Value* count = get(buffer, offsetof(RowBuffer, count));
  Value* isHeld = emit_.CreateICmpULT(last, vectors_.splat(emit_.CreateAdd(count, span)));
  return emit_.CreateLogicalAnd(emit_.CreateIsNotNull(count), vectors_.any(vectors_.where(lanes, isHeld)));
}

void RowBuffers::pass(const Node& access, llvm::ArrayRef<Lanes> in, Value* mask) {
  if (!unchecked_.empty()) return;
  for (const auto& [node, number] : llvm::make_range(rows_.passing.equal_range(&access))) {
    const lanes::BufferedRows::Buffer& buffer = rows_.buffers.at(number);
    const Lanes holder = valueOf_(buffer.access->holder());
    // Without the mask at first, so that LLVM can take the test out of inner loops.
    Value* same = emit_.CreateFreeze(emit_.CreateICmpEQ(vectors_.spread(in[0]), vectors_.spread(holder)));
    const bool isUniform = in[0].uniform() && holder.uniform();
    emit_.when(isUniform ? emit_.CreateICmpEQ(in[0].common, holder.common) : vectors_.any(same),
               isUniform ? Odds::Even : Odds::Rarely, [&] {
                 emit_.when(meets(number, vectors_.where(mask, same), vectors_.spread(in[1]), emit_.getInt32(0)),
                            Odds::Rarely,
                            [&] { emit_.callHost(kEmptyRowSymbol, emit_.getVoidTy(), member(number, 0)); });
               });
  }
}

Value* RowBuffers::prepareUnchecked(const lanes::UncheckedLoop& loop, Value* most, Value* mask) {
  auto lesser = [&](Value* a, Value* b) { return emit_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b); };
  auto wide = [&](Value* value) { return emit_.CreateZExt(value, emit_.getInt64Ty()); };
  for (const auto& served : loop.served) placeOf(*served.access);
  // Only now, since filling one buffer may empty another.
  Value* trips = lesser(most, emit_.word(RowBuffer::kMostPositions));
  for (const auto& served : loop.served) {
    const Access& access = rows_.accesses.at(served.access);
    const int32_t stride = served.stride;
    Value* place = wide(presentPlaceOf(access));
    Value* count = wide(get(access.buffer, offsetof(RowBuffer, count)));
    if (stride != 0) {
      Value* room = stride < 0 ? emit_.CreateAdd(place, emit_.word(1)) : emit_.CreateSub(count, place);
      trips = lesser(trips, emit_.CreateSDiv(emit_.CreateAdd(room, emit_.word(std::abs(stride) - 1)),
                                             emit_.word(std::abs(stride))));
    }
    trips = emit_.CreateSelect(emit_.CreateICmpULT(place, count), trips, emit_.word(0));
  }
  for (const lanes::UncheckedLoop::Passing& passing : loop.passing) {
    Value* same = emit_.CreateFreeze(
        emit_.CreateICmpEQ(vectors_.spread(valueOf_(passing.access->holder())),
                           vectors_.spread(valueOf_(rows_.buffers.at(passing.buffer).access->holder()))));
    Value* lanes = vectors_.where(mask, same);
    auto overlaps = [&] {
      if (!passing.stride) return static_cast<Value*>(emit_.getTrue());
      Value* steps = emit_.CreateTrunc(emit_.CreateSub(trips, emit_.word(1)), emit_.getInt32Ty());
      Value* span = emit_.CreateMul(steps, emit_.getInt32(std::abs(*passing.stride)));
      Value* first = emit_.CreateFreeze(sum(passing.index, true));
      return meets(passing.buffer, lanes, *passing.stride < 0 ? emit_.CreateSub(first, vectors_.splat(span)) : first,
                   span);
    };
    Value* conflicts = emit_.choose(vectors_.any(lanes), overlaps, [&] { return emit_.getFalse(); });
    trips = emit_.CreateSelect(conflicts, emit_.word(0), trips);
  }
  return trips;
}

void RowBuffers::beginUnchecked(const lanes::UncheckedLoop& loop, Value* trips, Value* mask,
                                const Emitter::Variable& trip) {
  trip_ = trip;
  for (const auto& served : loop.served) {
    Value* first = emit_.CreateZExt(presentPlaceOf(rows_.accesses.at(served.access)), emit_.getInt64Ty());
    unchecked_[served.access] = {served, first};
    if (!served.isMarkedAhead) continue;
    emit_.set(trip, emit_.word(0));
    emit_.repeatWhile([&] { return emit_.CreateICmpSLT(emit_.get(trip), served.stride == 0 ? emit_.word(1) : trips); },
                      [&] {
                        mark(*served.access, placeOf(*served.access), mask);
                        emit_.set(trip, emit_.CreateNSWAdd(emit_.get(trip), emit_.word(1)));
                      });
  }
}

}  // namespace sunda::codegen
