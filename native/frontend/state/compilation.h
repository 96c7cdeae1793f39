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
    bool twin = false;  ///< Some path does not share it with an earlier place, as the first does.
  };

  std::map<Place, Value> values;
  bool isLoop = false;
  bool effects = false;
  bool effectsInRegion = false;
  bool deferredStores = false;
  /// Objects can stay in registers only from the loop's second iteration on.
  bool peel = false;
};

/// How items get at the value of a ThreadLocal: see thread_locals.cpp.
struct ThreadLocalUse {
  enum class Kind : uint8_t { Shared, Unseeded, Copied };

  Kind kind = Kind::Shared;
  /// The objects that `initialValue` makes, by the fields that lead to them from the value.
  std::map<std::string, const Class*> own;
  /// The way to the ThreadLocal: from the Work unless there is a class.
  const Class* root = nullptr;
  std::vector<const Field*> route;
};

/// A method that is too large to inline in several places.
struct Outlined {
  size_t nodes = 0;
  uint64_t varying = 0;              ///< A bit for each argument in which those places differ.
  std::vector<ir::Stamp> recursion;  ///< What it passes to itself, if it does.
};

/// What outlasts a failed attempt.
struct ParseFacts {
  std::set<const Field*> writtenFields;
  /// The kernel synchronises with other threads, and must then see what they wrote: only final fields are arguments.
  bool acquires = false;
  /// Bytecodes that have to be exits, with the reason and the construct.
  std::map<BytecodePosition, std::pair<Reason, std::string>> exits;
  /// Calls of methods that the JVM cannot take over, and that were found to store. They may store only into what they
  /// make.
  std::set<BytecodePosition> markedRegions;
  /// Stores that would have to be put off and cannot be, and so work on temporaries only; with the construct.
  std::map<BytecodePosition, std::string> promptStores;
  /// Calls that cannot be deferred, and whether those outside loops are: see deferred_calls.h.
  std::set<BytecodePosition> promptCalls;
  bool defersAllCalls = false;
  bool interruptsThreads = false;  ///< An item may interrupt its own thread, which the next item would find.
  passes::LateStores lateStores;
  passes::Rereads rereads;
  std::map<const Method*, Outlined> outlined;
  std::vector<const Class*> arenaClasses;
  std::map<std::string, ThreadLocalUse> threadLocals;  ///< By the paths of their arguments.
  bool setsThreadLocals = false;
  bool seedsGenerators = false;
  std::set<const Field*> storedFields;   ///< In any object, outside its constructors.
  std::set<const Field*> changedFields;  ///< In any object but one that is certainly new and still in registers.
  ReachableClasses reachable;
  /// Exits after which the JVM may store into what items read, with such a store. They give up the work before them.
  std::map<BytecodePosition, BytecodePosition> writesAfterExits;
  uint32_t earlierSize = 0;     ///< Compilation::size when an attempt last got to the item's end.
  bool regionsAsBytes = false;  ///< See declareRegions.
  bool regionsAsIntegers = false;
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
    const ir::Block* firstBlock = nullptr;  ///< Where its code begins, after so many nodes and blocks.
    size_t nodesBefore = 0;
    size_t blocksBefore = 0;
    size_t nodesOfLargeCallees = 0;
    uint32_t reentries = 0;
    bool mayBeCalled = false;
  };

  /// A method compiled out of line, for references that are these arguments or have these stamps.
  struct Callee {
    const Method* method = nullptr;
    std::vector<std::pair<ir::Node*, ir::Stamp>> parameters;
    ir::Function* function = nullptr;
    bool isComplete = false;
    bool isPure = false;  ///< It changes nothing but its own temporaries, so the JVM can call it again.
  };

  /// The first copy of a method, for one choice of the arguments that are constants.
  struct Inlined {
    size_t nodes = 0;  ///< Zero unless they are many, even without those of its large callees.
    std::vector<ir::Node*> arguments;
  };
  using InlinedMethods = std::map<std::pair<const Method*, uint64_t>, Inlined>;

  /// An item's copy of an array in a thread-local value.
  struct OwnArray {
    ThreadLocalUse* use = nullptr;
    std::string place;
    ir::Node* written = nullptr;  ///< An array with a flag for each element.
    bool isStoredInto = false;
  };

  struct DeferredCall {
    BytecodePosition position;
    const Class* receiver = nullptr;
    Continuation callee;
    bool seesStores = false;  ///< It may run the program's code or throw, and so show the item's later stores.
  };

  /// Where a function of the program compares two keys, and those that it had when it was last parsed: see
  /// KeyComparison.java.
  struct WatchedKeys {
    BytecodePosition position;
    const ir::Function* function = nullptr;
    std::vector<ir::Node*> keys;
  };

  /// All that undoing a stretch of parsing must restore.
  struct Mark {
    ir::Function* function;
    ir::Block* block;
    size_t nodes, blocks, functions, arguments, callees;
    uint32_t size;
    size_t inlined;
    uint64_t likelyArenaBytes;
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
  std::set<const Field*> fieldsOfAliases;  ///< Those that are not final, and were copied from an alias or a twin.
  std::set<const ir::Node*> constants;     ///< Arguments that are the same object for good: see constant_objects.h.
  /// The types that temporaries were tested for, with the number of ParseFacts::arenaClasses that were known then.
  std::map<const Class*, size_t> testsOfTemporaries;
  uint32_t size = 0;                       ///< Bytecodes in the graph.
  std::vector<ir::Node*> variableIndices;  ///< With which arrays in registers were met, also in what was rolled back.
  InlinedMethods inlined;
  std::vector<InlinedMethods::iterator> inlinedInOrder;
  std::set<const ir::Node*> unseededGenerators;  ///< Thread-local ones.
  bool makesUnseededGenerators = false;
  std::map<const ir::Node*, OwnArray> ownArrays;
  std::multimap<const Field*, ThreadLocalUse*> copiedFields;
  uint32_t programMethods = 0;  ///< How often a method that is not the JDK's was entered.
  std::shared_ptr<const Exit> lastExit;
  std::vector<Continuation> continuations;  ///< Of the exits that are no exception's.
  std::vector<DeferredCall> deferredCalls;
  bool mayDeferMoreCalls = false;
  WatchedKeys watched;

 private:
  std::map<const Class*, std::vector<const Field*>> fields_;
};

/// Of the JDK, or Sunda's own.
[[nodiscard]] inline bool isLibrary(const Class& type) { return type.loader == nullptr; }

}  // namespace sunda::frontend
