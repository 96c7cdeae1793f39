#include "runtime/dispatch/function_object.h"

#include <algorithm>
#include <array>

#include "bytecode/decoder.h"
#include "bytecode/linking.h"

namespace sunda {
namespace {

constexpr uint16_t kBridge = 0x0040;
constexpr int kLongestForwarding = 3;

const Method* abstractMethodOf(const Class& interface) {
  for (const Method& method : interface.methods) {
    if (method.flags.isAbstract() && method.name != "equals") return &method;
  }
  for (const Class* inherited : interface.interfaces) {
    if (const Method* method = abstractMethodOf(*inherited)) return method;
  }
  return nullptr;
}

bool isBoxing(const Constant& callee) {
  static constexpr std::array kBoxes{"java/lang/Boolean", "java/lang/Byte",    "java/lang/Character",
                                     "java/lang/Short",   "java/lang/Integer", "java/lang/Long",
                                     "java/lang/Float",   "java/lang/Double",  "java/lang/Number"};
  return (callee.name == "valueOf" || callee.name.ends_with("Value")) &&
         std::ranges::find(kBoxes, callee.className) != kBoxes.end();
}

/// What a lambda's class or a bridge calls, apart from boxing. Null if that is all it does.
const Method* forwardedTo(Classes& classes, const Method& method) {
  const Code* code = classes.code(method);
  if (code == nullptr) return nullptr;
  for (const Bytecode& bytecode : decode(code->bytes)) {
    if (!isBetween(bytecode.opcode, Opcode::Invokevirtual, Opcode::Invokeinterface)) continue;
    const Constant callee = classes.constant(method, bytecode.index);
    if (isBoxing(callee)) continue;
    const Class* owner = classes.find(method.owner, callee.className);
    return owner == nullptr ? nullptr : resolveMethod(*owner, callee.name, callee.descriptor);
  }
  return nullptr;
}

/// For a lambda or method reference, the class in which it was written.
std::string_view writtenIn(const Class& type) {
  return std::string_view(type.name).substr(0, type.name.find("$$Lambda"));
}

bool matches(const std::vector<std::string>& patterns, const FunctionObject& function) {
  return matchesAny(patterns, writtenIn(*function.type), "") ||
         (function.body != nullptr && matchesAny(patterns, function.body->owner->name, function.body->name));
}

bool isGetter(const Method& method, const Code& code) {
  const auto bytecodes = decode(code.bytes);
  return !method.name.starts_with("lambda$") && bytecodes.size() == 3 && bytecodes[1].opcode == Opcode::Getfield;
}

std::string nameOf(const FunctionObject& function) {
  return function.body != nullptr ? displayName(*function.body) : displayName(*function.type);
}

}  // namespace

FunctionObject::FunctionObject(Classes& classes, const Class& interface, const Class& type) : type(&type) {
  const Method* called = abstractMethodOf(interface);
  body = called == nullptr ? nullptr : selectMethod(type, *called);
  for (int step = 0; step < kLongestForwarding; step++) {
    if (body == nullptr || (!body->owner->hidden && (body->flags.bits & kBridge) == 0)) break;
    body = forwardedTo(classes, *body);
  }
}

std::string siteNameOf(Classes& classes, const FunctionObject& function, const std::string& caller) {
  const Code* code = function.body == nullptr ? nullptr : classes.code(*function.body);
  const bool isShared = code == nullptr || function.body->owner->loader == nullptr || isGetter(*function.body, *code);
  if (isShared && !caller.empty()) return caller;
  return code == nullptr ? nameOf(function) : sourceLine(*function.body, *code, 0);
}

std::string fingerprintOf(Classes& classes, std::span<const FunctionObject> functions, const std::string& terminal) {
  std::string text = terminal;
  for (const FunctionObject& function : functions) {
    const Code* code = function.body == nullptr ? nullptr : classes.code(*function.body);
    if (code != nullptr) text += displayName(*function.body) + std::string(code->bytes.begin(), code->bytes.end());
  }
  return std::to_string(std::hash<std::string>()(text));
}

std::optional<std::string> exclusionOf(std::span<const FunctionObject> functions, const Options& options) {
  bool included = options.include.empty();
  for (const FunctionObject& function : functions) {
    if (matches(options.exclude, function)) return "GPUOffloadExclude names " + nameOf(function);
    included = included || matches(options.include, function);
  }
  if (!included) return "GPUOffloadInclude names none of its functions";
  return std::nullopt;
}

}  // namespace sunda
