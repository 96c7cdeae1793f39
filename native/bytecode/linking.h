// The JVM specification's rules for subtyping, member resolution and method selection.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bytecode/classes.h"

namespace sunda {

[[nodiscard]] bool isSubtype(const Class& type, const Class& of);

/// Whether every object that is an instance of `type` has exactly that class.
[[nodiscard]] bool hasNoSubtypes(const Class& type);

[[nodiscard]] const Field* resolveField(const Class& type, std::string_view name, std::string_view descriptor);
[[nodiscard]] const Method* resolveMethod(const Class& type, std::string_view name, std::string_view descriptor);

/// The method that a virtual or interface call of `resolved` runs on an instance of `receiver`. Null where the JVM
/// would throw.
[[nodiscard]] const Method* selectMethod(const Class& receiver, const Method& resolved);

/// Inherited fields first.
[[nodiscard]] std::vector<const Field*> instanceFields(const Class& type);

/// "java.lang.String", as a message names it.
[[nodiscard]] std::string displayName(const Class& type);
[[nodiscard]] std::string displayName(const Method& method);

/// "Batting.java:28", or the method's name where the class file has no lines.
[[nodiscard]] std::string sourceLine(const Method& method, const Code& code, uint32_t bci);

}  // namespace sunda
