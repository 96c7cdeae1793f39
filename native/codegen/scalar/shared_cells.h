// What an item does to a cell that other items may be using.
#pragma once

#include "codegen/scalar/thread_state.h"

namespace sunda::codegen {

/// An AtomicAdd, at this pointer. Gives the old value.
Value* mergeIntoCell(Emitter& emit, const ir::Program& program, const ir::Node& node, Value* cell, Value* operand);

/// Lowers an Update of the cell at the device's `address`. `slot` has the cell's width.
void updateCell(Emitter& emit, const ir::Program& program, const ir::Node& update, Value* address, Value* slot);

/// Lowers an Accumulate into the cell at a Reference.
void leaveAddend(Emitter& emit, ThreadState& state, const ir::Node& accumulate, Value* cell, Value* value);

/// Lowers a ClaimRead or ClaimWrite of the cell at a Reference, as TagTable lays down.
void claimCell(Emitter& emit, ThreadState& state, const ir::Program& program, const ir::Node& claim, Value* cell);

}  // namespace sunda::codegen
