#include "codegen/llvm_passes/recursion_merging.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

namespace sunda::codegen {
namespace {

using llvm::BasicBlock;
using llvm::Function;
using llvm::Type;
using llvm::Value;
using Places = std::vector<unsigned>;

/// Gives each of the `types` a place of its own in `all`, from `first` on. Adds one only where none is left.
Places share(llvm::ArrayRef<Type*> types, std::vector<Type*>& all, unsigned first) {
  Places places;
  for (Type* type : types) {
    unsigned place = first;
    while (place < all.size() && (all[place] != type || llvm::is_contained(places, place))) place++;
    if (place == all.size()) all.push_back(type);
    places.push_back(place);
  }
  return places;
}

class Merger {
 public:
  Merger(llvm::ArrayRef<Function*> members, unsigned leading, unsigned trailing)
      : members_(members), ir_(members.front()->getContext()) {
    const llvm::ArrayRef<Type*> common = members.front()->getFunctionType()->params();
    std::vector<Type*> parameters(common.begin(), common.begin() + leading);
    llvm::append_range(parameters, common.take_back(trailing));
    selector_ = parameters.size();
    parameters.push_back(ir_.getInt32Ty());
    std::vector<Type*> results;
    for (const Function* member : members) {
      const auto own = member->getFunctionType()->params().drop_front(leading).drop_back(trailing);
      Places& places = parameters_[member] = share(own, parameters, selector_ + 1);
      for (unsigned i = 0; i < leading; i++) places.insert(places.begin() + i, i);
      for (unsigned i = 0; i < trailing; i++) places.push_back(leading + i);
      results_[member] = share(llvm::cast<llvm::StructType>(member->getReturnType())->elements(), results, 0);
    }
    auto* type = llvm::FunctionType::get(llvm::StructType::get(ir_.getContext(), results), parameters, false);
    merged_ = Function::Create(type, Function::InternalLinkage, members.front()->getName() + "_all",
                               members.front()->getParent());
    merged_->setAttributes(members.front()->getAttributes());
  }

  Function& run() {
    BasicBlock* entry = BasicBlock::Create(ir_.getContext(), "", merged_);
    BasicBlock* start = BasicBlock::Create(ir_.getContext(), "", merged_);
    ir_.SetInsertPoint(start);
    llvm::SwitchInst* choice = ir_.CreateSwitch(merged_->getArg(selector_), start);
    for (const auto& [number, member] : llvm::enumerate(members_)) {
      BasicBlock* body = takeBody(*member, *entry);
      if (number == 0) {
        choice->setDefaultDest(body);
      } else {
        choice->addCase(ir_.getInt32(number), body);
      }
      forward(*member, number);
    }
    ir_.SetInsertPoint(entry);
    ir_.CreateBr(start);
    for (Function* member : members_) {
      for (llvm::User* user : llvm::to_vector(member->users())) {
        llvm::InlineFunctionInfo info;
        auto& call = llvm::cast<llvm::CallInst>(*user);
        if (call.getFunction() == merged_) llvm::InlineFunction(call, info);
      }
    }
    return *merged_;
  }

 private:
  /// Returns where it begins.
  BasicBlock* takeBody(Function& member, BasicBlock& entry) {
    for (llvm::Argument& parameter : member.args())
      parameter.replaceAllUsesWith(merged_->getArg(parameters_.at(&member)[parameter.getArgNo()]));
    for (BasicBlock& block : member) {
      auto* end = llvm::dyn_cast<llvm::ReturnInst>(block.getTerminator());
      if (end == nullptr) continue;
      ir_.SetInsertPoint(end);
      Value* all = llvm::Constant::getNullValue(merged_->getReturnType());
      for (const auto& [index, place] : llvm::enumerate(results_.at(&member)))
        all = ir_.CreateInsertValue(all, ir_.CreateExtractValue(end->getReturnValue(), index), place);
      ir_.CreateRet(all);
      end->eraseFromParent();
    }
    BasicBlock& own = member.getEntryBlock();
    BasicBlock* body = own.getSingleSuccessor();
    merged_->splice(merged_->end(), &member);
    own.getTerminator()->eraseFromParent();
    entry.splice(entry.end(), &own);
    own.eraseFromParent();
    return body;
  }

  void forward(Function& member, unsigned number) {
    std::vector<Value*> arguments;
    for (const llvm::Argument& parameter : merged_->args())
      arguments.push_back(llvm::PoisonValue::get(parameter.getType()));
    arguments[selector_] = ir_.getInt32(number);
    for (llvm::Argument& parameter : member.args())
      arguments[parameters_.at(&member)[parameter.getArgNo()]] = &parameter;
    ir_.SetInsertPoint(BasicBlock::Create(ir_.getContext(), "", &member));
    Value* all = ir_.CreateCall(merged_, arguments);
    Value* own = llvm::PoisonValue::get(member.getReturnType());
    for (const auto& [index, place] : llvm::enumerate(results_.at(&member)))
      own = ir_.CreateInsertValue(own, ir_.CreateExtractValue(all, place), index);
    ir_.CreateRet(own);
    member.removeFnAttr(llvm::Attribute::NoInline);
    member.addFnAttr(llvm::Attribute::AlwaysInline);
    member.setAttributes(member.getAttributes().removeParamAttributes(ir_.getContext(), 0));
  }

  llvm::ArrayRef<Function*> members_;
  llvm::IRBuilder<> ir_;
  Function* merged_ = nullptr;
  unsigned selector_ = 0;
  /// Where each member's are among the merged function's.
  std::map<const Function*, Places> parameters_;
  std::map<const Function*, Places> results_;
};

}  // namespace

Function& mergeRecursion(llvm::ArrayRef<Function*> members, unsigned leading, unsigned trailing) {
  return Merger(members, leading, trailing).run();
}

}  // namespace sunda::codegen
