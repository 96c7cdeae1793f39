#include "resume/continuation.h"

#include <fmt/core.h>

#include <algorithm>

#include "resume/copy_plan.h"
#include "resume/fast_throw.h"

namespace sunda::resume {
namespace {

using enum Opcode;
using Copy = CopyPlan::Copy;
using Label = CodeWriter::Label;
using Place = CopyPlan::Place;
using Tag = ConstantPool::Tag;

constexpr std::string_view kRunnable = "Ljava/lang/Runnable;";
constexpr std::string_view kConsumer = "Ljava/util/function/Consumer;";

/// HotSpot compiles no longer method, so there is no point in peeling loops beyond it.
constexpr uint32_t kHugeMethodBytes = 8000;

bool isConditional(const Bytecode& bytecode) { return bytecode.hasTarget() && bytecode.fallsThrough(); }

Opcode negated(Opcode jump) { return jump >= Ifnull ? Ifnull + ((jump - Ifnull) ^ 1) : Ifeq + ((jump - Ifeq) ^ 1); }

/// The most bytes that a continuation takes for one copy of the method, its prologue and its far jumps included.
uint32_t longestCopy(const MethodBody& body, const std::vector<Bytecode>& code) {
  constexpr uint32_t kGrowth = 5;
  constexpr uint32_t kForSlot = 11;
  constexpr uint32_t kForHandler = 10;
  const auto growing = std::ranges::count_if(
      code, [](const Bytecode& bytecode) { return bytecode.hasTarget() || bytecode.opcode == Invokespecial; });
  return body.bytes.size() + kGrowth * growing + std::ranges::count(code, Ldc, &Bytecode::opcode) +
         kForSlot * (body.maxLocals + body.maxStack + 4) + kForHandler * body.handlers.size();
}

class Composer {
 public:
  Composer(Classes& classes, const MethodSource& source, uint32_t bci, bool calling)
      : source_(source),
        types_(classes, source),
        at_(types_.at(bci)),
        calling_(calling),
        self_(source.method.owner->name + "$$Resumed"),
        accessBridges_(classes, source, out_, self_),
        entry_(entryFrame()),
        plan_(choosePlan()),
        frameLocal_(std::max<uint32_t>(source.body.maxLocals, 1)) {}

  Continuation compose() && {
    const SlotType returned = slotTypeOf(Signature(source_.method.descriptor).result);
    result_.name = self_;
    result_.result = returned.type();
    result_.slots.resize(entry_.locals.size() + entry_.stack.size());
    const std::string_view resultType =
        result_.result == Type::Reference ? "Ljava/lang/Object;" : Signature(source_.method.descriptor).result;
    result_.descriptor = fmt::format("({}){}", kRunnable, resultType);

    far_ = plan_.bytes() > kHugeMethodBytes;
    writePrologue();
    for (const auto& [place, isTarget] : plan_.places()) writeInstruction(place, isTarget);
    writeHandlers();
    const uint32_t locals = frameLocal_ + 2 * (source_.body.maxStack + 1) + plan_.unfinished().size();
    out_.addMethod(ClassWriter::kPrivate | ClassWriter::kStatic, source_.method.name, result_.descriptor,
                   code_.finish(source_.body.maxStack + 4, locals));
    writeRun(result_.result == Type::Reference ? std::string(resultType) : returned.descriptor());
    out_.addField(ClassWriter::kStatic, "caught", kConsumer);
    result_.classFile = out_.finish(self_, classNameIn(kRunnable), source_.method.owner->sourceFile);
    result_.bridges = accessBridges_.bridges();
    return std::move(result_);
  }

 private:
  /// The bytes that stand for one instruction of the original.
  struct Written {
    Place place;
    uint32_t start;
    uint32_t end;
  };

  /// A handler may read locals that the code after a call does not, so those are the ones from before it.
  Frame entryFrame() {
    if (!calling_) return types_.before(at_.bci);
    if (!isBetween(at_.opcode, Invokevirtual, Invokedynamic)) throw MalformedClass("there is no call");
    const Constant callee = source_.constants.pool.constant(at_.index);
    if (callee.name == "<init>") throw MalformedClass("a constructor cannot be resumed");
    Frame frame{types_.before(at_.bci).locals, types_.before(at_.bci).stack};
    const bool hasReceiver = at_.opcode != Invokestatic && at_.opcode != Invokedynamic;
    frame.stack.resize(frame.stack.size() - parameterSlots(callee.descriptor) - (hasReceiver ? 1 : 0));
    if (const SlotType value = slotTypeOf(Signature(callee.descriptor).result); value.type() != Type::Void) {
      result_.calleeSlot = frame.locals.size() + frame.stack.size();
      frame.stack.push_back(value);
    }
    return frame;
  }

  [[nodiscard]] uint32_t firstBci() const { return calling_ ? at_.next : at_.bci; }

  [[nodiscard]] CopyPlan choosePlan() const {
    std::vector<uint32_t> targets = calling_ ? types_.jumpsFrom(at_) : std::vector<uint32_t>();
    targets.insert(targets.begin(), firstBci());
    CopyPlan peeled(types_, entry_, targets, true);
    return peeled.bytes() <= kHugeMethodBytes * 7 / 8 ? peeled : CopyPlan(types_, entry_, targets, false);
  }

  Label labelIn(std::map<Place, Label>& labels, Place place) {
    const auto [known, isNew] = labels.try_emplace(place);
    if (isNew) known->second = code_.newLabel();
    return known->second;
  }

  Label labelOf(Place place) { return labelIn(labels_, place); }

  Label labelFor(Copy from, uint32_t bci) { return labelOf(plan_.destination(from, bci)); }

  [[nodiscard]] size_t unfinishedNumber(const SlotType& type) const {
    return std::ranges::find(plan_.unfinished(), type) - plan_.unfinished().begin();
  }

  void writeFrame(Place place) {
    Frame frame = types_.before(place.bci);
    for (auto* slots : {&frame.locals, &frame.stack}) {
      for (SlotType& type : *slots) {
        if (type.tag != SlotType::Tag::Uninitialised) continue;
        const size_t number = unfinishedNumber(type);
        const bool fromPrologue = (place.copy.unfinished >> number & 1) != 0;
        type.madeAt = fromPrologue ? prologueObjects_[number] : labelIn(allocations_, {place.copy, type.madeAt});
      }
    }
    code_.frame(std::move(frame));
  }

  void readField(const std::string& name, std::string_view descriptor) {
    out_.addField(0, name, descriptor);
    code_.load(Type::Reference, frameLocal_);
    code_.emit(Getfield, out_.pool().member(Tag::Fieldref, self_, name, descriptor));
  }

  void pushSlot(size_t slot, const SlotType& type) {
    if (type.tag == SlotType::Tag::Null) {
      code_.emit(AconstNull);
    } else if (type.tag == SlotType::Tag::Uninitialised) {
      code_.load(Type::Reference, frameLocal_ + 1 + unfinishedNumber(type));
    } else {
      result_.slots[slot] = type.type();
      readField(fmt::format("slot{}", slot), type.descriptor());
    }
  }

  void writePrologue() {
    writeLine(at_.bci);
    code_.load(Type::Reference, 0);
    code_.emit(Checkcast, out_.pool().type(self_));
    code_.store(Type::Reference, frameLocal_);
    for (const SlotType& object : plan_.unfinished()) {
      prologueObjects_.push_back(code_.newLabel());
      code_.bind(prologueObjects_.back());
      code_.emit(New, out_.pool().type(object.name));
      code_.store(Type::Reference, frameLocal_ + prologueObjects_.size());
    }
    for (size_t slot = 0; slot < entry_.locals.size(); slot++) {
      if (entry_.locals[slot].type() == Type::Void) continue;
      pushSlot(slot, entry_.locals[slot]);
      code_.store(entry_.locals[slot].type(), slot);
    }
    if (calling_) {
      readField("callee", kRunnable);
      const uint32_t start = code_.position();
      code_.callInterface(classNameIn(kRunnable), "run", "()V");
      written_.push_back({{plan_.prologue(), at_.bci}, start, code_.position()});
    }
    for (size_t slot = 0; slot < entry_.stack.size(); slot++) {
      if (entry_.stack[slot].type() != Type::Void) pushSlot(entry_.locals.size() + slot, entry_.stack[slot]);
    }
    code_.jump(far_ ? GotoW : Goto, labelFor(plan_.prologue(), firstBci()));
    result_.origins.resize(code_.position(), at_.bci);
  }

  /// As HotSpot chooses: the first entry for exactly this position, or else the last of the nearest before it.
  void writeLine(uint32_t bci) {
    const LineNumber* best = nullptr;
    for (const LineNumber& entry : source_.body.lines) {
      if (entry.start <= bci && (!best || (best->start < bci && entry.start >= best->start))) best = &entry;
    }
    if (!source_.body.lines.empty()) code_.line(best ? best->line : 0);
  }

  /// The handlers that release monitors cover themselves, and a call in them would keep the JIT from the method.
  [[nodiscard]] bool mayCatchNullPointer(uint32_t bci) const {
    bool may = false;
    for (const ExceptionHandler& handler : source_.body.handlers) {
      if (handler.target != bci) continue;
      if (handler.covers(bci)) return false;
      const std::string_view type = handler.catchType != 0 ? source_.constants.pool.text(handler.catchType) : "";
      may |= type.empty() || type == "java/lang/Throwable" || type == "java/lang/Exception" ||
             type == "java/lang/RuntimeException" || type == "java/lang/NullPointerException";
    }
    return may;
  }

  /// For code that the original did not have, and that a continuation can do without.
  [[nodiscard]] bool hasRoom() const { return code_.position() + plan_.bytes() < kHugeMethodBytes * 3 / 4; }

  void writeInstruction(Place place, bool isTarget) {
    const Bytecode& bytecode = types_.at(place.bci);
    const uint32_t start = code_.position();
    code_.bind(labelOf(place));
    if (isTarget) writeFrame(place);
    writeLine(place.bci);
    if (mayCatchNullPointer(place.bci)) {
      code_.emit(Dup);
      code_.emit(Getstatic, out_.pool().member(Tag::Fieldref, self_, "caught", kConsumer));
      code_.emit(Swap);
      code_.callInterface(classNameIn(kConsumer), "accept", "(Ljava/lang/Object;)V");
    }
    if (const auto handler = ignoringHandler(source_, types_, bytecode); handler && hasRoom()) {
      writeFastThrow(code_, out_.pool(), bytecode, types_.before(place.bci), frameLocal_,
                     labelFor(place.copy, *handler));
      writeFrame(place);
    }
    if (bytecode.opcode == New) code_.bind(labelIn(allocations_, place));
    if (bytecode.hasTarget()) {
      writeJump(place.copy, bytecode);
    } else if (usesPool(bytecode.opcode)) {
      accessBridges_.emit(bytecode, code_, hasRoom() ? std::optional(frameLocal_) : std::nullopt);
    } else {
      code_.append(std::span(source_.body.bytes).subspan(bytecode.bci, bytecode.next - bytecode.bci));
    }
    written_.push_back({place, start, code_.position()});
    if (bytecode.fallsThrough()) {
      const Place next = plan_.destination(place.copy, bytecode.next);
      if (far_ && isConditional(bytecode)) writeFrame(next);
      if (next.copy != place.copy) code_.jump(far_ ? GotoW : Goto, labelOf(next));
    }
    result_.origins.resize(code_.position(), place.bci);
  }

  void writeJump(Copy copy, const Bytecode& bytecode) {
    const Label target = labelFor(copy, bytecode.target);
    if (bytecode.opcode == Lookupswitch) {
      std::vector<CodeWriter::Case> cases;
      for (const Bytecode::Case& each : bytecode.cases) cases.push_back({each.key, labelFor(copy, each.target)});
      return code_.select(cases, target);
    }
    if (!far_) return code_.jump(bytecode.opcode, target);
    const Label past = code_.newLabel();
    if (isConditional(bytecode)) code_.jump(negated(bytecode.opcode), past);
    code_.jump(GotoW, target);
    code_.bind(past);
  }

  void writeHandlers() {
    for (const ExceptionHandler& handler : source_.body.handlers) {
      for (const auto& [place, start, end] : written_) {
        if (!handler.covers(place.bci)) continue;
        const uint16_t type = handler.catchType != 0 ? accessBridges_.constant(handler.catchType) : 0;
        code_.handler(start, end, labelFor(place.copy, handler.target), type);
      }
    }
  }

  void writeRun(const std::string& resultType) {
    const bool hasResult = result_.result != Type::Void;
    CodeWriter run(out_.pool());
    run.load(Type::Reference, 0);
    if (hasResult) run.emit(Dup);
    run.emit(Invokestatic, out_.pool().member(Tag::Methodref, self_, source_.method.name, result_.descriptor));
    if (hasResult) {
      out_.addField(0, "result", resultType);
      run.emit(Putfield, out_.pool().member(Tag::Fieldref, self_, "result", resultType));
    }
    run.emit(Return);
    out_.addMethod(ClassWriter::kPublic, "run", "()V", run.finish(3, 1));
  }

  MethodSource source_;
  FrameTypes types_;
  const Bytecode& at_;
  bool calling_;
  std::string self_;
  Continuation result_;
  ClassWriter out_;
  CodeWriter code_{out_.pool()};
  AccessBridges accessBridges_;
  Frame entry_;
  CopyPlan plan_;
  uint32_t frameLocal_;  ///< The first spare local. The prologue keeps the continuation there.
  bool far_ = false;
  std::map<Place, Label> labels_;
  std::map<Place, Label> allocations_;
  std::vector<Label> prologueObjects_;
  std::vector<Written> written_;
};

}  // namespace

bool canContinue(Classes& classes, const MethodSource& source) {
  if (source.method.name.starts_with('<') || source.method.flags.isSynchronized()) return false;
  const std::vector<Bytecode> code = decode(source.body.bytes);
  // The arguments of an unfinished constructor are copied once more, and could be most of the method.
  const uint32_t copies = std::ranges::count(code, New, &Bytecode::opcode) > 0 ? 2 : 1;
  return copies * longestCopy(source.body, code) <= UINT16_MAX &&
         std::ranges::all_of(code, [&](const Bytecode& bytecode) {
           return bytecode.opcode != Jsr && bytecode.opcode != Ret && canBridge(classes, source, bytecode);
         });
}

bool onlyPassesOn(const MethodBody& body, uint32_t bci) {
  if (std::ranges::any_of(body.handlers, [&](const auto& handler) { return handler.covers(bci); })) return false;
  const std::vector<Bytecode> code = decode(body.bytes);
  auto next = std::ranges::upper_bound(code, bci, {}, &Bytecode::bci);
  if (next == code.end()) return false;
  if (next->opcode == Pop || next->opcode == Pop2) return next + 1 != code.end() && next[1].opcode == Return;
  return isBetween(next->opcode, Ireturn, Return);
}

Continuation makeContinuation(Classes& classes, const MethodSource& source, uint32_t bci, bool calling) {
  return Composer(classes, source, bci, calling).compose();
}

}  // namespace sunda::resume
