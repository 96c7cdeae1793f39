#include "codegen/functions.h"

#include <map>
#include <unordered_map>

#include "codegen/arithmetic.h"
#include "codegen/objects.h"
#include "kernel/launch.h"

namespace sunda::codegen {
namespace {

using ir::Node;
using ir::Op;
using llvm::BasicBlock;
using Odds = Emitter::Odds;
using Role = ir::Function::Role;
using Declarations = std::map<const ir::Function*, llvm::Function*>;

constexpr unsigned kFirstParameter = 2;

class FunctionLowering {
 public:
  FunctionLowering(const ir::Program& program, const Target& target, const Declarations& declarations,
                   const ir::Function& source)
      : program_(program),
        declarations_(declarations),
        source_(source),
        emit_(target, *declarations.at(&source)),
        state_(emit_, emit_.function().getArg(0)),
        objects_(emit_, state_, program) {}

  void run() {
    loadArguments();
    for (const ir::Block* block : source_.blocks) starts_[block] = emit_.newBlock();
    emit_.CreateBr(starts_.at(source_.entry()));
    for (const ir::Block* block : source_.blocks) {
      emit_.SetInsertPoint(starts_.at(block));
      for (const Node* node : block->nodes) values_[node] = lower(*node);
      ends_[block] = emit_.GetInsertBlock();
    }
    source_.forEachNode([&](const Node& node) {
      for (size_t i = 0; node.op == Op::Phi && i < node.in.size(); i++) {
        llvm::cast<llvm::PHINode>(values_.at(&node))
            ->addIncoming(valueOf(node.in[i]), ends_.at(node.block->predecessors[i]));
      }
    });
  }

 private:
  Value* slot(uint32_t number) { return emit_.function().getArg(kFirstParameter + source_.parameters.size() + number); }

  void loadArguments() {
    for (const Argument& argument : program_.info.arguments) {
      Value* value = argument.slot < 0 ? nullptr : slot(argument.slot);
      if (value && argument.source == Argument::Source::ClassWord && program_.info.layout.classWordBytes == 4)
        value = emit_.CreateAnd(value, UINT32_MAX);
      if (value && argument.source == Argument::Source::Length) value = emit_.CreateAnd(value, INT32_MAX);
      arguments_.push_back(value ? emit_.fromWord(value, widened(argument.type)) : nullptr);
    }
  }

  Value* valueOf(const Node* node) {
    if (node->isConstant()) return emit_.fromWord(emit_.word(node->value), node->type);
    return node->op == Op::Argument ? arguments_.at(node->value) : values_.at(node);
  }

  std::vector<Value*> valuesOf(const std::vector<Node*>& nodes) {
    std::vector<Value*> values;
    for (const Node* node : nodes) values.push_back(valueOf(node));
    return values;
  }

  void finish(Status status, llvm::ArrayRef<Value*> results = {}) {
    Value* all = llvm::Constant::getNullValue(emit_.function().getReturnType());
    all = emit_.CreateInsertValue(all, emit_.getInt32(static_cast<uint32_t>(status)), 0);
    for (unsigned i = 0; i < results.size(); i++) all = emit_.CreateInsertValue(all, results[i], i + 1);
    emit_.CreateRet(all);
  }

  /// Exits that record the same values share the code that does it.
  BasicBlock* exitBlock(const Node& node) {
    std::vector<Node*> payload = node.live;
    if (node.receiver()) payload.push_back(node.receiver());
    llvm::PHINode*& number = exits_[payload];
    if (!number) {
      const llvm::IRBuilderBase::InsertPointGuard back(emit_);
      emit_.SetInsertPoint(emit_.newBlock());
      number = emit_.CreatePHI(emit_.getInt32Ty(), 1);
      if (source_.role != Role::Combine) state_.record(number, valuesOf(payload));
      finish(Status::Exited);
    }
    number->addIncoming(emit_.getInt32(node.value), emit_.GetInsertBlock());
    return number->getParent();
  }

  void exitIf(Value* condition, const Node& node) {
    BasicBlock* next = emit_.newBlock();
    emit_.branch(condition, exitBlock(node), next, Odds::Rarely);
    emit_.SetInsertPoint(next);
  }

  Value* spend(Value* iterations) {
    Value* fuel = emit_.CreateSub(state_.get(ThreadState::kFuel), iterations);
    state_.set(ThreadState::kFuel, fuel);
    return fuel;
  }

  void poll(const Node& node) {
    emit_.when(emit_.CreateIsNeg(spend(emit_.getInt32(1))), Odds::Rarely, [&] {
      exitIf(emit_.CreateICmpUGE(state_.stop(), emit_.getInt32(Control::kLeaveNow)), node);
      state_.set(ThreadState::kFuel, emit_.getInt32(ThreadState::kFullTank));
    });
  }

  Value* stackHasRoom() {
    Value* shallow = emit_.CreateICmpULT(emit_.function().getArg(1), emit_.getInt32(kCallDepth));
    if (emit_.onHost() || source_.role != Role::Callee) return shallow;
    Value* here = emit_.CreatePtrToInt(emit_.stackSlot(emit_.getInt32Ty()), emit_.getInt64Ty());
    Value* used = emit_.CreateBinaryIntrinsic(
        llvm::Intrinsic::abs, emit_.CreateSub(here, state_.get(ThreadState::kStackStart)), emit_.getFalse());
    return emit_.CreateAnd(shallow, emit_.CreateICmpULT(used, emit_.word(kCallStackBytes)));
  }

  Value* call(const Node& node, std::vector<Value*> in) {
    in.insert(in.begin(), {state_.address(), emit_.CreateAdd(emit_.function().getArg(1), emit_.getInt32(1))});
    for (uint32_t i = 0; i < program_.info.slots; i++) in.push_back(slot(i));
    Value* all = emit_.CreateCall(declarations_.at(node.callee), in);
    exitIf(emit_.CreateICmpEQ(emit_.CreateExtractValue(all, 0), emit_.getInt32(static_cast<uint32_t>(Status::Exited))),
           node);
    return node.type == Type::Void ? nullptr : emit_.CreateExtractValue(all, 1);
  }

  void terminate(const Node& node, llvm::ArrayRef<Value*> in) {
    auto successor = [&](size_t i) { return starts_.at(node.block->successors[i]); };
    if (node.op == Op::Return) {
      finish(in.empty() ? Status::NoValue : Status::Value, in);
    } else if (node.op == Op::Branch) {
      emit_.branch(in[0], successor(0), successor(1));
    } else if (node.op == Op::Switch) {
      llvm::SwitchInst* choice = emit_.CreateSwitch(in[0], successor(in.size() - 1));
      for (size_t i = 1; i < in.size(); i++) choice->addCase(llvm::cast<llvm::ConstantInt>(in[i]), successor(i - 1));
    } else {
      llvm::Instruction* jump = emit_.CreateBr(node.op == Op::Exit ? exitBlock(node) : successor(0));
      if (node.unrolls) emit_.adviseLoop(jump, "llvm.loop.unroll.full");
    }
  }

  Value* lower(const Node& node) {
    if (node.op == Op::Phi) return emit_.CreatePHI(emit_.typeOf(node.type), node.in.size());
    const std::vector<Value*> in = valuesOf(node.in);
    switch (node.op) {
      case Op::Parameter: return emit_.function().getArg(kFirstParameter + node.value);
      case Op::Item: return state_.get(ThreadState::kItem);
      case Op::Lane: return emit_.CreateTrunc(state_.get(ThreadState::kLane), emit_.getInt32Ty());
      case Op::Lanes: return emit_.CreateTrunc(state_.get(ThreadState::kLanes), emit_.getInt32Ty());
      case Op::Regular: return emit_.CreateIsNotNull(state_.get(ThreadState::kRegular));
      case Op::Snapshot: return nullptr;
      case Op::StackHasRoom: return stackHasRoom();
      case Op::Call: return call(node, in);
      case Op::Random:
        state_.set(ThreadState::kRandom,
                   emit_.CreateAdd(state_.get(ThreadState::kRandom), emit_.word(0x9E3779B97F4A7C15)));
        return mixBits(emit_, state_.get(ThreadState::kRandom));
      case Op::Guard: exitIf(emit_.CreateNot(in[0]), node); return nullptr;
      case Op::Poll: poll(node); return nullptr;
      case Op::Spend: return spend(in[0]);
      default: break;
    }
    if (kindOf(node.op) == ir::Kind::Pure) return lowerArithmetic(emit_, node, in);
    if (kindOf(node.op) != ir::Kind::Terminates) return objects_.lower(node, in);
    terminate(node, in);
    return nullptr;
  }

  const ir::Program& program_;
  const Declarations& declarations_;
  const ir::Function& source_;
  Emitter emit_;
  ThreadState state_;
  Objects objects_;
  std::vector<Value*> arguments_;
  std::unordered_map<const Node*, Value*> values_;
  std::unordered_map<const ir::Block*, BasicBlock*> starts_;
  std::unordered_map<const ir::Block*, BasicBlock*> ends_;
  std::map<std::vector<Node*>, llvm::PHINode*> exits_;
};

llvm::Function* declare(const ir::Program& program, const ir::Function& source, llvm::Module& module) {
  llvm::LLVMContext& context = module.getContext();
  llvm::Type* const depth = llvm::Type::getInt32Ty(context);
  std::vector<llvm::Type*> results{depth};
  std::vector<llvm::Type*> parameters{llvm::PointerType::get(context, module.getDataLayout().getAllocaAddrSpace()),
                                      depth};
  for (const Type type : source.results) results.push_back(typeIn(context, type));
  for (const Type type : source.parameters) parameters.push_back(typeIn(context, type));
  parameters.insert(parameters.end(), program.info.slots, llvm::Type::getInt64Ty(context));

  auto* type = llvm::FunctionType::get(llvm::StructType::get(context, results), parameters, false);
  // Java's names are not PTX's.
  auto* function =
      llvm::Function::Create(type, llvm::Function::InternalLinkage, "method" + llvm::Twine(module.size()), module);
  function->addFnAttr(source.role == Role::Callee ? llvm::Attribute::NoInline : llvm::Attribute::AlwaysInline);
  function->addParamAttr(0, llvm::Attribute::NoAlias);
  return function;
}

}  // namespace

std::vector<llvm::Function*> lowerFunctions(const ir::Program& program, const Target& target, llvm::Module& module) {
  Declarations declarations;
  std::vector<llvm::Function*> functions;
  for (const auto& source : program.functions) {
    declarations[source.get()] = functions.emplace_back(declare(program, *source, module));
  }
  for (const auto& source : program.functions) FunctionLowering(program, target, declarations, *source).run();
  return functions;
}

}  // namespace sunda::codegen
