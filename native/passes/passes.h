// The passes that need to know Java. Everything else is LLVM's.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/control_flow.h"
#include "ir/program.h"

namespace sunda::passes {

/// Folds, numbers values, turns branches to a throw into guards, and removes what is dead.
void tidy(ir::Program& program);
void tidy(const ir::Program& program, ir::Function& function);

/// Runs both sides of the branch that ends `block`. Each is one block, and they lead to the same.
void makeSelects(ir::Function& function, ir::Block* block);

/// A bytecode that has to be an exit.
struct Refusal {
  BytecodePosition position;
  Reason reason;
  std::string construct;
};

/// Finds the accesses that a device would put in an order which Java forbids.
[[nodiscard]] std::vector<Refusal> checkOrdering(ir::Program& program);

/// The stores of primitives that can come after deferred stores, and must then wait for them; each with those.
using LateStores = std::map<BytecodePosition, std::set<BytecodePosition>>;
[[nodiscard]] LateStores findLateStores(ir::Program& program);

/// The constructs of a deferred store that is refused for the sake of other items, or of a late store.
inline constexpr std::string_view kSharesReference = "stores a reference where another item may load or store";
inline constexpr std::string_view kPrecedesStore = "stores a reference, and then a value that cannot wait for it";

/// Whether the block branches on a comparison whose outcome is known on some path into it.
[[nodiscard]] bool testsSentinel(const ir::Block* block);
void skipSentinelTests(ir::Function& function);
void simplifyCounters(ir::Function& function);
void hopeForRegularity(ir::Program& program);
void findFootprint(ir::Program& program);
/// The detail of the guards that `spreadLoops` puts on accesses which could be to an array that is written.
inline constexpr std::string_view kSharesArray = "a loop reads or writes an array under two names";
void spreadLoops(ir::Program& program);
void makeTiles(ir::Program& program);
void exploitRegularity(const ir::Program& program, ir::Function& item);
void predicateLoops(ir::Program& program);
void predicateLoops(const ir::Program& program, ir::Function& function);
void tabulate(ir::Program& program);
void releaseTemporaries(ir::Function& function);
void thinPolls(ir::Function& function);
void assumeHeadroom(ir::Function& function, const ir::Loop& loop);
void dropRareSkips(ir::Function& function);
void adviseUnrolling(ir::Function& function);
/// Fills in the rest of KernelInfo. A node that can exit gets its exit's number as its `value`.
void describe(ir::Program& program);

/// Passes that go through the whole function for each loop would take seconds, and leave such a one as it is.
[[nodiscard]] bool hasTooManyLoops(const ir::Function& function);

/// All of the above that change the program, in their order. It stops short if the dependence analysis refuses a store.
std::vector<Refusal> optimise(ir::Program& program);

}  // namespace sunda::passes
