#include "codegen/narrow_tests.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace sunda::codegen {
namespace {

using namespace llvm::PatternMatch;
using llvm::Value;

/// An instruction that the back end cannot see through, and so cannot widen again.
Value* opaque(llvm::IRBuilder<>& builder, llvm::Type* result, const char* text, const char* constraints,
              llvm::ArrayRef<Value*> operands) {
  std::vector<llvm::Type*> types;
  for (const Value* operand : operands) types.push_back(operand->getType());
  llvm::CallInst* call = builder.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(result, types, false), text, constraints, false), operands);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return call;
}

void narrow(llvm::ICmpInst& test) {
  Value* value = test.getOperand(0);
  uint64_t constant = 0;
  if (!test.isEquality() || !value->getType()->isIntegerTy(64) || !match(test.getOperand(1), m_ConstantInt(constant)) ||
      constant > UINT32_MAX) {
    return;
  }
  // The back end has its own plans for a loop's counter.
  if (llvm::isa<llvm::PHINode>(value) || match(value, m_Add(m_Value(), m_ConstantInt()))) return;
  llvm::IRBuilder<> builder(&test);
  Value* masked = nullptr;
  uint64_t mask = 0;
  const bool lowOnly = match(value, m_And(m_Value(masked), m_ConstantInt(mask))) && mask <= UINT32_MAX;
  llvm::Type* half = builder.getInt32Ty();
  Value* halves =
      opaque(builder, llvm::StructType::get(half, half), "mov.b64 {$0, $1}, $2;", "=r,=r,l", lowOnly ? masked : value);
  Value* low = builder.CreateExtractValue(halves, 0);
  if (lowOnly) low = opaque(builder, half, "and.b32 $0, $1, $2;", "=r,r,r", {low, builder.getInt32(mask)});
  Value* difference = builder.CreateXor(low, constant);
  test.setOperand(0, lowOnly ? difference : builder.CreateOr(difference, builder.CreateExtractValue(halves, 1)));
  test.setOperand(1, builder.getInt32(0));
}

}  // namespace

void narrowTests(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* test = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) narrow(*test);
  }
}

}  // namespace sunda::codegen
