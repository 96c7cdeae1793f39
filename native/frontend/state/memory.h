// Fields and elements, of objects in the heap, the arena or registers.
#pragma once

#include "frontend/state/path.h"

namespace sunda::frontend {

struct Place {
  Node* holder = nullptr;
  const Field* field = nullptr;
  Node* index = nullptr;  ///< Where there is no field.
  Type type = Type::Void;
  bool isVolatile = false;
  std::vector<const Class*> classes;  ///< If known, those that the array may have.
};

/// Whether it lies where Linux maps memory, and few other numbers do.
[[nodiscard]] inline bool looksLikeAddress(uint64_t word) { return word >> 46 == 1; }

[[nodiscard]] Node* isNull(Path& path, Node* value);
[[nodiscard]] Node* isSame(Path& path, Node* a, Node* b);
void checkNotNull(Path& path, Node* value);
void reserveArena(Path& path, Node* bytes);

/// `array` is not null.
Node* lengthOf(Path& path, Node* array);

/// These two emit the checks that the place exists.
Place fieldPlace(Path& path, Node* holder, const Field& field);
Place elementPlace(Path& path, Node* array, Node* index, Type type);

Node* load(Path& path, const Place& place);
void store(Path& path, const Place& place, Node* value);
/// Gives the old value.
Node* updateAtomically(Path& path, const Place& place, Merge merge, Node* operand);
/// What that leaves in the place.
Node* merged(Path& path, Merge merge, Node* old, Node* operand);
/// Gives a condition.
Node* compareAndSet(Path& path, const Place& place, Node* expected, Node* value);

/// Without the check for null.
Node* loadField(Path& path, Node* holder, const Field& field);

/// The bare node for an object in memory, which takes `values` after the place.
Node* access(Path& path, Op op, const Place& place, const std::vector<Node*>& values = {});

}  // namespace sunda::frontend
