// The memory of direct buffers and segments. Each that is among the kernel's arguments, or that an item may pick from
// those, becomes a region of its footprint, as does what lies at a plain address. The kernel indexes a region like an
// array.
#pragma once

#include <vector>

#include "frontend/state/memory.h"

namespace sunda::frontend {

/// The places that a value of `type` at `address` covers: one element, or its bytes. Exits unless the address derives
/// from an argument's, and the value lies in that one's memory.
std::vector<Place> placesOffHeap(Path& path, Node* address, Type type, bool mayBeUnaligned);

/// A field of the JDK's, by name, from an object whose class is known. Exits if this JDK has none of that name.
Node* loadNamed(Path& path, Node* object, const Class& type, std::string_view name);

/// Gives the program its regions. The compiler takes elements of different types never to overlap, but views of one
/// buffer can: if that could matter, this throws Retry to have them all accessed as bytes.
void declareRegions(Compilation& unit);

}  // namespace sunda::frontend
