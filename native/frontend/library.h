// What the compiler knows about the JDK besides its bytecode and the intrinsics.
#pragma once

#include <optional>

#include "frontend/path.h"

namespace sunda::frontend {

/// Code that is bound to end in input, output, a lock or the JVM's internals, or that takes seconds to compile for
/// nothing, as BigInteger does.
[[nodiscard]] bool belongsOnJvm(const Class& type);
[[nodiscard]] bool belongsOnJvm(const Method& method);

/// A method of Math whose last bit this JVM is free to choose.
[[nodiscard]] bool isInexact(const Method& method);

/// One of the same functions in StrictMath, on a JDK where that is native.
[[nodiscard]] bool isNativeMath(const Method& method);

/// For either kind, the method that gives this JVM's very results: a translation of its machine code, or null for
/// its own bytecode. Nothing if there is neither.
[[nodiscard]] std::optional<const Method*> exactSubstituteFor(Classes& classes, const Method& method);

/// A long way through an elementary function that few arguments take, such as the reduction of a huge angle. One copy
/// is enough for a kernel.
[[nodiscard]] bool isLongAndRare(const MethodFlow& flow);

/// A class of the JDK's mathematics. Initialising it only fills its tables, which no program can notice.
[[nodiscard]] bool isMathLibrary(const Class& type);

/// Whether this is one of the JDK's loops over the stages of a stream that the item has made. Unrolling it shows the
/// compiler each stage's class, so that a nested stream becomes a plain loop.
[[nodiscard]] bool walksStages(const Path& path, const MethodFlow::Loop& loop);

/// The static method in sunda.substitutes that stands in for `method` on an object of the class `receiver`, or of
/// the method's own. Null if there is none.
[[nodiscard]] const Method* substituteFor(Classes& classes, const Method& method, const Class* receiver);

}  // namespace sunda::frontend
