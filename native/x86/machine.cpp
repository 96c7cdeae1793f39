// Registers and memory.
#include "x86/machine.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace sunda::x86 {
namespace {

using enum Op;
using Kind = Operand::Kind;

/// How far an index of which too little is known is taken to reach from its table's address.
constexpr uint64_t kBytesBeforeTable = 256;
constexpr uint64_t kLongestTable = 16 * 1024;
/// A function that calls none may use so much below the stack pointer.
constexpr uint64_t kRedZone = 128;

bool isInStack(uint64_t address) { return address <= kStackEnd && address >= kStackEnd - kStackBytes; }
bool isInImage(uint64_t address) { return address >= kImageStart && address <= INT32_MAX; }

}  // namespace

std::optional<uint64_t> longAt(const Image& image, uint64_t address) {
  const std::span<const uint8_t> bytes = image.from(address - kImageStart + image.base);
  if (bytes.empty()) return std::nullopt;
  uint64_t word = 0;
  std::memcpy(&word, bytes.data(), std::min(sizeof word, bytes.size()));
  return word;
}

void Machine::enter(const std::vector<Value*>& arguments) {
  // The result cannot depend on what the caller has left anywhere else.
  state.variables.fill(values.longOf(0));
  forgetConditions();
  general(kRsp) = values.longOf(kStackEnd);
  push(values.longOf(0));
  for (uint32_t i = 0; i < arguments.size(); i++) vector(i, 0) = arguments[i];
}

void Machine::execute(const Instruction& instruction) {
  if (!executeInteger(*this, instruction) && !executeVector(*this, instruction))
    throw Untranslatable("the instruction " + instruction.mnemonic);
  const Value* top = general(kRsp);
  if (!top->isConstant() || !isInStack(top->ones - kRedZone)) throw Untranslatable("a stack of unknown or great depth");
  lowestStack_ = std::min(lowestStack_, top->ones - kRedZone);
}

Value* Machine::holds(std::string_view suffix) {
  static constexpr std::array<std::array<std::string_view, 2>, static_cast<size_t>(Condition::Count)> kSuffixes{
      {{"b", "ae"}, {"e", "ne"}, {"be", "a"}, {"s", "ns"}, {"p", "np"}, {"l", "ge"}, {"le", "g"}}};
  for (size_t i = 0; i < kSuffixes.size(); i++) {
    Value* value = condition(static_cast<Condition>(i));
    if (suffix == kSuffixes[i][0]) return value;
    if (suffix == kSuffixes[i][1]) return values.isZero(value);
  }
  return nullptr;
}

void Machine::forgetConditions() {
  std::fill(&state.variables[State::kConditions], &state.variables[State::kStack], values.add(Unknown, Type::Int));
}

Value* Machine::pointerTo(uint64_t address) {
  const uint64_t pointer = address - image_.base + kImageStart;
  lowestPointer_ = std::min(lowestPointer_, pointer);
  highestPointer_ = std::max(highestPointer_, pointer);
  return values.longOf(pointer);
}

Value* Machine::addressOf(const Operand& operand) {
  if (operand.isAbsolute) {
    // With a size it is one constant, and no table.
    return operand.bytes == 0 ? pointerTo(operand.value) : values.longOf(operand.value - image_.base + kImageStart);
  }
  Value* address = values.longOf(operand.value);
  if (operand.number) address = values.binary(Add, values.as(Type::Long, general(*operand.number)), address);
  if (!operand.index) return address;
  Value* index = values.as(Type::Long, general(*operand.index));
  return values.binary(Add, values.with(Shl, index, std::countr_zero(operand.scale)), address);
}

Value* Machine::read(const Operand& operand, uint32_t bytes) {
  if (operand.kind == Kind::Immediate) {
    if (bytes < 8) return values.intOf(operand.value);
    return image_.from(operand.value).empty() ? values.longOf(operand.value) : pointerTo(operand.value);
  }
  // The stack protector's word, which only has to stay the same.
  if (operand.isThreadLocal) return values.longOf(0);
  if (operand.bytes == 0 || operand.bytes > 8) throw Untranslatable("an operand of an unknown size");
  Value* whole = operand.kind == Kind::Memory ? load(addressOf(operand), operand.bytes) : general(*operand.number);
  if (operand.bytes == 8) return values.as(Type::Long, whole);
  Value* part = whole->type == Type::Int ? whole : values.low(whole);
  if (operand.bytes == 4) return part;
  return values.with(And, values.with(Ushr, part, operand.isHighByte ? 8 : 0), (1U << 8 * operand.bytes) - 1);
}

void Machine::write(const Operand& operand, Value* value) {
  if (operand.kind == Kind::Memory) {
    if (operand.bytes < 4) throw Untranslatable("a store of less than an int");
    return store(addressOf(operand), value);
  }
  Value*& whole = general(*operand.number);
  if (operand.bytes >= 4) {
    whole = values.zeroExtend(value);
    return;
  }
  const uint32_t shift = operand.isHighByte ? 8 : 0;
  const uint64_t mask = ((1U << 8 * operand.bytes) - 1) << shift;
  Value* part = values.with(And, values.with(Shl, value, shift), mask);
  whole = values.pack(values.binary(Or, values.with(And, values.low(whole), ~mask), part), values.high(whole));
}

Halves Machine::readVector(const Operand& operand) {
  if (operand.kind == Kind::Vector) return {vector(*operand.number, 0), vector(*operand.number, 1)};
  if (operand.kind != Kind::Memory || operand.bytes < 8) return {values.zeroExtend(read(operand)), values.longOf(0)};
  Value* address = addressOf(operand);
  return {load(address, 8), operand.bytes == 8 ? values.longOf(0) : load(values.with(Add, address, 8), 8)};
}

void Machine::writeVector(const Operand& operand, Halves halves) {
  if (operand.kind == Kind::Vector) {
    for (const size_t half : {0, 1}) vector(*operand.number, half) = halves[half];
  } else if (operand.bytes < 8) {
    write(operand, values.low(halves[0]));
  } else if (operand.kind == Kind::Register) {
    write(operand, values.as(Type::Long, halves[0]));
  } else {
    Value* address = addressOf(operand);
    store(address, halves[0]);
    if (operand.bytes == 16) store(values.with(Add, address, 8), halves[1]);
  }
}

void Machine::push(Value* value) {
  general(kRsp) = values.with(Sub, general(kRsp), 8);
  slotAt(general(kRsp)->ones) = value;
}

Value* Machine::pop() {
  if (!general(kRsp)->isConstant()) throw Untranslatable("a stack of unknown depth");
  Value* value = slotAt(general(kRsp)->ones);
  general(kRsp) = values.with(Add, general(kRsp), 8);
  return value;
}

Value*& Machine::slotAt(uint64_t address) {
  if (!isInStack(address) || address == kStackEnd) throw Untranslatable("an access outside the stack");
  return state.variables.at(State::kStack + ((kStackEnd - 1 - address) / 8));
}

Value* Machine::frameIndexOf(Value* address) {
  if (!hasFrame_) throw NeedsFrame{};
  return values.with(Ushr, values.binary(Sub, values.intOf(kStackEnd - 4), values.low(address)), 2);
}

/// The aligned long that holds the address. Its index is always within what is copied of the image.
Value* Machine::loadFromImage(Value* address) {
  const Sum sum(address);
  if (!sum.variable) {
    const std::optional<uint64_t> word = longAt(image_, sum.constant & ~uint64_t{7});
    if (!word) throw Untranslatable("a load from outside its library");
    return values.longOf(*word);
  }
  const bool hasTable = isInImage(sum.constant);
  const bool isBounded = hasTable && sum.variable->greatest() < kLongestTable;
  if (!hasTable && highestPointer_ == 0) return values.longOf(0);
  const uint64_t first = ((hasTable ? sum.constant : lowestPointer_) - (isBounded ? 0 : kBytesBeforeTable)) / 8;
  const uint64_t last =
      ((hasTable ? sum.constant : highestPointer_) + (isBounded ? sum.variable->greatest() : kLongestTable)) / 8;
  // The constant is left out of the index as far as it can be, so that neighbouring loads share one.
  Value* index = values.with(Ushr, values.low(values.with(Sub, address, 8 * first)), 3);
  if (!isBounded) index = values.select(values.test(Below, index, values.intOf(last - first)), index, values.intOf(0));
  Value* word = values.add(Load, Type::Long, {index});
  word->first = first;
  word->count = last - first + 1;
  return word;
}

/// The aligned int that holds the address.
Value* Machine::loadInt(Value* address) {
  auto halfOf = [&](Value* word) {
    return values.select(values.isZero(values.with(And, address, 4)), values.low(word), values.high(word));
  };
  const Sum sum(address);
  if (isInImage(sum.constant)) return halfOf(loadFromImage(address));
  if (!sum.variable && !hasFrame_) return halfOf(slotAt(sum.constant));
  Value* index = frameIndexOf(values.with(And, address, ~uint64_t{3}));
  if (isInStack(sum.constant)) return values.add(LoadFrame, Type::Int, {index});
  // A pointer that has gone round a loop, or through the frame.
  Value* inStack = values.test(Below, address, values.longOf(kStackEnd));
  Value* own = values.add(LoadFrame, Type::Int, {values.select(inStack, index, values.intOf(0))});
  return values.select(inStack, own, halfOf(loadFromImage(address)));
}

/// Takes an access of up to four bytes to be aligned, and a wider one to be aligned as an int.
Value* Machine::load(Value* address, uint32_t bytes) {
  if (bytes == 4) return loadInt(address);
  if (bytes < 4) {
    Value* shift = values.with(Shl, values.with(And, values.low(address), 3), 3);
    return values.binary(Ushr, loadInt(address), shift);
  }
  const bool isAligned = (address->zeros & 7) == 7;
  if (isAligned && isInImage(Sum(address).constant)) return loadFromImage(address);
  if (isAligned && address->isConstant() && !hasFrame_) return slotAt(address->ones);
  Value* low = loadInt(address);
  return values.pack(low, loadInt(values.with(Add, address, 4)));
}

void Machine::store(Value* address, Value* value) {
  if (isInImage(Sum(address).constant)) throw Untranslatable("a store into its library");
  const bool inSlot = address->isConstant() && !hasFrame_;
  if (value->type != Type::Int && inSlot && address->ones % 8 == 0) {
    slotAt(address->ones) = value;
  } else if (value->type != Type::Int) {
    store(address, values.low(value));
    store(values.with(Add, address, 4), values.high(value));
  } else if (inSlot) {
    Value*& slot = slotAt(address->ones);
    slot = address->ones % 8 == 0 ? values.pack(value, values.high(slot)) : values.pack(values.low(slot), value);
  } else {
    values.add(StoreFrame, Type::Void, {frameIndexOf(address), value});
  }
}

}  // namespace sunda::x86
