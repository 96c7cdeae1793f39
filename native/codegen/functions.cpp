#include "codegen/functions.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>

#include <map>
#include <unordered_map>

#include "codegen/llvm_passes/recursion_merging.h"
#include "codegen/llvm_passes/recursion_to_loop.h"
#include "codegen/scalar/thread_group.h"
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
      : declarations_(declarations),
        source_(source),
        recursesInLoops_(program.info.recursesInLoops),
        emit_(target, *declarations.at(&source)),
        state_(emit_, emit_.function().getArg(0)),
        nodes_(emit_, state_, program, source) {}

  void run() {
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

  /// After `run`. Each compares the depth with its limit.
  [[nodiscard]] const std::vector<llvm::Instruction*>& depthTests() const { return depthTests_; }

  /// After `run`.
  void addSimdGroups(const SimdGroupKernel& simdGroups) {
    const ScalarCode scalar{emit_,
                            state_,
                            nodes_,
                            [&](const Node* node) { return valueOf(node); },
                            [&](const ir::Block* block) { return starts_.at(block); },
                            [&](const ir::Block* block) { return ends_.at(block); }};
    for (const lanes::Plan::Row& row : simdGroups.plan.rows) runIterationsAsLanes(simdGroups, row, scalar);
    for (const lanes::Plan::Ahead& ahead : llvm::reverse(simdGroups.plan.aheads)) lookAhead(simdGroups, ahead, scalar);
  }

 private:
  Value* valueOf(const Node* node) {
    return kindOf(node->op) == ir::Kind::Floating ? nodes_.fixed(*node) : values_.at(node);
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

  /// The others go on without its iterations, which is safe, until they see the flag.
  void failGroup() {
    emit_.storeShared(emit_.word(1), state_.control(offsetof(Control, groupFailed)));
    emit_.storeShared(emit_.getInt32(Control::kLeaveNow), state_.control(offsetof(Control, stop)));
    leaveGroup(emit_);
  }

  /// Exits that record the same values share the code that does it.
  BasicBlock* exitBlock(const Node& node) {
    const std::vector<Node*> payload = payloadOf(node);
    llvm::PHINode*& number = exits_[payload];
    if (!number) {
      const llvm::IRBuilderBase::InsertPointGuard back(emit_);
      emit_.SetInsertPoint(emit_.newBlock());
      number = emit_.CreatePHI(emit_.getInt32Ty(), 1);
      if (source_.role == Role::Item || source_.role == Role::Callee) state_.record(number, valuesOf(payload));
      if (source_.role == Role::Group) failGroup();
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

  Value* call(const Node& node, std::vector<Value*> in) {
    in.insert(in.begin(), {state_.address(), emit_.CreateAdd(emit_.function().getArg(1), emit_.getInt32(1))});
    llvm::append_range(in, nodes_.slotsFor(*node.callee));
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
      if (node.unroll == Node::kCompletely) {
        emit_.adviseLoop(jump, "llvm.loop.unroll.full");
      } else if (node.unroll > 0 && !emit_.onHost()) {
        emit_.adviseLoop(jump, "llvm.loop.unroll.count", node.unroll);
      }
    }
  }

  Value* lower(const Node& node) {
    if (node.op == Op::Phi) return emit_.CreatePHI(emit_.typeOf(node.type), node.in.size());
    const std::vector<Value*> in = valuesOf(node.in);
    switch (node.op) {
      case Op::Parameter: return emit_.function().getArg(kFirstParameter + node.value);
      case Op::Call: return call(node, in);
      case Op::Guard: exitIf(emit_.CreateNot(in[0]), node); return nullptr;
      case Op::Poll: nodes_.poll([&](Value* wanted) { exitIf(wanted, node); }); return nullptr;
      case Op::StackHasRoom:
        if (recursesInLoops_)
          return depthTests_.emplace_back(llvm::cast<llvm::Instruction>(nodes_.stackHasRoom(std::nullopt)));
        break;
      default: break;
    }
    if (kindOf(node.op) != ir::Kind::Terminates) return nodes_.lower(node, in);
    terminate(node, in);
    return nullptr;
  }

  const Declarations& declarations_;
  const ir::Function& source_;
  const bool recursesInLoops_;
  Emitter emit_;
  ThreadState state_;
  Nodes nodes_;
  std::unordered_map<const Node*, Value*> values_;
  std::unordered_map<const ir::Block*, BasicBlock*> starts_;
  std::unordered_map<const ir::Block*, BasicBlock*> ends_;
  std::map<std::vector<Node*>, llvm::PHINode*> exits_;
  std::vector<llvm::Instruction*> depthTests_;
};

llvm::Function* declare(const ir::Program& program, const ir::Function& source, const Target& target,
                        llvm::Module& module) {
  llvm::LLVMContext& context = module.getContext();
  llvm::Type* const depth = llvm::Type::getInt32Ty(context);
  std::vector<llvm::Type*> results{depth};
  std::vector<llvm::Type*> parameters{llvm::PointerType::get(context, module.getDataLayout().getAllocaAddrSpace()),
                                      depth};
  for (const Type type : source.results) results.push_back(typeIn(context, type));
  for (const Type type : source.parameters) parameters.push_back(typeIn(context, type));
  parameters.insert(parameters.end(), slotParameters(program, source, target), llvm::Type::getInt64Ty(context));

  return declareMethod(source, llvm::FunctionType::get(llvm::StructType::get(context, results), parameters, false),
                       module);
}

/// Each set of functions that call each other becomes one loop, which has as many frames as its stack allows.
void removeRecursion(llvm::Module& module, unsigned slots, const std::vector<llvm::Instruction*>& depthTests) {
  std::vector<std::vector<llvm::Function*>> cycles;
  llvm::CallGraph graph(module);
  for (llvm::Function& root : module) graph.getExternalCallingNode()->addCalledFunction(nullptr, graph[&root]);
  for (auto component = llvm::scc_begin(&graph); !component.isAtEnd(); ++component) {
    if (!component.hasCycle()) continue;
    cycles.emplace_back();
    for (const llvm::CallGraphNode* node : *component) cycles.back().push_back(node->getFunction());
  }
  for (const auto& members : cycles) {
    llvm::Function& function = members.size() == 1 ? *members.front() : mergeRecursion(members, kFirstParameter, slots);
    const uint32_t frames = turnRecursionIntoLoop(function, kCallDepth, kCallStackBytes);
    for (llvm::Instruction* test : depthTests) {
      if (test->getFunction() == &function)
        test->setOperand(1, llvm::ConstantInt::get(test->getOperand(1)->getType(), frames));
    }
  }
}

}  // namespace

std::vector<llvm::Function*> lowerFunctions(const ir::Program& program, const Target& target,
                                            const SimdGroupKernel& simdGroups, llvm::Module& module) {
  Declarations declarations;
  std::vector<llvm::Function*> functions;
  for (const auto& source : program.functions) {
    declarations[source.get()] = functions.emplace_back(declare(program, *source, target, module));
  }
  std::vector<llvm::Instruction*> depthTests;
  for (const auto& source : program.functions) {
    FunctionLowering lowering(program, target, declarations, *source);
    lowering.run();
    if (source->role == Role::Item) lowering.addSimdGroups(simdGroups);
    llvm::append_range(depthTests, lowering.depthTests());
  }
  if (program.info.recursesInLoops) {
    const auto callee = std::ranges::find(program.functions, Role::Callee, &ir::Function::role);
    removeRecursion(module, slotParameters(program, **callee, target), depthTests);
  }
  return functions;
}

}  // namespace sunda::codegen
