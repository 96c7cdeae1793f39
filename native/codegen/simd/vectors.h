#pragma once

#include <map>
#include <optional>

#include "codegen/scalar/emitter.h"

namespace sunda::codegen {

/// If `holds`, each active lane has `first` plus `stride` times its number. All are scalars.
struct Strided {
  Value* holds = nullptr;
  Value* first = nullptr;
  int64_t stride = 0;
};

/// A value in every lane: the sum of a scalar and a vector, either of which may be missing. Indices keep the two
/// apart, so that how the lanes' places lie to each other is a constant, or at least the same all through a loop.
/// What an inactive lane holds may be LLVM's poison.
struct Lanes {
  Value* common = nullptr;
  Value* each = nullptr;
  std::optional<Strided> strided;

  [[nodiscard]] bool uniform() const { return each == nullptr; }
};

inline Lanes varying(Value* vector) { return {nullptr, vector}; }

/// LLVM's generic vectors of one width, and masks over them.
class Vectors {
 public:
  Vectors(Emitter& emit, uint32_t width) : width(width), emit_(emit) {}

  [[nodiscard]] llvm::Type* of(llvm::Type* element) const { return llvm::FixedVectorType::get(element, width); }
  [[nodiscard]] Value* zeros(llvm::Type* element) const { return llvm::Constant::getNullValue(of(element)); }
  [[nodiscard]] Value* noLanes() const { return zeros(emit_.getInt1Ty()); }
  /// 0, 1, 2 and so on.
  [[nodiscard]] llvm::Constant* numbers(llvm::Type* element) const;
  Value* splat(Value* scalar) { return emit_.CreateVectorSplat(width, scalar); }
  Value* spread(const Lanes& lanes);
  Lanes countFrom(Value* first) { return {first, numbers(first->getType()), Strided{emit_.getTrue(), first, 1}}; }
  Value* atMostAll(Value* count) {
    return emit_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, count, emit_.word(width));
  }
  /// The first `count` lanes; that is a 64-bit number, and at least `fewest`.
  Value* firstLanes(Value* count, uint32_t fewest);

  /// The active lanes in which the condition holds.
  Value* where(Value* mask, Value* condition) { return emit_.CreateLogicalAnd(mask, condition); }
  Value* without(Value* mask, Value* lanes) { return where(mask, emit_.CreateNot(lanes)); }
  Value* bits(Value* mask) { return emit_.CreateBitCast(mask, emit_.getIntNTy(width)); }
  Value* any(Value* mask) { return emit_.CreateIsNotNull(bits(mask)); }
  Value* all(Value* mask) { return emit_.CreateIsNull(emit_.CreateNot(bits(mask))); }
  /// The number of the lowest active lane. There must be one.
  Value* first(Value* mask) { return lowestOf(bits(mask)); }

  /// Gets a lane's number and its value of each operand. May give a result.
  using LaneBody = std::function<Value*(Value* lane, llvm::ArrayRef<Value*> operands)>;
  /// Runs scalar code for each active lane in turn, and gives the vector of its results, if it has any.
  Value* oneByOne(Value* mask, llvm::ArrayRef<Lanes> operands, const LaneBody& body);

  /// Stack memory for a vector, until the next use of that number. Sharing it keeps a recursion's frames small.
  Value* scratch(size_t number, llvm::Type* element);

  const uint32_t width;

 private:
  Value* lowestOf(Value* bits);

  Emitter& emit_;
  std::map<size_t, Value*> scratch_;
};

}  // namespace sunda::codegen
