#pragma once

#include <optional>
#include <vector>

#include "frontend/state/memory.h"

namespace sunda::frontend {

/// The result (null for void) of a method that the compiler knows by name, or nothing for any other. The arguments
/// stay on the stack.
std::optional<Node*> compileIntrinsic(Path& path, const Method& method, const std::vector<Node*>& arguments);

/// The same for jdk.internal.misc.Unsafe: see unsafe.cpp.
std::optional<Node*> compileUnsafe(Path& path, const Method& method, const std::vector<Node*>& arguments);

/// The same for a MemorySegment's accessors: see segments.cpp.
std::optional<Node*> compileSegmentAccess(Path& path, const Method& method, const std::vector<Node*>& arguments);

/// The same for `accumulateAndGet`, `DoubleAdder.add` and their kin.
std::optional<Node*> compileAccumulation(Path& path, const Method& method, const std::vector<Node*>& arguments);

/// Ends an item or the fold's operator with the words in `array`.
[[noreturn]] void returnWords(Path& path, Node* array);

/// The places that a value of `type` at Unsafe's (object, offset) covers: one, or several bytes, lowest first.
std::vector<Place> placesAt(Path& path, Node* object, Node* offset, Type type);
Node* loadFrom(Path& path, const std::vector<Place>& places, Type type);
void storeInto(Path& path, const std::vector<Place>& places, Node* value, Type type);

}  // namespace sunda::frontend
