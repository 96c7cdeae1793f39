//   enter:    the parameters
//   resume:   go to the function's start, or to what follows one of its calls, which first loads its frame
//   a call:   store the frame; go to enter
//   a return: if there is no frame, really return; else go to resume
//
// So threads that return go on by themselves, until each has come to its next call.
#include "codegen/llvm_passes/recursion_to_loop.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

namespace sunda::codegen {
namespace {

using llvm::AllocaInst;
using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

constexpr uint64_t kFrameAlignment = 8;

class RecursionToLoop {
 public:
  explicit RecursionToLoop(llvm::Function& function) : function_(function), ir_(function.getContext()) {}

  uint32_t run(uint32_t mostFrames, uint32_t bytes) {
    findCalls();
    if (sites_.empty()) return mostFrames;
    makeHeads();
    keepLiveValuesInVariables();
    const uint32_t frames = std::min<uint64_t>(mostFrames, bytes / layOutFrames());
    stack_ = variable(llvm::ArrayType::get(ir_.getInt8Ty(), std::max(frames, 1U) * frameBytes_));
    stack_->setAlignment(llvm::Align(kFrameAlignment));
    linkReturns();
    linkCalls();
    return frames;
  }

 private:
  struct Site {
    llvm::CallInst* call = nullptr;
    BasicBlock* after = nullptr;
    std::vector<AllocaInst*> live;
    llvm::StructType* frame = nullptr;  ///< The site's number, and then those.
  };

  BasicBlock* newBlock() { return BasicBlock::Create(function_.getContext(), "", &function_); }

  AllocaInst* variable(llvm::Type* type) {
    BasicBlock& entry = function_.getEntryBlock();
    return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
  }

  void findCalls() {
    for (Instruction& instruction : llvm::instructions(function_)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call != nullptr && call->getCalledFunction() == &function_) sites_.push_back({.call = call});
    }
    for (Site& site : sites_) site.after = site.call->getParent()->splitBasicBlock(site.call->getNextNode());
  }

  /// The entry block has only what is the same at every depth.
  void makeHeads() {
    top_ = variable(ir_.getInt32Ty());
    next_ = variable(ir_.getInt32Ty());
    result_ = variable(function_.getReturnType());
    enter_ = newBlock();
    resume_ = newBlock();
    Instruction* jump = function_.getEntryBlock().getTerminator();
    BasicBlock* start = jump->getSuccessor(0);
    jump->setSuccessor(0, enter_);
    for (llvm::Argument& parameter : function_.args()) {
      const auto keepsIt = [&](const Site& site) {
        return site.call->getArgOperand(parameter.getArgNo()) == &parameter;
      };
      if (llvm::all_of(sites_, keepsIt)) continue;
      AllocaInst* place = parameters_[parameter.getArgNo()] = variable(parameter.getType());
      ir_.SetInsertPoint(start, start->begin());
      parameter.replaceAllUsesWith(ir_.CreateLoad(parameter.getType(), place));
      ir_.SetInsertPoint(jump);
      ir_.CreateStore(&parameter, place);
    }
    ir_.SetInsertPoint(jump);
    ir_.CreateStore(ir_.getInt32(0), top_);
    ir_.SetInsertPoint(enter_);
    ir_.CreateStore(ir_.getInt32(0), next_);
    ir_.CreateBr(resume_);
    ir_.SetInsertPoint(resume_);
    choice_ = ir_.CreateSwitch(ir_.CreateLoad(ir_.getInt32Ty(), next_), start);
    for (const Site& site : sites_) {
      ir_.SetInsertPoint(site.after, site.after->begin());
      site.call->replaceAllUsesWith(ir_.CreateLoad(function_.getReturnType(), result_));
    }
  }

  /// The blocks at whose start it is live.
  static llvm::DenseSet<const BasicBlock*> liveIn(const Instruction& value) {
    llvm::DenseSet<const BasicBlock*> blocks;
    std::vector<const BasicBlock*> pending;
    for (const llvm::Use& use : value.uses()) {
      const auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
      pending.push_back(phi ? phi->getIncomingBlock(use) : llvm::cast<Instruction>(use.getUser())->getParent());
    }
    while (!pending.empty()) {
      const BasicBlock* block = pending.back();
      pending.pop_back();
      if (block != value.getParent() && blocks.insert(block).second) llvm::append_range(pending, predecessors(block));
    }
    return blocks;
  }

  void keepLiveValuesInVariables() {
    llvm::MapVector<Instruction*, std::vector<Site*>> live;
    for (Instruction& value : llvm::instructions(function_)) {
      if (value.getParent()->isEntryBlock()) continue;
      const auto blocks = liveIn(value);
      for (Site& site : sites_) {
        if (blocks.contains(site.after)) live[&value].push_back(&site);
      }
    }
    for (const auto& [value, sites] : live) {
      AllocaInst* place = llvm::DemoteRegToStack(*value);
      for (Site* site : sites) site->live.push_back(place);
    }
  }

  uint64_t layOutFrames() {
    const llvm::DataLayout& layout = function_.getDataLayout();
    for (Site& site : sites_) {
      std::vector<llvm::Type*> members{ir_.getInt32Ty()};
      for (const AllocaInst* place : site.live) members.push_back(place->getAllocatedType());
      site.frame = llvm::StructType::get(function_.getContext(), members);
      frameBytes_ =
          std::max<uint64_t>(frameBytes_, llvm::alignTo(layout.getTypeAllocSize(site.frame), kFrameAlignment));
    }
    return frameBytes_;
  }

  Value* top() { return ir_.CreateLoad(ir_.getInt32Ty(), top_); }
  Value* topFrame() { return ir_.CreateInBoundsPtrAdd(stack_, top()); }
  void moveTop(int64_t frames) {
    ir_.CreateStore(ir_.CreateAdd(top(), ir_.getInt32(frames * static_cast<int64_t>(frameBytes_))), top_);
  }

  void linkReturns() {
    BasicBlock* leave = newBlock();
    for (BasicBlock& block : function_) {
      auto* end = llvm::dyn_cast_or_null<llvm::ReturnInst>(block.getTerminator());
      if (end == nullptr) continue;
      ir_.SetInsertPoint(end);
      ir_.CreateStore(end->getReturnValue(), result_);
      ir_.CreateBr(leave);
      end->eraseFromParent();
    }
    BasicBlock* last = newBlock();
    BasicBlock* pop = newBlock();
    ir_.SetInsertPoint(leave);
    ir_.CreateCondBr(ir_.CreateIsNull(top()), last, pop);
    ir_.SetInsertPoint(last);
    ir_.CreateRet(ir_.CreateLoad(function_.getReturnType(), result_));
    ir_.SetInsertPoint(pop);
    moveTop(-1);
    ir_.CreateStore(ir_.CreateLoad(ir_.getInt32Ty(), topFrame()), next_);
    ir_.CreateBr(resume_);
  }

  void linkCalls() {
    BasicBlock* push = newBlock();
    ir_.SetInsertPoint(push);
    moveTop(1);
    ir_.CreateBr(enter_);
    for (const Site& site : sites_) {
      llvm::ConstantInt* number = ir_.getInt32(choice_->getNumCases() + 1);
      choice_->addCase(number, site.after);
      ir_.SetInsertPoint(site.call);
      Value* stored = topFrame();
      ir_.CreateStore(number, stored);
      for (const auto& [index, place] : parameters_) ir_.CreateStore(site.call->getArgOperand(index), place);
      for (const auto& [index, place] : llvm::enumerate(site.live)) {
        llvm::Type* type = place->getAllocatedType();
        ir_.SetInsertPoint(site.call);
        ir_.CreateStore(ir_.CreateLoad(type, place), ir_.CreateStructGEP(site.frame, stored, index + 1));
        ir_.SetInsertPoint(site.after, site.after->begin());
        ir_.CreateStore(ir_.CreateLoad(type, ir_.CreateStructGEP(site.frame, topFrame(), index + 1)), place);
      }
      site.call->getParent()->getTerminator()->setSuccessor(0, push);
      site.call->eraseFromParent();
    }
  }

  llvm::Function& function_;
  llvm::IRBuilder<> ir_;
  std::vector<Site> sites_;
  llvm::MapVector<unsigned, AllocaInst*> parameters_;  ///< Those that a call changes, by their numbers.
  BasicBlock* enter_ = nullptr;
  BasicBlock* resume_ = nullptr;
  llvm::SwitchInst* choice_ = nullptr;
  uint64_t frameBytes_ = 0;
  AllocaInst* stack_ = nullptr;
  AllocaInst* top_ = nullptr;     ///< The bytes of it that are in use.
  AllocaInst* next_ = nullptr;    ///< The number of the site to resume after, or zero for the start.
  AllocaInst* result_ = nullptr;  ///< Of the latest return.
};

}  // namespace

uint32_t turnRecursionIntoLoop(llvm::Function& function, uint32_t mostFrames, uint32_t bytes) {
  return RecursionToLoop(function).run(mostFrames, bytes);
}

}  // namespace sunda::codegen
