#pragma once

#include "codegen/scalar/objects.h"

namespace sunda::codegen {

/// Lowers the nodes of one function that neither branch, call nor exit, each to one scalar value.
class Nodes {
 public:
  /// The function's last parameters are the argument slots.
  Nodes(Emitter& emit, ThreadState& state, const ir::Program& program, const ir::Function& source);

  [[nodiscard]] std::vector<Value*> slots() const;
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
  std::vector<Value*> arguments_;
};

/// The values in the record of an exit, in their order.
std::vector<ir::Node*> payloadOf(const ir::Node& exit);

/// Adds an LLVM function for `source`, whose first parameter is the thread's state and whose second the depth of calls.
llvm::Function* declareMethod(const ir::Function& source, llvm::FunctionType* type, llvm::Module& module);

}  // namespace sunda::codegen
