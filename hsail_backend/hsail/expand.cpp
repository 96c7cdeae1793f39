#include "hsail/expand.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

#include "hsail/refusal.h"

namespace sunda::hsail {
namespace {

using llvm::cast;
using llvm::dyn_cast;
using llvm::Instruction;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

unsigned widthOf(const Value* value) { return value->getType()->getScalarSizeInBits(); }

class Expander : public llvm::IRBuilder<> {
 public:
  using IRBuilder::IRBuilder;

  /// Null if the instruction can stay.
  Value* replacement(Instruction& instruction) {
    if (auto* address = dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
      Value* offset = llvm::emitGEPOffset(this, instruction.getDataLayout(), address, /*NoAssumptions=*/true);
      return CreateIntToPtr(CreateAdd(CreatePtrToInt(address->getPointerOperand(), offset->getType()), offset),
                            address->getType());
    }
    if (llvm::isa<llvm::TruncInst>(instruction) && widthOf(instruction.getOperand(0)) > 64 &&
        widthOf(&instruction) <= 64) {
      return CreateTrunc(halvesOf(instruction.getOperand(0)).low, instruction.getType());
    }
    if (auto* call = dyn_cast<llvm::WithOverflowInst>(&instruction)) {
      Value* result = CreateBinOp(call->getBinaryOp(), call->getLHS(), call->getRHS());
      Value* pair = CreateInsertValue(llvm::PoisonValue::get(call->getType()), result, 0);
      return CreateInsertValue(pair, overflows(*call, result), 1);
    }
    if (auto* call = dyn_cast<llvm::SaturatingInst>(&instruction)) return saturated(*call);
    if (auto* call = dyn_cast<llvm::IntrinsicInst>(&instruction)) return intrinsic(*call);
    return nullptr;
  }

 private:
  /// An integer of up to 128 bits. Those beyond its own width mean nothing.
  struct Halves {
    Value* low;
    Value* high;
  };

  Value* constant(Value* like, int64_t value) { return llvm::ConstantInt::getSigned(like->getType(), value); }

  Halves extend(Value* value, bool isSigned) {
    Value* low = CreateIntCast(value, getInt64Ty(), isSigned);
    return {low, isSigned ? CreateAShr(low, 63) : getInt64(0)};
  }

  Halves product(Halves a, Halves b) {
    const auto highProduct =
        GetInsertBlock()->getModule()->getOrInsertFunction(kHighProduct, getInt64Ty(), getInt64Ty(), getInt64Ty());
    Value* crossed = CreateAdd(CreateMul(a.low, b.high), CreateMul(a.high, b.low));
    return {CreateMul(a.low, b.low), CreateAdd(CreateCall(highProduct, {a.low, b.low}), crossed)};
  }

  Halves shiftedRight(Halves a, unsigned width, uint64_t count) {
    Value* high = CreateAnd(a.high, llvm::maskTrailingOnes<uint64_t>(width - 64));
    if (count >= 64) return {CreateLShr(high, count - 64), getInt64(0)};
    return {CreateOr(CreateLShr(a.low, count), CreateShl(CreateShl(high, 1), 63 - count)), CreateLShr(high, count)};
  }

  /// Wide integers come from Math.multiplyHigh and from the closed forms of loops, so these few operations do.
  Halves halvesOf(Value* value) {
    const unsigned width = widthOf(value);
    if (width > 128) refuse("the type " + spelling(*value->getType()));
    if (auto* number = dyn_cast<llvm::ConstantInt>(value)) {
      const llvm::APInt bits = number->getValue().zext(128);
      return {getInt(bits.trunc(64)), getInt(bits.extractBits(64, 64))};
    }
    auto* operation = cast<llvm::Operator>(value);
    const unsigned opcode = operation->getOpcode();
    Value* first = operation->getOperand(0);
    if ((opcode == Instruction::SExt || opcode == Instruction::ZExt) && widthOf(first) <= 64) {
      return extend(first, opcode == Instruction::SExt);
    }
    if (opcode == Instruction::Mul) return product(halvesOf(first), halvesOf(operation->getOperand(1)));
    if (opcode == Instruction::LShr) {
      if (auto* count = dyn_cast<llvm::ConstantInt>(operation->getOperand(1))) {
        return shiftedRight(halvesOf(first), width, count->getZExtValue());
      }
    }
    refuse(llvm::Twine(Instruction::getOpcodeName(opcode)) + " of " + spelling(*value->getType()));
  }

  Value* overflows(const llvm::BinaryOpIntrinsic& call, Value* result) {
    Value* a = call.getLHS();
    Value* b = call.getRHS();
    if (call.getBinaryOp() == Instruction::Mul) {
      const Halves exact = product(extend(a, call.isSigned()), extend(b, call.isSigned()));
      const Halves kept = extend(result, call.isSigned());
      return CreateOr(CreateICmpNE(exact.low, kept.low), CreateICmpNE(exact.high, kept.high));
    }
    const bool adds = call.getBinaryOp() == Instruction::Add;
    if (!call.isSigned()) return CreateICmpULT(adds ? result : a, b);
    return CreateXor(CreateICmpSLT(result, a), adds ? CreateIsNeg(b) : CreateICmpSGT(b, constant(b, 0)));
  }

  Value* saturated(const llvm::SaturatingInst& call) {
    Value* result = CreateBinOp(call.getBinaryOp(), call.getLHS(), call.getRHS());
    const unsigned width = widthOf(result);
    Value* limit = call.isSigned() ? CreateXor(CreateAShr(result, width - 1), llvm::APInt::getSignMask(width))
                                   : constant(result, call.getBinaryOp() == Instruction::Add ? -1 : 0);
    return CreateSelect(overflows(call, result), limit, result);
  }

  Value* funnelShift(bool left, Value* high, Value* low, Value* amount) {
    Value* last = constant(amount, widthOf(amount) - 1);
    Value* count = CreateURem(amount, constant(amount, widthOf(amount)));
    Value* rest = CreateSub(last, count);
    return left ? CreateOr(CreateShl(high, count), CreateLShr(CreateLShr(low, 1), rest))
                : CreateOr(CreateShl(CreateShl(high, 1), rest), CreateLShr(low, count));
  }

  Value* swappedBytes(Value* value) {
    Value* result = constant(value, 0);
    for (unsigned shift = 0; shift < widthOf(value); shift += 8) {
      result = CreateOr(CreateShl(result, 8), CreateAnd(CreateLShr(value, shift), 0xff));
    }
    return result;
  }

  /// HSAIL has an instruction for this, but GCC's runtime takes small doubles for denormals.
  Value* isInClasses(Value* real, Value* classes) {
    Value* bits = CreateBitCast(real, getIntNTy(widthOf(real)));
    Value* size = CreateAnd(bits, llvm::APInt::getSignedMaxValue(widthOf(real)));
    const auto reaches = [&](const llvm::APFloat& limit) {
      return CreateZExt(CreateICmpUGE(size, getInt(limit.bitcastToAPInt())), getInt32Ty());
    };
    const llvm::fltSemantics& format = real->getType()->getFltSemantics();
    const llvm::APFloat infinity = llvm::APFloat::getInf(format);
    // The classes are two of NaN, four negative ones down to zero, and four positive ones.
    Value* rank = CreateAdd(CreateAdd(reaches(llvm::APFloat::getSmallest(format)), reaches(infinity)),
                            reaches(llvm::APFloat::getSmallestNormalized(format)));
    Value* ofNumber = CreateSelect(CreateIsNeg(bits), CreateSub(getInt32(5), rank), CreateAdd(getInt32(6), rank));
    Value* own = CreateSelect(CreateFCmpUNO(real, real), reaches(llvm::APFloat::getQNaN(format)), ofNumber);
    return CreateTrunc(CreateLShr(classes, own), getInt1Ty());
  }

  Value* intrinsic(llvm::IntrinsicInst& call) {
    const auto in = [&](unsigned i) { return call.getArgOperand(i); };
    if (auto* extreme = dyn_cast<llvm::MinMaxIntrinsic>(&call)) {
      return CreateSelect(CreateICmp(extreme->getPredicate(), in(0), in(1)), in(0), in(1));
    }
    if (auto* order = dyn_cast<llvm::CmpIntrinsic>(&call)) {
      return CreateSub(CreateZExt(CreateICmp(order->getGTPredicate(), in(0), in(1)), call.getType()),
                       CreateZExt(CreateICmp(order->getLTPredicate(), in(0), in(1)), call.getType()));
    }
    switch (call.getIntrinsicID()) {
      case Intrinsic::abs: return CreateSelect(CreateIsNeg(in(0)), CreateNeg(in(0)), in(0));
      case Intrinsic::is_fpclass: return isInClasses(in(0), in(1));
      case Intrinsic::bswap: return swappedBytes(in(0));
      case Intrinsic::fshl: return funnelShift(true, in(0), in(1), in(2));
      case Intrinsic::fshr: return funnelShift(false, in(0), in(1), in(2));
      default: return nullptr;
    }
  }
};

}  // namespace

void expand(llvm::Function& function) {
  llvm::removeUnreachableBlocks(function);
  const llvm::SmallVector<Instruction*> instructions(llvm::make_pointer_range(llvm::instructions(function)));
  llvm::SmallVector<llvm::WeakTrackingVH> replaced;
  for (Instruction* instruction : instructions) {
    if (auto* fill = dyn_cast<llvm::MemSetInst>(instruction)) {
      llvm::expandMemSetAsLoop(fill);
      fill->eraseFromParent();
      return expand(function);
    }
  }
  for (Instruction* instruction : instructions) {
    if (Value* value = Expander(instruction).replacement(*instruction)) {
      instruction->replaceAllUsesWith(value);
      replaced.push_back(instruction);
    }
  }
  llvm::RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}

}  // namespace sunda::hsail
