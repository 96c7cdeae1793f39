// A flow as the bytecode of a static method from doubles to a double.
#pragma once

#include <string>
#include <vector>

#include "bytecode/class_writer.h"
#include "bytecode/translation.h"
#include "x86/flow.h"

namespace sunda::x86 {

inline constexpr std::string_view kReciprocalsField = "reciprocals";

struct MethodPlan {
  std::string owner;
  std::string name;
  std::string descriptor;
  std::string tableField;
  /// The method that is called for the ways that are not translated.
  std::string fallbackOwner;
  std::string fallbackName;
  bool expects = false;  ///< Whether the front end may leave the fallback out, until items prove to need it.
};

struct WrittenMethod {
  std::vector<int64_t> table;  ///< What its field must hold.
  bool usesReciprocals = false;
};

/// Adds the method and its table's field. Throws Untranslatable and MalformedClass.
WrittenMethod writeMethod(ClassWriter& writer, const MethodPlan& plan, const Flow& flow, const Image& image);

}  // namespace sunda::x86
