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

/// The constructs of a deferred store that is refused for the sake of other items, or of a late store.
inline constexpr std::string_view kSharesReference = "stores a reference where another item may load or store";
inline constexpr std::string_view kPrecedesStore = "stores a reference, and then a value that cannot wait for it";

}  // namespace sunda::passes
