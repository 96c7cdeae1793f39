// A kernel's vector code on a CPU, as the scalar lowering and the entries see it.
#pragma once

#include <map>

#include "codegen/scalar/nodes.h"
#include "lanes/plan.h"

namespace sunda::codegen {

struct SimdGroupKernel {
  /// The members of what a SIMD group's function returns: the number of lanes that it has taken on, which is zero if it
  /// gave up; two masks; and a vector for each result.
  enum Outcome : uint8_t { kTaken, kExited, kValued, kResults };

  /// What calls may use of a Java thread's stack. HotSpot keeps 80 KB free for native code.
  static constexpr uint32_t kStackBytes = 48 * 1024;

  /// Adds the functions that the plan has SIMD groups run.
  SimdGroupKernel(const ir::Program& program, const lanes::Plan& plan, const Target& target, llvm::Module& module);

  const ir::Program& program;
  const lanes::Plan& plan;
  /// Each takes the thread's state, the depth of calls, the lanes' states, the mask, its own parameters and its slots.
  std::map<const ir::Function*, llvm::Function*> functions;
};

/// The item's scalar function, to which SIMD groups are added.
struct ScalarCode {
  Emitter& emit;
  ThreadState& state;
  Nodes& nodes;
  std::function<Value*(const ir::Node*)> valueOf;
  std::function<llvm::BasicBlock*(const ir::Block*)> startOf;
  std::function<llvm::BasicBlock*(const ir::Block*)> endOf;
};

/// Puts SIMD groups of iterations on the way into the scalar loop, which goes on where they end.
void runIterationsAsLanes(const SimdGroupKernel& kernel, const lanes::Plan::Row& row, const ScalarCode& scalar);

/// Lets the scalar code skip a prefix, whose results a SIMD group computes. Whatever uses those must be there already.
void lookAhead(const SimdGroupKernel& kernel, const lanes::Plan::Ahead& ahead, const ScalarCode& scalar);
/// In an entry, before it runs a batch's items one by one, up to `end`.
void prepareLookahead(const SimdGroupKernel& kernel, Emitter& emit, ThreadState& state, Value* end);

/// An entry's loop over one batch of items.
struct ScalarBatch {
  Emitter& emit;
  ThreadState& state;
  std::vector<Value*> slots;
  Emitter::Variable next;
  Value* end = nullptr;
  Emitter::Variable skipping;
  /// Runs items one by one, up to this one.
  std::function<void(Value* end)> runSingly;
  /// Readies the state for an item, or for a SIMD group that begins with it.
  std::function<void(Value* item)> start;
  /// Does the rest for the state's item, given what its function would have returned.
  std::function<void(Value* status, const std::vector<Value*>& words)> finish;
};

/// Runs the items in SIMD groups where it can. The state's arena is the first of one for each lane.
void runItemsAsLanes(const SimdGroupKernel& kernel, const ScalarBatch& batch);

}  // namespace sunda::codegen
