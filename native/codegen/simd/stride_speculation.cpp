#include "codegen/simd/stride_speculation.h"

namespace sunda::codegen {
namespace {

using ir::Op;

/// Keeps the span of a SIMD group far from wrapping.
constexpr int64_t kLongestStride = 1 << 16;

class StrideSpeculation {
 public:
  StrideSpeculation(Emitter& emit, uint32_t width, Value* used, const Strided& a, const Strided& b)
      : emit_(emit),
        width_(width),
        used_(used),
        a_(a),
        b_(b),
        holds_(a.holds == emit.getTrue() ? b.holds : emit.CreateAnd(a.holds, b.holds)) {}

  std::optional<Strided> of(const ir::Node& node) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(b_.first);
    const bool isInt = node.in[0]->type == Type::Int;
    switch (node.op) {
      case Op::Add: return evenly(emit_.CreateAdd(a_.first, b_.first), a_.stride + b_.stride);
      case Op::Sub: return evenly(emit_.CreateSub(a_.first, b_.first), a_.stride - b_.stride);
      case Op::Mul:
        if (a_.stride == 0 && b_.stride == 0) return evenly(emit_.CreateMul(a_.first, b_.first), 0);
        if (!constant || b_.stride != 0 || constant->getValue().abs().uge(kLongestStride)) return std::nullopt;
        return evenly(emit_.CreateMul(a_.first, b_.first), a_.stride * constant->getSExtValue());
      case Op::Convert:
        if (node.in[0]->type != Type::Long || node.memory != Type::Int) return std::nullopt;
        return evenly(emit_.CreateTrunc(a_.first, emit_.getInt32Ty()), a_.stride);
      case Op::Min:
      case Op::Max: return isInt ? clamp(node.op == Op::Min) : std::nullopt;
      case Op::Div:
      case Op::Rem: return isInt && a_.stride == 1 && b_.stride == 0 ? divide(node.op) : std::nullopt;
      case Op::Below: return isInt && a_.stride >= 0 && b_.stride == 0 ? inBounds() : std::nullopt;
      default: return std::nullopt;
    }
  }

 private:
  std::optional<Strided> evenly(Value* first, int64_t stride, Value* condition = nullptr) {
    if (std::abs(stride) >= kLongestStride) return std::nullopt;
    return Strided{condition ? emit_.CreateAnd(holds_, condition) : holds_, first, stride};
  }

  Value* wide(Value* value) { return emit_.CreateSExt(value, emit_.getInt64Ty()); }
  Value* lastOf(Value* first, int64_t stride) {
    return emit_.CreateAdd(first, emit_.CreateMul(emit_.word(stride), emit_.CreateSub(used_, emit_.word(1))));
  }

  /// The bound is likely to change no lane.
  std::optional<Strided> clamp(bool least) {
    if (a_.stride == 0 && b_.stride == 0) {
      return evenly(
          emit_.CreateBinaryIntrinsic(least ? llvm::Intrinsic::smin : llvm::Intrinsic::smax, a_.first, b_.first), 0);
    }
    if (a_.stride == 0) std::swap(a_, b_);
    if (a_.stride < 0 || b_.stride != 0) return std::nullopt;
    Value* last = lastOf(wide(a_.first), a_.stride);
    if (least) return evenly(a_.first, a_.stride, emit_.CreateICmpSLE(last, wide(b_.first)));
    return evenly(
        a_.first, a_.stride,
        emit_.CreateAnd(emit_.CreateICmpSGE(a_.first, b_.first), emit_.CreateICmpSLE(last, emit_.word(INT32_MAX))));
  }

  /// The lanes are likely to lie in one row.
  std::optional<Strided> divide(Op op) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(b_.first);
    if (constant && constant->getSExtValue() < width_) return std::nullopt;
    // The divisor's own speculation may be wrong, and so zero.
    Value* divisor =
        emit_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, emit_.CreateFreeze(b_.first), emit_.getInt32(1));
    Value* column = emit_.CreateURem(a_.first, divisor);
    Value* positive = emit_.CreateICmpULE(a_.first, emit_.getInt32(INT32_MAX - width_));
    Value* oneRow = emit_.CreateAnd(positive, emit_.CreateICmpSLT(lastOf(wide(column), 1), wide(b_.first)));
    return op == Op::Div ? evenly(emit_.CreateUDiv(a_.first, divisor), 0, oneRow) : evenly(column, 1, oneRow);
  }

  std::optional<Strided> inBounds() {
    auto positive = [&](Value* value) { return emit_.CreateZExt(value, emit_.getInt64Ty()); };
    return evenly(emit_.getTrue(), 0, emit_.CreateICmpULT(lastOf(positive(a_.first), a_.stride), positive(b_.first)));
  }

  Emitter& emit_;
  const int64_t width_;
  Value* const used_;
  Strided a_;
  Strided b_;
  Value* const holds_;
};

}  // namespace

std::optional<Strided> speculateStride(Emitter& emit, uint32_t width, Value* used, const ir::Node& node,
                                       llvm::ArrayRef<Lanes> in) {
  std::vector<Strided> operands;
  for (const Lanes& operand : in) {
    if (!operand.uniform() && !operand.strided) return std::nullopt;
    operands.push_back(operand.uniform() ? Strided{emit.getTrue(), operand.common, 0} : *operand.strided);
  }
  if (node.in[0]->type != Type::Int && node.in[0]->type != Type::Long) return std::nullopt;
  if (node.op == Op::Mul && in[0].uniform()) std::swap(operands.front(), operands.back());
  return StrideSpeculation(emit, width, used, operands.front(), operands.back()).of(node);
}

}  // namespace sunda::codegen
