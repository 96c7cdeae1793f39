// The front end is optimistic: it takes a field to be unwritten, an object to stay in registers, a loop to have no
// effect. When that proves wrong it notes a parse fact and parses the loop, or everything, again.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "frontend/state/arguments.h"
#include "frontend/state/method_flow.h"
#include "frontend/state/samples.h"
#include "frontend/state/writes_after_exits.h"
#include "ir/program.h"
#include "passes/dependence/ordering.h"

namespace sunda::frontend {

/// How the paths that meet at a block differ.
struct Differences {
  /// A frame's number, a slot in it, and then the way through virtual objects' members.
  using Place = std::vector<uint32_t>;

  struct Value {
    bool varies = false;
    std::optional<ir::Stamp> stamp;
    const Class* virtualType = nullptr;  ///< Some path has a virtual object of this class here.
    int32_t virtualLength = 0;
    bool real = false;  ///< Not all paths can have one.
  };

  std::map<Place, Value> values;
  bool effects = false;
  bool effectsInRegion = false;
  bool deferredStores = false;
  /// Places that share an object when a loop is entered no longer do after an iteration.
  bool peel = false;
};

/// What outlasts a failed attempt.
struct ParseFacts {
  std::set<const Field*> writtenFields;
  /// The kernel synchronises with other threads, and must then see what they wrote: only final fields are arguments.
  bool acquires = false;
  /// Bytecodes that have to be exits, with the reason and the construct.
  std::map<BytecodePosition, std::pair<Reason, std::string>> exits;
  /// Stores that would have to be put off and cannot be, and so work on temporaries only; with the construct.
  std::map<BytecodePosition, std::string> promptStores;
  passes::LateStores lateStores;
  /// Exits after which the JVM may store into what items read, with such a store. They give up the work before them.
  std::map<BytecodePosition, BytecodePosition> writesAfterExits;
  bool regionsAsBytes = false;  ///< See declareRegions.
  /// By the positions of all frames at the loop's header.
  std::map<std::vector<BytecodePosition>, Differences> loops;
  std::map<const Method*, std::unique_ptr<MethodFlow>> flows;
};

/// Thrown to start again, once there is a new parse fact.
struct Retry {};

/// One attempt at a kernel.
class Compilation {
 public:
  /// A method being parsed, in line or not.
  struct Activation {
    const Method* method = nullptr;
    std::vector<ir::Node*> arguments;
    std::vector<const Class*> virtualTypes;  ///< Of the arguments that are virtual objects.
    BytecodePosition call;                   ///< No method at the root of a function.
    uint32_t sizeBefore = 0;
    uint32_t reentries = 0;
  };

  /// A method compiled out of line, for references that are these arguments or have these stamps.
  struct Callee {
    const Method* method = nullptr;
    std::vector<std::pair<ir::Node*, ir::Stamp>> parameters;
    ir::Function* function = nullptr;
  };

  /// All that undoing a stretch of parsing must restore.
  struct Mark {
    ir::Function* function;
    ir::Block* block;
    size_t nodes, blocks, functions, arguments, callees;
    uint32_t size;
    std::map<const Method*, uint32_t> inlined;
  };

  Compilation(Classes& classes, const Profile& profile, const CompileOptions& options, ParseFacts& facts);

  ir::Function& addFunction(ir::Function::Role role, std::string name);
  /// Null for a method without code.
  const MethodFlow* flowOf(const Method& method);
  const std::vector<const Field*>& fieldsOf(const Class& type);
  /// What a field, result or parameter of this descriptor, in a class of `from`'s loader, says of a reference.
  ir::Stamp declared(const Class& from, std::string_view descriptor, const ir::Stamp& origin);
  [[nodiscard]] static ir::Stamp declared(const Class* type, const ir::Stamp& origin);
  void dependOn(const Class& type);

  [[nodiscard]] Mark mark(ir::Function& function, ir::Block* block) const;
  void rollBack(const Mark& mark);

  Classes& classes;
  const Profile& profile;
  const CompileOptions& options;
  ParseFacts& facts;
  ir::Program program;
  Arguments arguments;
  Samples samples;

  std::vector<Activation> activations;
  std::vector<Callee> callees;
  std::set<const Field*> fieldsInArguments;
  std::set<const ir::Node*> enumConstants;  ///< Arguments whose final fields are as constant as static ones.
  std::vector<const Class*> arenaClasses;
  uint32_t size = 0;                          ///< Bytecodes in the graph.
  std::map<const Method*, uint32_t> inlined;  ///< The share of them that came from each method and its callees.
  uint32_t programMethods = 0;                ///< How often a method that is not the JDK's was entered.
  std::shared_ptr<const Exit> lastExit;
  std::vector<Continuation> continuations;  ///< Of the exits that are no exception's.

 private:
  std::map<const Class*, std::vector<const Field*>> fields_;
};

/// Of the JDK, or Sunda's own.
[[nodiscard]] inline bool isLibrary(const Class& type) { return type.loader == nullptr; }

}  // namespace sunda::frontend
