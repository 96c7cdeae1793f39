// Some of the JDK's objects never change: enum constants, value layouts, and the Vector API's species and operators,
// with their tables. Reading them at compile time turns that API's own Java code into one operation for each lane.
#pragma once

#include "frontend/state/memory.h"

namespace sunda::frontend {

/// Of a vector of that API.
inline constexpr int32_t kMostLanes = 64;

[[nodiscard]] bool isOfVectorApi(const Class& type);
/// Whether any of the path's frames is.
[[nodiscard]] bool isInVectorApi(const Path& path);
/// Whether that API has checked the bounds of the array or segment that the path accesses, for all lanes.
[[nodiscard]] bool hasCheckedLanes(Path& path);

/// What the place holds, if that is for good; otherwise null.
Node* loadConstant(Path& path, const Place& place);
/// The constant that a species or an operator among the arguments is, once a guard has made sure. Else `value`.
Node* asConstant(Path& path, Node* value);

}  // namespace sunda::frontend
