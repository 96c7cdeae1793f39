#pragma once

#include "codegen/scalar/emitter.h"

namespace sunda::codegen {

/// Which items and lanes a batch of a spread kernel stands for. All values are words.
class LaneLayout {
 public:
  struct Point {
    Value* item = nullptr;
    Value* lane = nullptr;
    Value* exists = nullptr;
  };

  /// A tile's first row and column.
  struct Corner {
    Value* row = nullptr;
    Value* column = nullptr;
  };

  /// `block` is the LaunchHeader and the slots.
  LaneLayout(Emitter& emit, const KernelInfo& info, llvm::ArrayRef<Value*> block);

  [[nodiscard]] Value* lanes() const { return lanes_; }
  Point pointOfBatch(Value* batch);
  Corner cornerOfBatch(Value* batch);
  Value* hasRow(Value* row) { return emit_.CreateICmpSLT(row, rowEnd_); }
  std::vector<Value*> tileParameters(const Corner& corner);
  Point pointOfTile(const Corner& corner, Value* number);

 private:
  Value* evaluate(const Polynomial& polynomial);
  Value* lowBits(Value* value, Value* count);
  Value* untile(Value* batch);

  Emitter& emit_;
  const KernelInfo& info_;
  llvm::ArrayRef<Value*> block_;
  const uint64_t across_;
  Value* first_;
  Value* end_;
  Value* laneShift_;
  Value* lanes_;
  Value* firstRow_;
  Value* rowEnd_;
};

}  // namespace sunda::codegen
