#include "bytecode/linking.h"

#include <fmt/core.h>

#include <algorithm>

namespace sunda {
namespace {

template <class Member>
const Member* declared(const std::vector<Member>& members, std::string_view name, std::string_view descriptor) {
  for (const Member& member : members) {
    if (member.name == name && member.descriptor == descriptor) return &member;
  }
  return nullptr;
}

void addInterfaceMethods(const Class& type, std::string_view name, std::string_view descriptor,
                         std::vector<const Method*>& found) {
  for (const Class* parent : type.interfaces) {
    const Method* method = declared(parent->methods, name, descriptor);
    if (method && !method->flags.isPrivate() && !method->flags.isStatic() && std::ranges::count(found, method) == 0) {
      found.push_back(method);
    }
    addInterfaceMethods(*parent, name, descriptor, found);
  }
  if (type.super) addInterfaceMethods(*type.super, name, descriptor, found);
}

std::vector<const Method*> maximallySpecific(const Class& type, std::string_view name, std::string_view descriptor) {
  std::vector<const Method*> all;
  addInterfaceMethods(type, name, descriptor, all);
  std::vector<const Method*> specific = all;
  std::erase_if(specific, [&](const Method* method) {
    return std::ranges::any_of(
        all, [&](const Method* other) { return other != method && isSubtype(*other->owner, *method->owner); });
  });
  return specific;
}

const Method* onlyDefault(std::vector<const Method*> methods) {
  std::erase_if(methods, [](const Method* method) { return method->flags.isAbstract(); });
  return methods.size() == 1 ? methods.front() : nullptr;
}

bool inOnePackage(const Class& a, const Class& b) {
  auto package = [](std::string_view name) { return name.substr(0, name.rfind('/') + 1); };
  return a.loader == b.loader && package(a.name) == package(b.name);
}

bool overrides(const Method& method, const Method& base) {
  if (method.flags.isPrivate() || method.flags.isStatic() || base.flags.isPrivate()) return false;
  if (base.flags.isPublic() || base.flags.isProtected() || inOnePackage(*method.owner, *base.owner)) return true;
  for (const Class* between = method.owner->super; between && between != base.owner; between = between->super) {
    const Method* middle = declared(between->methods, base.name, base.descriptor);
    if (middle && overrides(method, *middle) && overrides(*middle, base)) return true;
  }
  return false;
}

}  // namespace

bool isSubtype(const Class& type, const Class& of) {
  if (&type == &of || of.name == "java/lang/Object") return true;
  if (type.isArray()) {
    if (!of.isArray()) return of.name == "java/lang/Cloneable" || of.name == "java/io/Serializable";
    return type.elementClass && of.elementClass && isSubtype(*type.elementClass, *of.elementClass);
  }
  if (type.super && isSubtype(*type.super, of)) return true;
  return std::ranges::any_of(type.interfaces, [&](const Class* parent) { return isSubtype(*parent, of); });
}

bool hasNoSubtypes(const Class& type) {
  if (type.isArray()) return !type.elementClass || hasNoSubtypes(*type.elementClass);
  return type.flags.isFinal();
}

const Field* resolveField(const Class& type, std::string_view name, std::string_view descriptor) {
  if (const Field* field = declared(type.fields, name, descriptor)) return field;
  for (const Class* parent : type.interfaces) {
    if (const Field* field = resolveField(*parent, name, descriptor)) return field;
  }
  return type.super ? resolveField(*type.super, name, descriptor) : nullptr;
}

const Method* resolveMethod(const Class& type, std::string_view name, std::string_view descriptor) {
  for (const Class* owner = &type; owner; owner = owner->super) {
    if (const Method* method = declared(owner->methods, name, descriptor)) return method;
  }
  const auto inherited = maximallySpecific(type, name, descriptor);
  if (const Method* method = onlyDefault(inherited)) return method;
  return inherited.empty() ? nullptr : inherited.front();
}

const Method* selectMethod(const Class& receiver, const Method& resolved) {
  if (resolved.flags.isPrivate()) return &resolved;
  for (const Class* owner = &receiver; owner; owner = owner->super) {
    const Method* method = declared(owner->methods, resolved.name, resolved.descriptor);
    if (method && overrides(*method, resolved)) return method->flags.isAbstract() ? nullptr : method;
  }
  return onlyDefault(maximallySpecific(receiver, resolved.name, resolved.descriptor));
}

std::vector<const Field*> instanceFields(const Class& type) {
  std::vector<const Field*> fields = type.super ? instanceFields(*type.super) : std::vector<const Field*>{};
  for (const Field& field : type.fields) {
    if (!field.flags.isStatic()) fields.push_back(&field);
  }
  return fields;
}

std::string displayName(const Class& type) {
  if (type.isArray()) {
    return (type.elementClass ? displayName(*type.elementClass) : std::string(nameOf(type.elementType))) + "[]";
  }
  // A hidden class's name ends in its address, which differs from run to run.
  std::string name = type.hidden ? type.name.substr(0, type.name.rfind("0x") - 1) : type.name;
  std::ranges::replace(name, '/', '.');
  return name;
}

std::string displayName(const Method& method) { return displayName(*method.owner) + "." + method.name; }

std::string sourceLine(const Method& method, const Code& code, uint32_t bci) {
  const LineNumber* best = nullptr;
  for (const LineNumber& entry : code.lines) {
    if (entry.start <= bci && (!best || entry.start >= best->start)) best = &entry;
  }
  if (!best || method.owner->sourceFile.empty()) return displayName(method);
  return fmt::format("{}:{}", method.owner->sourceFile, best->line);
}

}  // namespace sunda
