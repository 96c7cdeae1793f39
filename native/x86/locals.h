// Which of a flow's values are needed, and which local variables hold them.
#pragma once

#include <unordered_map>
#include <vector>

#include "x86/flow.h"

namespace sunda::x86 {

/// A value that has one use, in its own block, is computed there on the operand stack. The others share as few locals
/// as they can, since the front end copies a frame at every branch. Each local keeps one type.
struct Locals {
  /// Throws Untranslatable if a value is needed that is unknown.
  Locals(const Flow& flow, uint32_t firstSlot);

  std::vector<const Value*> needed;
  std::unordered_map<const Value*, uint32_t> slots;
  std::vector<Type> types;  ///< Of each local in turn.
};

}  // namespace sunda::x86
