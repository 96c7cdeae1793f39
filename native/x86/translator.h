// Translates a routine of x86 code, from doubles to a double, into a Java class. The compiler then takes that like any
// other bytecode, for every device, and the JVM can check it by calling it. See docs/math.md.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "bytecode/translation.h"
#include "x86/instruction.h"

namespace sunda::x86 {

struct Routine {
  Image image;
  uint64_t entry = 0;
  uint64_t squareRoot = 0;  ///< A function that it may call, which gives the correctly rounded root; or zero.
  std::vector<std::vector<double>> usualArguments;  ///< At least one list.
  std::string owner;  ///< The Java method that it implements, which is called where an instruction has no translation.
  std::string name;
};

struct Translation {
  std::vector<uint8_t> classFile;
  /// What static fields must be set to before a method is called.
  std::map<std::string, std::vector<int64_t>> longFields;
  std::map<std::string, std::vector<int32_t>> intFields;
  std::string failure;  ///< Why some way is not translated, if one is not.
};

/// The class is as bytecode/translation.h describes it. Throws Untranslatable and MalformedClass.
[[nodiscard]] Translation translate(const Routine& routine);

/// Such a class without methods.
[[nodiscard]] std::vector<uint8_t> emptyClass(std::string_view owner, std::string_view name);

}  // namespace sunda::x86
