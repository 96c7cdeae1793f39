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

Value* RowBuffers::placeOf(const Access& access) {
  Value* position = sum(access.position, false);
  auto place = [&] { return emit_.CreateSub(position, get(access.buffer, offsetof(RowBuffer, first))); };
  const Emitter::Variable found = emit_.variable(place());
  emit_.when(emit_.CreateICmpUGE(emit_.get(found), get(access.buffer, offsetof(RowBuffer, count))), Odds::Rarely, [&] {
    emit_.callHost(kFillRowSymbol, emit_.getVoidTy(), {member(access.buffer, 0), position, wanted(access)});
    emit_.set(found, place());
  });
  return emit_.CreateZExt(emit_.get(found), emit_.getInt64Ty());
}

Value* RowBuffers::cellsAt(const Node& access, Value* place) {
  return emit_.CreateGEP(vectors_.of(objects_.slotOf(access)),
                         member(rows_.accesses.at(&access).buffer, offsetof(RowBuffer, cells)), place);
}

Value* RowBuffers::load(const Node& access) {
  Value* cells = cellsAt(access, placeOf(rows_.accesses.at(&access)));
  return tagged(emit_.CreateAlignedLoad(vectors_.of(objects_.slotOf(access)), cells, llvm::Align(16)), kCells);
}

void RowBuffers::store(const Node& access, const Lanes& value, Value* mask) {
  const Access& own = rows_.accesses.at(&access);
  Value* place = placeOf(own);
  Value* cells = cellsAt(access, place);
  Value* others = tagged(emit_.CreateAlignedLoad(vectors_.of(objects_.slotOf(access)), cells, llvm::Align(16)), kCells);
  tagged(emit_.CreateAlignedStore(emit_.CreateSelect(mask, vectors_.spread(value), others), cells, llvm::Align(16)),
         kCells);
  Value* marks = emit_.CreateGEP(emit_.getInt32Ty(), member(own.buffer, offsetof(RowBuffer, stored)), place);
  Value* before = tagged(emit_.CreateLoad(emit_.getInt32Ty(), marks), kStored);
  tagged(emit_.CreateStore(emit_.CreateOr(before, laneBits(mask)), marks), kStored);
}

void RowBuffers::pass(const Node& access, llvm::ArrayRef<Lanes> in, Value* mask) {
  for (const auto& [node, number] : llvm::make_range(rows_.passing.equal_range(&access))) {
    const lanes::BufferedRows::Buffer& buffer = rows_.buffers.at(number);
    const Lanes holder = valueOf_(buffer.access->holder());
    // Without the mask at first, so that LLVM can take the test out of inner loops.
    Value* same = emit_.CreateFreeze(emit_.CreateICmpEQ(vectors_.spread(in[0]), vectors_.spread(holder)));
    const bool isUniform = in[0].uniform() && holder.uniform();
    emit_.when(isUniform ? emit_.CreateICmpEQ(in[0].common, holder.common) : vectors_.any(same),
               isUniform ? Odds::Even : Odds::Rarely, [&] {
                 Value* position = emit_.CreateSub(vectors_.spread(in[1]), sum(buffer.start, true));
                 Value* place = emit_.CreateSub(position, vectors_.splat(get(number, offsetof(RowBuffer, first))));
                 Value* isHeld = emit_.CreateICmpULT(place, vectors_.splat(get(number, offsetof(RowBuffer, count))));
                 emit_.when(vectors_.any(vectors_.where(vectors_.where(mask, same), isHeld)), Odds::Rarely,
                            [&] { emit_.callHost(kEmptyRowSymbol, emit_.getVoidTy(), member(number, 0)); });
               });
  }
}

}  // namespace sunda::codegen
