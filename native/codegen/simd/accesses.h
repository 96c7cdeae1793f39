#pragma once

#include "codegen/scalar/objects.h"
#include "codegen/simd/vectors.h"

namespace sunda::codegen {

/// Loads and stores whose place or value varies. The operands are the node's own. Some lane must be active, and the
/// others touch no memory that an active one would not.
class Accesses {
 public:
  Accesses(Emitter& emit, Vectors& vectors, Objects& objects) : emit_(emit), vectors_(vectors), objects_(objects) {}

  /// For a Load, Length or ClassWord.
  Value* load(const ir::Node& node, llvm::ArrayRef<Lanes> in, Value* mask);
  /// For a Load and its partner (lanes/paired_loads.h), in that order.
  std::pair<Value*, Value*> loadPair(const ir::Node& node, llvm::ArrayRef<Lanes> in, Value* mask, bool partnerIsBelow);
  /// Of a primitive. Where lanes have one place, the last one's value stays.
  void store(const ir::Node& node, llvm::ArrayRef<Lanes> in, Value* mask);
  /// One atomic addition for all lanes, at a place that does not vary.
  Value* addAtomically(const ir::Node& node, llvm::ArrayRef<Lanes> in, Value* mask);

  /// Off the hottest path a gather is a loop over the lanes, which is slower, and far quicker to compile.
  bool compact = false;

 private:
  /// A holder and, for an element, an index.
  using Place = llvm::ArrayRef<Lanes>;

  Value* addressIn(const ir::Node& node, Place place, Value* lane);
  Value* stepsBy(Place place, uint64_t stride);
  Value* loadSlots(const ir::Node& node, Place place, Value* mask);
  Value* loadRow(const ir::Node& node, Value* address, Value* mask);
  /// Each lane's address. Inactive lanes get the first active one's.
  void forEachAddress(const ir::Node& node, Place place, Value* mask,
                      const std::function<void(uint64_t lane, Value* address)>& visit);
  Value* gather(const ir::Node& node, Place place, Value* mask);
  Value* either(Value* condition, const std::function<Value*()>& yes, const std::function<Value*()>& no);
  std::vector<Lanes> placeOf(const ir::Node& node, llvm::ArrayRef<Lanes> in);

  Emitter& emit_;
  Vectors& vectors_;
  Objects& objects_;
};

}  // namespace sunda::codegen
