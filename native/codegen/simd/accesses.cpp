// Lanes' elements often are neighbours, or one and the same, although the compiler cannot prove it: `item % n`, a
// clamped index, a row that all lanes share. So that is tested: by stride speculation, or else on the part of the index
// that varies, which in a loop is usually the same every time round. Gathers are scalar loads, since the instruction is
// slower on many processors.
#include "codegen/simd/accesses.h"

#include <llvm/Analysis/VectorUtils.h>

namespace sunda::codegen {

using ir::Node;
using ir::Op;

namespace {

llvm::Align alignmentOf(llvm::Type* slot) { return llvm::Align(slot->getScalarSizeInBits() / 8); }

}  // namespace

std::vector<Lanes> Accesses::placeOf(const Node& node, llvm::ArrayRef<Lanes> in) {
  std::vector<Lanes> place = in.take_front(node.accessesMemory() && node.index() ? 2 : 1);
  for (Lanes& part : place) {
    if (part.each && !llvm::isa<llvm::Constant>(part.each)) part.each = emit_.CreateFreeze(part.each);
  }
  return place;
}

/// Without a lane, in the first of lanes for which `stepsBy` holds.
Value* Accesses::addressIn(const Node& node, Place place, Value* lane) {
  std::vector<Value*> scalars;
  for (const Lanes& part : place) {
    if (part.uniform() || (part.strided && !lane)) {
      scalars.push_back(part.uniform() ? part.common : part.strided->first);
      continue;
    }
    Value* own = emit_.CreateExtractElement(part.each, lane ? lane : emit_.word(0));
    scalars.push_back(part.common ? emit_.CreateAdd(part.common, own) : own);
  }
  return objects_.addressOf(node, scalars);
}

/// Whether all lanes, active or not, have one holder, and each an index `stride` beyond its neighbour's.
Value* Accesses::stepsBy(Place place, uint64_t stride) {
  if (place.size() == 1 || (place[1].uniform() && stride != 0)) return emit_.getFalse();
  Value* holds = emit_.getTrue();
  for (const auto& [part, step] : llvm::zip(place, std::array<uint64_t, 2>{0, stride})) {
    if (part.uniform()) continue;
    if (part.strided) {
      if (part.strided->stride != static_cast<int64_t>(step)) return emit_.getFalse();
      holds = holds == emit_.getTrue() ? part.strided->holds : emit_.CreateAnd(holds, part.strided->holds);
      continue;
    }
    llvm::Type* type = part.each->getType();
    Value* steps = emit_.CreateMul(vectors_.numbers(type->getScalarType()), llvm::ConstantInt::get(type, step));
    Value* equal = emit_.CreateICmpEQ(
        part.each, emit_.CreateAdd(vectors_.splat(emit_.CreateExtractElement(part.each, uint64_t{0})), steps));
    const auto* known = llvm::dyn_cast<llvm::Constant>(equal);
    if (known && !known->isAllOnesValue()) return emit_.getFalse();
    if (!known) holds = emit_.CreateAnd(holds, vectors_.all(equal));
  }
  return holds;
}

Value* Accesses::either(Value* condition, const std::function<Value*()>& yes, const std::function<Value*()>& no) {
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition);
  if (known) return known->isOne() ? yes() : no();
  return emit_.choose(condition, yes, no);
}

Value* Accesses::loadRow(const Node& node, Value* address, Value* mask) {
  llvm::Type* slots = vectors_.of(objects_.slotOf(node));
  if (!mask) return objects_.tag(emit_.CreateAlignedLoad(slots, address, alignmentOf(slots)), node);
  return objects_.tag(emit_.CreateMaskedLoad(slots, address, alignmentOf(slots), mask), node);
}

void Accesses::forEachAddress(const Node& node, Place place, Value* mask,
                              const std::function<void(uint64_t lane, Value* address)>& visit) {
  Value* first = vectors_.first(mask);
  // Through memory, and volatile so that it stays there: taking a lane out of a register costs three times as much.
  auto distances = [&](const Lanes& part) {
    Value* all = emit_.CreateSub(part.each, vectors_.splat(emit_.CreateExtractElement(part.each, first)));
    llvm::Type* type = all->getType()->getScalarType();
    const Emitter::Variable row{type, vectors_.scratch(0, type)};
    emit_.CreateStore(emit_.CreateSelect(mask, all, llvm::Constant::getNullValue(all->getType())), row.address);
    return std::optional(row);
  };
  auto inLane = [&](const Emitter::Variable& row, uint64_t lane) {
    return emit_.CreateLoad(row.type, emit_.CreateConstGEP1_64(row.type, row.address, lane), true);
  };
  const auto bytes = place[0].uniform() ? std::nullopt : distances(place[0]);
  const auto elements = place.size() == 1 || place[1].uniform() ? std::nullopt : distances(place[1]);
  Value* origin = addressIn(node, place, first);
  for (uint64_t lane = 0; lane < vectors_.width; lane++) {
    Value* address = bytes ? emit_.offset(origin, inLane(*bytes, lane)) : origin;
    visit(lane, elements ? emit_.CreateGEP(objects_.slotOf(node), address, inLane(*elements, lane)) : address);
  }
}

Value* Accesses::gather(const Node& node, Place place, Value* mask) {
  llvm::Type* slot = objects_.slotOf(node);
  if (compact) {
    return vectors_.oneByOne(mask, place, [&](Value* /*lane*/, llvm::ArrayRef<Value*> scalars) {
      return objects_.tag(emit_.CreateLoad(slot, objects_.addressOf(node, scalars)), node);
    });
  }
  Value* result = llvm::PoisonValue::get(vectors_.of(slot));
  forEachAddress(node, place, mask, [&](uint64_t lane, Value* address) {
    result = emit_.CreateInsertElement(result, objects_.tag(emit_.CreateLoad(slot, address), node), lane);
  });
  return result;
}

std::pair<Value*, Value*> Accesses::loadPair(const Node& node, llvm::ArrayRef<Lanes> in, Value* mask,
                                             bool partnerIsBelow) {
  const std::vector<Lanes> place = placeOf(node, in);
  llvm::Type* slot = objects_.slotOf(node);
  const uint32_t width = vectors_.width;
  auto lower = [&](Value* address) { return emit_.CreateConstGEP1_64(slot, address, partnerIsBelow ? -1 : 0); };
  auto load = [&](llvm::Type* type, Value* address) {
    return emit_.CreateAlignedLoad(type, address, alignmentOf(slot));
  };
  // Each gives all lanes' lower values, and then their upper ones.
  auto rows = [&] {
    Value* address = lower(addressIn(node, place, nullptr));
    auto row = [&](Value* first) { return emit_.CreateMaskedLoad(vectors_.of(slot), first, alignmentOf(slot), mask); };
    return llvm::concatenateVectors(emit_, {row(address), row(emit_.CreateConstGEP1_64(slot, address, 1))});
  };
  auto gathered = [&] {
    std::array<std::vector<Value*>, 2> pairs;  // Of the even lanes, and of the odd ones.
    forEachAddress(node, place, mask, [&](uint64_t lane, Value* address) {
      pairs.at(lane % 2).push_back(load(llvm::FixedVectorType::get(slot, 2), lower(address)));
    });
    std::vector<int> order;
    for (uint32_t i = 0; i < 2 * width; i++)
      order.push_back(static_cast<int>(i % 2 * width + i % width / 2 * 2 + i / width));
    return emit_.CreateShuffleVector(llvm::concatenateVectors(emit_, pairs[0]),
                                     llvm::concatenateVectors(emit_, pairs[1]), order);
  };
  Value* both = either(stepsBy(place, 1), rows, gathered);
  auto half = [&](bool upper) {
    return emit_.CreateShuffleVector(both, llvm::createSequentialMask(upper ? width : 0, width, 0));
  };
  return {half(partnerIsBelow), half(!partnerIsBelow)};
}

Value* Accesses::loadSlots(const Node& node, Place place, Value* mask) {
  auto lowest = [&] { return addressIn(node, place, nullptr); };
  auto whole = [&] { return loadRow(node, lowest(), nullptr); };
  Value* neighbours = stepsBy(place, 1);
  auto row = [&] { return either(vectors_.all(mask), whole, [&] { return loadRow(node, lowest(), mask); }); };
  auto one = [&] { return vectors_.splat(objects_.tag(emit_.CreateLoad(objects_.slotOf(node), lowest()), node)); };
  return either(neighbours, row,
                [&] { return either(stepsBy(place, 0), one, [&] { return gather(node, place, mask); }); });
}

Value* Accesses::load(const Node& node, llvm::ArrayRef<Lanes> in, Value* mask) {
  const std::vector<Lanes> place = placeOf(node, in);
  if (node.holder()->stamp.nonNull || (node.op != Op::ClassWord && !node.nullGivesZero))
    return objects_.fromSlot(node, loadSlots(node, place, mask));
  Value* present = vectors_.where(mask, emit_.CreateIsNotNull(vectors_.spread(place[0])));
  Value* zeros = vectors_.zeros(objects_.slotOf(node));
  return objects_.fromSlot(
      node,
      emit_.choose(
          vectors_.any(present), [&] { return emit_.CreateSelect(present, loadSlots(node, place, present), zeros); },
          [&] { return zeros; }));
}

void Accesses::store(const Node& node, llvm::ArrayRef<Lanes> in, Value* mask) {
  std::vector<Lanes> operands = placeOf(node, in);
  Value* slots = emit_.CreateTrunc(vectors_.spread(in.back()), vectors_.of(objects_.slotOf(node)));
  const llvm::Align alignment = alignmentOf(slots->getType());
  Value* neighbours = stepsBy(operands, 1);
  if (neighbours != emit_.getFalse()) {
    emit_.when(neighbours, Emitter::Odds::Even, [&] {
      Value* address = addressIn(node, operands, nullptr);
      // Some processors take twenty times as long over a store with a mask.
      Value* all = vectors_.all(mask);
      emit_.when(all, Emitter::Odds::Even,
                 [&] { objects_.tag(emit_.CreateAlignedStore(slots, address, alignment), node); });
      emit_.when(emit_.CreateNot(all), Emitter::Odds::Even,
                 [&] { objects_.tag(emit_.CreateMaskedStore(slots, address, alignment, mask), node); });
    });
  }
  if (neighbours == emit_.getTrue()) return;
  operands.push_back(varying(slots));
  emit_.when(emit_.CreateNot(neighbours), Emitter::Odds::Even, [&] {
    vectors_.oneByOne(mask, operands, [&](Value* /*lane*/, llvm::ArrayRef<Value*> scalars) {
      objects_.tag(emit_.CreateStore(scalars.back(), objects_.addressOf(node, scalars)), node);
      return nullptr;
    });
  });
}

Value* Accesses::addAtomically(const Node& node, llvm::ArrayRef<Lanes> in, Value* mask) {
  Value* zeros = vectors_.zeros(emit_.typeOf(node.in.back()->type));
  Value* own = emit_.CreateSelect(mask, vectors_.spread(in.back()), zeros);
  std::vector<Value*> scalars;
  for (const Lanes& part : in.drop_back()) scalars.push_back(part.common);
  scalars.push_back(emit_.CreateAddReduce(own));
  // Nothing uses the result: items that depend on a shared sum are not lanes.
  return vectors_.splat(objects_.lower(node, scalars));
}

}  // namespace sunda::codegen
