// The code after an exit is not compiled, so the dependence analysis does not see its stores:
//
//     if (score > best[0]) { System.out.println(i); best[0] = score; }
//
// Here every item would compare with the first `best[0]`, and then be resumed to overwrite it. So the bytecode that the
// JVM would go on with is searched for stores into what the kernel reads. Objects go by their paths from the arguments.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontend/state/method_flow.h"
#include "ir/graph.h"

namespace sunda::frontend {

class Compilation;
class Path;

/// What is known of a value in a frame, or of a cell.
struct Origin {
  std::string path;  ///< Of an object or a cell: as Argument::path, with "[]" for any element. Empty if unknown.
  Object sample = nullptr;
  /// An int that differs from item to item: the value itself, or an index on the way to the object.
  ir::Node* ownIndex = nullptr;
};

/// The frames of an item at an exit, outermost first.
struct Continuation {
  struct Frame {
    const MethodFlow* flow = nullptr;
    uint32_t at = 0;
    std::vector<Origin> locals;
    std::vector<Origin> stack;
  };

  std::vector<Frame> frames;
};

[[nodiscard]] Continuation continuationOf(const Path& path);
/// At the start of a method.
[[nodiscard]] Continuation continuationOf(const Compilation& unit, const MethodFlow& flow, ir::Node* receiver);

/// For each exit after which the JVM may store into a cell that another item reads, one such store.
[[nodiscard]] std::map<BytecodePosition, BytecodePosition> findWritesAfterExits(Compilation& unit);

/// The same of a call that the JVM makes for an item.
[[nodiscard]] std::optional<BytecodePosition> findWriteByCall(Compilation& unit, const Continuation& callee);

/// The same of the functions of a terminal operation, which the JVM runs on the kernel's values afterwards.
[[nodiscard]] std::optional<BytecodePosition> findWriteByOperation(Compilation& unit, Object operation);

}  // namespace sunda::frontend
