#pragma once

#include "codegen/scalar/objects.h"
#include "codegen/simd/vectors.h"
#include "lanes/unchecked_loops.h"

namespace sunda::codegen {

/// The code for the row buffers of one region, by the rules in lanes/buffered_rows.h.
class RowBuffers {
 public:
  /// Gives a node's value in the block that is being written.
  using ValueOf = std::function<Lanes(const ir::Node*)>;

  RowBuffers(Emitter& emit, Vectors& vectors, Objects& objects, const ir::Program& program,
             const lanes::Schedule& schedule, ValueOf valueOf);

  /// On the way into a loop.
  void enter(const ir::Loop& loop, Value* lanes);
  /// Before the whole group goes from one block to another, or to its end.
  void leave(const ir::Block* from, const ir::Block* to);

  [[nodiscard]] bool serves(const ir::Node& access) const { return rows_.accesses.contains(&access); }
  Value* load(const ir::Node& access);
  void store(const ir::Node& access, const Lanes& value, Value* mask);
  /// Before any access that is not served.
  void pass(const ir::Node& access, llvm::ArrayRef<Lanes> in, Value* mask);

  [[nodiscard]] const lanes::BufferedRows& rows() const { return rows_; }
  /// Fills the buffers for the loop's next iteration, and gives how many from there on, up to `most`, need no test.
  Value* prepareUnchecked(const lanes::UncheckedLoop& loop, Value* most, Value* mask);
  /// Until `endUnchecked`, accesses are for the one among those `trips` whose number `trip` has.
  void beginUnchecked(const lanes::UncheckedLoop& loop, Value* trips, Value* mask, const Emitter::Variable& trip);
  void endUnchecked() { unchecked_.clear(); }

 private:
  using Access = lanes::BufferedRows::Access;

  Value* member(size_t buffer, size_t offset);
  Value* get(size_t buffer, size_t offset);
  Value* sum(const lanes::Terms& terms, bool varies);
  Value* laneBits(Value* mask);
  Value* wanted(const Access& access);
  /// Beyond the buffer's count if it does not hold the position.
  Value* presentPlaceOf(const Access& access);
  /// The place among those that the buffer holds, once it does.
  Value* placeOf(const Access& access);
  /// The same, but without a test in an unchecked loop.
  Value* placeOf(const ir::Node& access);
  /// Whether the buffer holds, for one of the lanes, its element at `index` or one of the `span` that follow.
  Value* meets(size_t buffer, Value* lanes, Value* index, Value* span);
  void mark(const ir::Node& store, Value* place, Value* mask);
  Value* cellsAt(const ir::Node& access, Value* place);

  Emitter& emit_;
  Vectors& vectors_;
  Objects& objects_;
  const ObjectLayout& layout_;
  const lanes::BufferedRows rows_;
  const ValueOf valueOf_;
  /// The accesses of the unchecked loop that is being written, each with its first place.
  std::map<const ir::Node*, std::pair<lanes::UncheckedLoop::Served, Value*>> unchecked_;
  Emitter::Variable trip_;
};

}  // namespace sunda::codegen
