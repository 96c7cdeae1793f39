#pragma once

#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernel/exit.h"

namespace sunda {

/// What a device can do, as far as the compiler cares.
struct Capabilities {
  /// Its atomics and volatile accesses act on the heap itself, coherently with the JVM's threads.
  bool sharedAtomics = false;
  /// Its slices can be dropped, and it has far more threads than most streams have items.
  bool spreads = false;
  bool operator==(const Capabilities&) const = default;
};

/// The stores, and the kinds of Dependences::Assumption about them, that have been found false. Also the loops whose
/// tests have often failed.
using Disproved = std::set<std::pair<BytecodePosition, Reason>>;

/// Whether a GPU is expected to give each item a group of threads.
enum class GroupUse : uint8_t {
  Never,
  Sometimes,
  Mostly,  ///< So the code for one thread an item is not worth the time that its loops take to tune.
};

/// What running a site's kernels has taught, for its next compilation.
struct Profile {
  /// Classes met at a call or a type test, beyond those that sampling the live objects finds.
  std::map<BytecodePosition, std::vector<const Class*>> classes;
  /// The paths of arguments to compile in with their present values.
  std::set<std::string> constants;
  Disproved disproved;
  GroupUse groupUse = GroupUse::Never;
  /// Compile time matters, or the items that would show a loop's test to be wrong do not: see loop_versioning.cpp.
  bool trustsLoopTests = false;
  bool hasFewItems = false;  ///< Too few to give each core a wide SIMD group.
  bool callsDiffer = false;  ///< In size, and so most likely in the lengths of their rows, as a network's layers do.

  bool operator==(const Profile&) const = default;
};

struct CompileOptions {
  ObjectLayout layout;
  Capabilities capabilities;
  bool exactMath = false;
  /// For tests: make items exit at the bytecode that the compiler meets after this many others. If there are not that
  /// many, the kernel has no exit for Reason::Forced. Only items whose number is a multiple of three take it.
  std::optional<uint32_t> forcedExit;
};

/// The call cannot be compiled, and stays on the JVM. The message names the method, line and construct.
class Declined : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Declines a call because of the store that the exit names.
[[nodiscard]] inline Declined dependenceAt(const Exit& store) {
  return Declined{"its items depend on each other, at " + describe(store)};
}

}  // namespace sunda
