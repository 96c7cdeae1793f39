#pragma once

#include "codegen/scalar/objects.h"

namespace sunda::codegen {

/// Lowers the nodes of one function that neither branch, call nor exit, each to one scalar value.
class Nodes {
 public:
  Nodes(Emitter& emit, ThreadState& state, const ir::Program& program, const ir::Function& source);

  /// Those that a call of `callee` passes on.
  [[nodiscard]] llvm::ArrayRef<Value*> slotsFor(const ir::Function& callee) const;
  Objects& objects() { return objects_; }
  /// Of a constant or an argument.
  Value* fixed(const ir::Node& node);
  /// Null for a node without a value.
  Value* lower(const ir::Node& node, llvm::ArrayRef<Value*> in);
  /// Spends one iteration's fuel. If that was the last, `leaveIf` gets the host's wish that items leave.
  void poll(const std::function<void(Value*)>& leaveIf);
  /// Whether calls nest less deeply than allowed, and have used fewer than `bytes` of the stack.
  Value* stackHasRoom(std::optional<uint32_t> bytes);

 private:
  Value* spend(Value* iterations);
  Value* useTable(const ir::Node& node, llvm::ArrayRef<Value*> in);

  Emitter& emit_;
  ThreadState& state_;
  const ir::Program& program_;
  const ir::Function& source_;
  Objects objects_;
  std::vector<Value*> slots_;
  std::vector<Value*> arguments_;
};

/// How many argument slots a function gets, as its last parameters. A CPU has registers for few, so there a callee
/// loads those that it uses.
size_t slotParameters(const ir::Program& program, const ir::Function& source, const Target& target);

/// The values in the record of an exit, in their order.
std::vector<ir::Node*> payloadOf(const ir::Node& exit);

/// Adds an LLVM function for `source`, whose first parameter is the thread's state and whose second the depth of calls.
llvm::Function* declareMethod(const ir::Function& source, llvm::FunctionType* type, llvm::Module& module);

}  // namespace sunda::codegen
