#include "x86/method_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "bytecode/code_writer.h"
#include "x86/locals.h"

namespace sunda::x86 {
namespace {

using enum Opcode;
using Label = CodeWriter::Label;
using translation::kInstructions;
using Tag = ConstantPool::Tag;

constexpr uint64_t kMostTableWords = 1 << 17;

/// The place of a type's instruction in a family such as Iadd, Ladd, Fadd, Dadd.
int stepOf(Type type) { return static_cast<int>(type) - static_cast<int>(Type::Int); }
char letterOf(Type type) { return std::string_view("IJFD").at(stepOf(type)); }

class MethodWriter {
 public:
  MethodWriter(PoolWriter& pool, const MethodPlan& plan, const Flow& flow)
      : pool_(pool),
        plan_(plan),
        flow_(flow),
        frameSlot_(parameterSlots(plan.descriptor)),
        locals_(flow, frameSlot_ + 1),
        code_(pool) {
    for (const Value* value : locals_.needed) {
      usesReciprocals = usesReciprocals || value->op == Op::Reciprocal;
      if (value->op != Op::Load) continue;
      firstWord = std::min(firstWord, value->first);
      endWord = std::max(endWord, value->first + value->count);
    }
  }

  ByteWriter write() {
    declareLocals();
    for (const Block& block : flow_.blocks) labels_[&block] = code_.newLabel();
    if (!flow_.isReducible()) writeDispatch();
    for (size_t i = 0; i < flow_.blocks.size(); i++)
      writeBlock(flow_.blocks[i], i + 1 < flow_.blocks.size() ? &flow_.blocks[i + 1] : nullptr);
    if (labels_.contains(nullptr)) writeFallback();
    return code_.finish(mostSlots_, frame_.locals.size());
  }

  uint64_t firstWord = UINT64_MAX;
  uint64_t endWord = 0;
  bool usesReciprocals = false;

 private:
  /// All have a value from the start, so that one frame describes every place.
  void declareLocals() {
    auto declare = [&](Type type) {
      frame_.locals.push_back(slotTypeOf(std::string(1, letterOf(type))));
      if (takesTwoSlots(type)) frame_.locals.emplace_back();
    };
    while (frame_.locals.size() < frameSlot_) declare(Type::Double);
    frame_.locals.push_back(flow_.frameLength > 0 ? slotTypeOf("[I") : SlotType{});
    if (flow_.frameLength > 0) {
      constexpr std::array<uint8_t, 1> kOfInts{10};
      pushConstant(Type::Int, flow_.frameLength);
      code_.emit(Newarray);
      code_.append(kOfInts);
      code_.store(Type::Reference, frameSlot_);
    }
    for (const Type type : locals_.types) {
      pushConstant(type, 0);
      code_.store(type, frame_.locals.size());
      declare(type);
    }
  }

  void pushConstant(Type type, uint64_t bits) {
    constexpr std::array kTags{Tag::Integer, Tag::Long, Tag::Float, Tag::Double};
    code_.emit(takesTwoSlots(type) ? Ldc2W : LdcW, pool_.number(kTags.at(stepOf(type)), bits));
  }

  void call(std::string_view owner, std::string_view name, std::string_view descriptor) {
    code_.emit(Invokestatic, pool_.member(owner == kInstructions ? Tag::InterfaceMethodref : Tag::Methodref, owner,
                                          name, descriptor));
  }

  void callOn(const Value& value, std::string_view owner, std::string_view name) {
    std::string parameters;
    for (const Value* operand : value.in) parameters += letterOf(operand->type);
    call(owner, name, fmt::format("({}){}", parameters, letterOf(value.type)));
  }

  void shiftByHalf(Opcode shift) {
    pushConstant(Type::Int, 32);
    code_.emit(shift);
  }

  /// `depth` bounds the values that are on the operand stack already.
  void push(const Value& value, uint32_t depth) {
    mostSlots_ = std::max(mostSlots_, 2 * (depth + 3));
    if (value.isConstant()) return pushConstant(value.type, value.ones);
    if (value.op == Op::Parameter) return code_.load(value.type, 2 * value.first);
    const auto slot = locals_.slots.find(&value);
    slot == locals_.slots.end() ? compute(value, depth) : code_.load(value.type, slot->second);
  }

  void compute(const Value& value, uint32_t depth) {
    if (value.op == Op::Load || value.op == Op::Reciprocal) return lookUp(value, depth);
    if (value.op == Op::Pack) return pack(value, depth);
    if (value.op == Op::LoadFrame || value.op == Op::StoreFrame) code_.load(Type::Reference, frameSlot_);
    for (const Value* operand : value.in) push(*operand, ++depth);
    operate(value);
  }

  void lookUp(const Value& value, uint32_t depth) {
    const bool inImage = value.op == Op::Load;
    code_.emit(Getstatic, pool_.member(Tag::Fieldref, plan_.owner, inImage ? plan_.tableField : kReciprocalsField,
                                       inImage ? "[J" : "[I"));
    push(*value.in[0], depth + 1);
    if (inImage) {
      pushConstant(Type::Int, value.first - firstWord);
      code_.emit(Iadd);
    }
    call(kInstructions, "element", inImage ? "([JI)J" : "([II)I");
  }

  void pack(const Value& value, uint32_t depth) {
    push(*value.in[0], depth);
    code_.emit(I2l);
    pushConstant(Type::Long, UINT32_MAX);
    code_.emit(Land);
    if (value.in[1]->is(0)) return;
    push(*value.in[1], depth + 1);
    code_.emit(I2l);
    shiftByHalf(Lshl);
    code_.emit(Lor);
  }

  void reinterpret(const Value& value) {
    constexpr std::array kNames{"floatToRawIntBits", "doubleToRawLongBits", "intBitsToFloat", "longBitsToDouble"};
    callOn(value, takesTwoSlots(value.type) ? "java/lang/Double" : "java/lang/Float", kNames.at(stepOf(value.type)));
  }

  void operate(const Value& value) {
    const int step = stepOf(value.type);
    const int from = stepOf(value.in.front()->type);
    switch (value.op) {
      case Op::Add: return code_.emit(Iadd + step);
      case Op::Sub: return code_.emit(Isub + step);
      case Op::Mul: return code_.emit(Imul + step);
      case Op::Div: return code_.emit(Idiv + step);
      case Op::And: return code_.emit(Iand + step);
      case Op::Or: return code_.emit(Ior + step);
      case Op::Xor: return code_.emit(Ixor + step);
      case Op::Shl: return code_.emit(Ishl + step);
      case Op::Shr: return code_.emit(Ishr + step);
      case Op::Ushr: return code_.emit(Iushr + step);
      case Op::Sqrt: return callOn(value, "java/lang/Math", "sqrt");
      case Op::Rint: return callOn(value, "java/lang/Math", "rint");
      case Op::LeadingZeros:
        return callOn(value, from == 0 ? "java/lang/Integer" : "java/lang/Long", "numberOfLeadingZeros");
      case Op::High: shiftByHalf(Lushr); [[fallthrough]];
      case Op::Low: return code_.emit(L2i);
      case Op::Convert: return code_.emit(I2l + ((3 * from) + (step < from ? step : step - 1)));
      case Op::Bits: return reinterpret(value);
      case Op::Equal: return callOn(value, kInstructions, "equal");
      case Op::Less: return callOn(value, kInstructions, "less");
      case Op::Below: return callOn(value, kInstructions, "below");
      case Op::Select: return callOn(value, kInstructions, "select");
      case Op::LoadFrame: return code_.emit(Iaload);
      case Op::StoreFrame: return code_.emit(Iastore);
      default: throw std::logic_error("a value that has no bytecode is to be computed");
    }
  }

  void place(Label label) {
    code_.bind(label);
    code_.frame(frame_);
  }

  /// The front end takes no jump into a loop. So all jumps back go through one switch, which makes one loop of them.
  void writeDispatch() {
    targetSlot_ = frame_.locals.size();
    frame_.locals.push_back(slotTypeOf("I"));
    pushConstant(Type::Int, 0);
    code_.store(Type::Int, targetSlot_);
    dispatch_ = code_.newLabel();
    place(*dispatch_);
    std::vector<CodeWriter::Case> cases;
    for (const Block& block : flow_.blocks) {
      if (std::ranges::any_of(block.predecessors, [&](const Block* from) { return from->number >= block.number; }))
        cases.push_back({static_cast<int32_t>(block.number), labels_.at(&block)});
    }
    code_.load(Type::Int, targetSlot_);
    code_.select(cases, labels_.at(&flow_.blocks.front()));
  }

  Label labelOf(const Block* block) {
    if (!labels_.contains(block)) labels_[block] = code_.newLabel();
    return labels_.at(block);
  }

  /// The phis take their values all at once, by way of the operand stack.
  void goTo(const Block& from, const Block* to, const Block* following) {
    std::vector<const Value*> phis;
    if (to)
      std::ranges::copy_if(to->phis, std::back_inserter(phis), [&](auto* phi) { return locals_.slots.contains(phi); });
    for (uint32_t i = 0; i < phis.size(); i++)
      push(*phis[i]->in[std::ranges::find(to->predecessors, &from) - to->predecessors.begin()], i);
    for (; !phis.empty(); phis.pop_back()) code_.store(phis.back()->type, locals_.slots.at(phis.back()));
    if (dispatch_ && to && to->number <= from.number) {
      pushConstant(Type::Int, to->number);
      code_.store(Type::Int, targetSlot_);
      code_.jump(Goto, *dispatch_);
    } else if (!to || to != following) {
      code_.jump(Goto, labelOf(to));
    }
  }

  void branch(const Block& block, const Block* following) {
    const Block* taken = block.successors[0];
    const Block* other = block.successors[1];
    if (plan_.expects && (!taken || !other)) {
      pushConstant(Type::Int, taken ? 1 : 0);
      call(kInstructions, "expect", "(II)I");
      code_.jump(Ifeq, labelOf(nullptr));
      return goTo(block, taken ? taken : other, following);
    }
    const Label otherwise = code_.newLabel();
    code_.jump(Ifeq, otherwise);
    goTo(block, taken, nullptr);
    place(otherwise);
    goTo(block, other, following);
  }

  void writeBlock(const Block& block, const Block* following) {
    place(labels_.at(&block));
    for (const Value* value : block.values) {
      const auto slot = locals_.slots.find(value);
      if (slot != locals_.slots.end() || value->op == Op::StoreFrame) compute(*value, 0);
      if (slot != locals_.slots.end()) code_.store(value->type, slot->second);
    }
    if (block.operand) push(*block.operand, 0);
    if (block.successors.empty()) return code_.returnA(Type::Double);
    block.operand ? branch(block, following) : goTo(block, block.successors[0], following);
  }

  void writeFallback() {
    place(labels_.at(nullptr));
    for (uint32_t slot = 0; slot < frameSlot_; slot += 2) code_.load(Type::Double, slot);
    call(plan_.fallbackOwner, plan_.fallbackName, plan_.descriptor);
    code_.returnA(Type::Double);
  }

  PoolWriter& pool_;
  const MethodPlan& plan_;
  const Flow& flow_;
  uint32_t frameSlot_;  ///< The first after the parameters.
  Locals locals_;
  CodeWriter code_;
  Frame frame_;
  std::unordered_map<const Block*, Label> labels_;  ///< Null stands for the call of the fallback.
  std::optional<Label> dispatch_;
  uint32_t targetSlot_ = 0;  ///< Holds the number of the block that the dispatch is to go to.
  uint32_t mostSlots_ = 4;
};

}  // namespace

WrittenMethod writeMethod(ClassWriter& writer, const MethodPlan& plan, const Flow& flow, const Image& image) {
  constexpr uint16_t kStatic = ClassWriter::kPublic | ClassWriter::kStatic;
  MethodWriter method(writer.pool(), plan, flow);
  writer.addMethod(kStatic, plan.name, plan.descriptor, method.write());
  writer.addField(kStatic | ClassWriter::kFinal, plan.tableField, "[J");

  WrittenMethod written{.usesReciprocals = method.usesReciprocals};
  for (uint64_t word = method.firstWord; word < method.endWord; word++) {
    if (written.table.size() == kMostTableWords) throw Untranslatable("tables that lie far apart");
    written.table.push_back(static_cast<int64_t>(longAt(image, 8 * word).value_or(0)));
  }
  return written;
}

}  // namespace sunda::x86
