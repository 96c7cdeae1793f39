#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/program.h"

namespace sunda::passes {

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

/// The deferred stores that the item may load from again, by their fields or types of element, and those loads.
struct Rereads {
  std::set<std::pair<const Field*, Type>> stores;
  std::set<int64_t> loads;  ///< By their values, which stand for the positions of all their frames.
};
/// Adds those that are worth it: where the item works on objects in the heap, and not just on its temporaries. Tells
/// whether there were any.
bool findRereads(ir::Program& program, Rereads& known);

/// The constructs of a deferred store that is refused for the sake of a load, of other items, or of a late store.
inline constexpr std::string_view kReadsAgain = "stores a reference that it may read again";
inline constexpr std::string_view kSharesReference = "stores a reference where another item may load or store";
inline constexpr std::string_view kPrecedesStore = "stores a reference, and then a value that cannot wait for it";
/// That of any store where the terminal operation could tell that it came early.
inline constexpr std::string_view kShowsOrder = "stores into the heap ahead of the terminal operation";
/// A load that no such store can reach stops looking for one. Passes may then move it to where an item's table of
/// stores does not exist.
void narrowRereads(ir::Program& program);

}  // namespace sunda::passes
