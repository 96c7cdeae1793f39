// The program's own functions in a pipeline: what its site is called, and whether the switches let it be offloaded.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "bytecode/classes.h"
#include "options/options.h"

namespace sunda {

struct FunctionObject {
  /// `type` implements `interface`, whose abstract method the stream calls.
  FunctionObject(Classes& classes, const Class& interface, const Class& type);

  const Class* type;
  /// The method that the programmer wrote or referred to. Null if it cannot be found.
  const Method* body = nullptr;
};

/// The function's first line, else its name. But `caller`, the line of the terminal call, if that is known and the
/// function is the JDK's or only returns a field: many streams share those.
[[nodiscard]] std::string siteNameOf(Classes& classes, const FunctionObject& function, const std::string& caller);

/// The same in each run of the program, as long as the functions' own code stays the same.
[[nodiscard]] std::string fingerprintOf(Classes& classes, std::span<const FunctionObject> functions,
                                        const std::string& terminal);

/// Why GPUOffloadInclude or GPUOffloadExclude keeps a pipeline of these functions on the JVM, if it does.
[[nodiscard]] std::optional<std::string> exclusionOf(std::span<const FunctionObject> functions, const Options& options);

}  // namespace sunda
