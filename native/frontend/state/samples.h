#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "frontend/state/arguments.h"

namespace sunda::frontend {

/// The classes of some of the objects that can be reached from a kernel's arguments.
struct ReachableClasses {
  std::vector<const Class*> found;
  std::map<const Field*, bool> holdsObjects;  ///< For each field of references: whether any was not null.
  std::set<std::string> roots;                ///< The paths of the arguments that have been searched.
  bool hasWideText = false;                   ///< A string beyond Latin-1.
  size_t objectsLeft = 8192;
};

/// Live objects that a reference could hold, found by doing to the arguments' objects what the code does to the
/// arguments. They stand in for a JIT's type profile: what they suggest is always guarded.
class Samples {
 public:
  Samples(Classes& classes, const Arguments& arguments, ReachableClasses& reachable)
      : classes_(classes), arguments_(arguments), reachable_(reachable) {}

  /// None is null.
  const std::vector<Object>& of(const ir::Node* node);
  /// Whether `of` has followed every way in which the node gets its values.
  [[nodiscard]] static bool areComplete(const ir::Node* node);
  /// For the nodes of which it has not.
  const std::vector<const Class*>& reachableClasses();
  /// Whether a string beyond Latin-1 has been seen among the objects that can be reached.
  [[nodiscard]] bool reachWideText();
  /// Whether objects with the field that `load` reads have been seen, and all have null in it.
  [[nodiscard]] bool areAllNull(const ir::Node& load);
  /// Whether the arrays that `load` reads were seen to end with null, as those of lists do.
  [[nodiscard]] bool endWithNull(const ir::Node& load);
  /// `node` holds what `source` does, though the graph does not say so: a parameter, or a call's result.
  void addSource(const ir::Node* node, const ir::Node* source) { sources_[node].push_back(source); }
  /// The item has stored `value` into this field of a temporary.
  void addStored(const Field& field, const ir::Node* value);
  /// The length that all the sampled arrays have, or -1.
  int32_t commonLength(const ir::Node* array);

 private:
  std::vector<Object> find(const ir::Node& node);
  std::vector<Object> fields(const ir::Node& load);
  std::vector<Object> elements(const ir::Node& load);
  void search(Object root);

  Classes& classes_;
  const Arguments& arguments_;
  ReachableClasses& reachable_;
  std::unordered_map<const ir::Node*, std::vector<Object>> known_;
  std::unordered_map<const ir::Node*, std::vector<const ir::Node*>> sources_;
  std::unordered_map<const Field*, std::vector<Object>> stored_;
};

}  // namespace sunda::frontend
