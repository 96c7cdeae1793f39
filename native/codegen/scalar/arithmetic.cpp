#include "codegen/scalar/arithmetic.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/PatternMatch.h>

#include <stdexcept>

namespace sunda::codegen {
namespace {

using ir::Op;
namespace Intrinsic = llvm::Intrinsic;

Value* real(Value* like, double value) { return llvm::ConstantFP::get(like->getType(), value); }

/// A GPU's `frem` rounds. Here each step takes a multiple of y below 2^48 off x with one fused operation, whose
/// result is smaller than that multiple's unit and therefore exact.
Value* exactRemainder(Emitter& emit, Value* dividend, Value* divisor) {
  Value* wide = emit.CreateFPExt(dividend, emit.getDoubleTy());
  Value* y = emit.CreateUnaryIntrinsic(Intrinsic::fabs, emit.CreateFPExt(divisor, emit.getDoubleTy()));
  Value* size = emit.CreateUnaryIntrinsic(Intrinsic::fabs, wide);
  Value* defined = emit.CreateAnd(emit.CreateFCmpOGT(y, real(y, 0)),
                                  emit.CreateFCmpOLT(size, llvm::ConstantFP::getInfinity(y->getType())));
  const auto x = emit.variable(emit.CreateSelect(defined, size, llvm::ConstantFP::getNaN(y->getType())));
  emit.repeatWhile(
      [&] { return emit.CreateFCmpOGE(emit.get(x), y); },
      [&] {
        const auto unit = emit.variable(y);
        auto larger = [&] { return emit.CreateFMul(emit.get(unit), real(y, 0x1p48)); };
        emit.repeatWhile([&] { return emit.CreateFCmpOLE(larger(), emit.get(x)); }, [&] { emit.set(unit, larger()); });
        Value* quotient = emit.CreateUnaryIntrinsic(Intrinsic::floor, emit.CreateFDiv(emit.get(x), emit.get(unit)));
        Value* rest = emit.CreateIntrinsic(Intrinsic::fma, {y->getType()},
                                           {emit.CreateFNeg(quotient), emit.get(unit), emit.get(x)});
        // The division may have rounded up to the next whole number.
        emit.set(x,
                 emit.CreateSelect(emit.CreateFCmpOLT(rest, real(y, 0)), emit.CreateFAdd(rest, emit.get(unit)), rest));
      });
  return emit.CreateFPTrunc(emit.CreateCopySign(emit.get(x), wide), dividend->getType());
}

/// NaN wins, and -0 is below 0.
Value* extremum(Emitter& emit, bool least, Value* a, Value* b) {
  llvm::Type* bits = shapedLike(a, emit.getIntNTy(a->getType()->getScalarSizeInBits()));
  Value* zeros = emit.CreateBinOp(least ? llvm::Instruction::Or : llvm::Instruction::And, emit.CreateBitCast(a, bits),
                                  emit.CreateBitCast(b, bits));
  Value* first = emit.CreateOr(least ? emit.CreateFCmpOLT(a, b) : emit.CreateFCmpOGT(a, b), emit.CreateFCmpUNO(a, a));
  return emit.CreateSelect(emit.CreateFCmpOEQ(a, b), emit.CreateBitCast(zeros, a->getType()),
                           emit.CreateSelect(first, a, b));
}

/// LLVM takes a root to be cheap, and computes it ahead of the test that its operand is not negative. On NVIDIA's GPUs
/// a negative operand takes a slow path, so there the instruction is one that LLVM will not move.
Value* squareRoot(Emitter& emit, Value* a) {
  if (emit.target.architecture != Target::Architecture::Nvptx) {
    if (emit.onHost() && !a->getType()->isVectorTy()) emit.CreateIntrinsic(Intrinsic::sideeffect, {}, {});
    return emit.CreateUnaryIntrinsic(Intrinsic::sqrt, a);
  }
  const bool single = a->getType()->isFloatTy();
  auto* type = llvm::FunctionType::get(a->getType(), {a->getType()}, false);
  llvm::CallInst* root =
      emit.CreateCall(llvm::InlineAsm::get(type, single ? "sqrt.rn.f32 $0, $1;" : "sqrt.rn.f64 $0, $1;",
                                           single ? "=f,f" : "=d,d", false),
                      {a});
  root->setDoesNotAccessMemory();
  root->setDoesNotThrow();
  root->addFnAttr(llvm::Attribute::WillReturn);
  return root;
}

Value* floating(Emitter& emit, Op op, llvm::ArrayRef<Value*> in) {
  Value* a = in.front();
  Value* b = in.back();
  auto intrinsic = [&](Intrinsic::ID id) { return emit.CreateIntrinsic(id, {a->getType()}, in); };
  switch (op) {
    case Op::Add: return emit.CreateFAdd(a, b);
    case Op::Sub: return emit.CreateFSub(a, b);
    case Op::Mul: return emit.CreateFMul(a, b);
    case Op::Div: return emit.CreateFDiv(a, b);
    case Op::Rem: return exactRemainder(emit, a, b);
    case Op::Neg: return emit.CreateFNeg(a);
    case Op::Min:
    case Op::Max: return extremum(emit, op == Op::Min, a, b);
    case Op::Abs: return intrinsic(Intrinsic::fabs);
    case Op::Sqrt: return squareRoot(emit, a);
    case Op::Floor: return intrinsic(Intrinsic::floor);
    case Op::Ceil: return intrinsic(Intrinsic::ceil);
    case Op::Rint: return intrinsic(Intrinsic::rint);
    case Op::Fma: return intrinsic(Intrinsic::fma);
    case Op::Equal: return emit.CreateFCmpOEQ(a, b);
    case Op::Less: return emit.CreateFCmpOLT(a, b);
    default: throw std::logic_error("no floating " + std::string(nameOf(op)));
  }
}

/// The least value divided by -1 wraps in Java, and traps in hardware.
Value* divide(Emitter& emit, Op op, Value* a, Value* b) {
  Value* negates = emit.CreateICmpEQ(b, llvm::ConstantInt::getSigned(b->getType(), -1));
  Value* safe = emit.CreateSelect(negates, llvm::ConstantInt::get(b->getType(), 1), b);
  return op == Op::Rem ? emit.CreateSRem(a, safe)
                       : emit.CreateSelect(negates, emit.CreateNeg(a), emit.CreateSDiv(a, safe));
}

/// Against a constant, two comparisons do; a GPU has no flag to read, and would compute the product's upper half.
Value* productOverflows(Emitter& emit, Value* a, Value* b) {
  namespace pattern = llvm::PatternMatch;
  if (llvm::isa<llvm::Constant>(a)) std::swap(a, b);
  const llvm::APInt* factor = nullptr;
  if (!pattern::match(b, pattern::m_APInt(factor)) || !factor->isStrictlyPositive())
    return emit.CreateExtractValue(emit.CreateBinaryIntrinsic(Intrinsic::smul_with_overflow, a, b), 1);
  auto bound = [&](const llvm::APInt& product) { return llvm::ConstantInt::get(a->getType(), product.sdiv(*factor)); };
  return emit.CreateOr(emit.CreateICmpSLT(a, bound(llvm::APInt::getSignedMinValue(factor->getBitWidth()))),
                       emit.CreateICmpSGT(a, bound(llvm::APInt::getSignedMaxValue(factor->getBitWidth()))));
}

Value* integral(Emitter& emit, const ir::Node& node, Value* a, Value* b) {
  llvm::Type* type = a->getType();
  auto count = [&] { return emit.CreateAnd(emit.CreateZExt(b, type), type->getScalarSizeInBits() - 1); };
  auto unary = [&](Intrinsic::ID id) { return emit.CreateUnaryIntrinsic(id, a); };
  auto total = [&](Intrinsic::ID id) { return emit.CreateBinaryIntrinsic(id, a, emit.getFalse()); };
  auto overflows = [&](Intrinsic::ID id) { return emit.CreateExtractValue(emit.CreateBinaryIntrinsic(id, a, b), 1); };
  auto wide = [&](Value* value) { return emit.CreateSExt(value, shapedLike(a, emit.getInt128Ty())); };
  auto narrow = [&](Value* value) { return emit.CreateTrunc(value, shapedLike(a, emit.getInt32Ty())); };
  switch (node.op) {
    case Op::Add: return emit.CreateAdd(a, b, "", false, node.noWrap);
    case Op::Sub: return emit.CreateSub(a, b, "", false, node.noWrap);
    case Op::Mul: return emit.CreateMul(a, b, "", false, node.noWrap);
    case Op::Div:
    case Op::Rem: return divide(emit, node.op, a, b);
    case Op::Neg: return emit.CreateNeg(a);
    case Op::Shl: return emit.CreateShl(a, count(), "", false, node.noWrap);
    case Op::Shr: return emit.CreateAShr(a, count());
    case Op::Ushr: return emit.CreateLShr(a, count());
    case Op::And: return emit.CreateAnd(a, b);
    case Op::Or: return emit.CreateOr(a, b);
    case Op::Xor: return emit.CreateXor(a, b);
    case Op::Not: return emit.CreateNot(a);
    case Op::Min: return emit.CreateBinaryIntrinsic(Intrinsic::smin, a, b);
    case Op::Max: return emit.CreateBinaryIntrinsic(Intrinsic::smax, a, b);
    case Op::Abs: return total(Intrinsic::abs);
    case Op::MulHigh: return emit.CreateTrunc(emit.CreateLShr(emit.CreateMul(wide(a), wide(b)), 64), type);
    case Op::LeadingZeros: return narrow(total(Intrinsic::ctlz));
    case Op::TrailingZeros: return narrow(total(Intrinsic::cttz));
    case Op::BitCount: return narrow(unary(Intrinsic::ctpop));
    case Op::Reverse: return unary(Intrinsic::bitreverse);
    case Op::ReverseBytes: return unary(Intrinsic::bswap);
    case Op::AddOverflows: return overflows(Intrinsic::sadd_with_overflow);
    case Op::SubOverflows: return overflows(Intrinsic::ssub_with_overflow);
    case Op::MulOverflows: return productOverflows(emit, a, b);
    case Op::Equal: return emit.CreateICmpEQ(a, b);
    case Op::Less: return emit.CreateICmpSLT(a, b);
    case Op::Below: return emit.CreateICmpULT(a, b);
    default: throw std::logic_error("no integral " + std::string(nameOf(node.op)));
  }
}

Value* convert(Emitter& emit, const ir::Node& node, Value* value) {
  llvm::Type* to = shapedLike(value, emit.typeOf(node.memory));
  if (value->getType()->isFPOrFPVectorTy()) {
    return to->isFPOrFPVectorTy() ? emit.CreateFPCast(value, to)
                                  : emit.CreateIntrinsic(Intrinsic::fptosi_sat, {to, value->getType()}, {value});
  }
  if (to->isFPOrFPVectorTy()) return emit.CreateSIToFP(value, to);
  const bool isSigned = node.memory != Type::Char && node.memory != Type::Boolean;
  return emit.CreateIntCast(emit.CreateSExtOrTrunc(value, to), shapedLike(value, emit.typeOf(node.type)), isSigned);
}

}  // namespace

Value* lowerArithmetic(Emitter& emit, const ir::Node& node, llvm::ArrayRef<Value*> in) {
  if (node.op == Op::Select) return emit.CreateSelect(in[0], in[1], in[2]);
  if (node.op == Op::Convert) return convert(emit, node, in[0]);
  if (node.op == Op::Bits) return emit.CreateBitCast(in[0], shapedLike(in[0], emit.typeOf(node.type)));
  return isFloating(node.in[0]->type) ? floating(emit, node.op, in) : integral(emit, node, in.front(), in.back());
}

}  // namespace sunda::codegen
