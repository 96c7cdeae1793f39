#include "frontend/state/linkage.h"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/linking.h"
#include "frontend/state/library.h"

namespace sunda::frontend {
namespace {

/// A class whose initialisation would run no code need not wait for it: nobody can tell.
const Class* firstToInitialise(Classes& classes, const Class& type, bool asParent) {
  const bool hasDefaults = std::ranges::any_of(
      type.methods, [](const Method& method) { return !method.flags.isAbstract() && !method.flags.isStatic(); });
  if (!asParent || !type.flags.isInterface() || hasDefaults) {
    if (classes.isInitialised(type)) return nullptr;
    if (std::ranges::count(type.methods, "<clinit>", &Method::name) > 0) return &type;
  }
  for (const Class* parent : type.interfaces) {
    if (const Class* found = firstToInitialise(classes, *parent, true)) return found;
  }
  return type.super ? firstToInitialise(classes, *type.super, true) : nullptr;
}

[[noreturn]] void cannotLink(Path& path, const Constant& reference) {
  path.exit(Reason::Unlinked, fmt::format("uses {}.{}, which cannot be linked", reference.className, reference.name));
}

}  // namespace

const Class& linkClass(Path& path, std::string_view name) {
  const Class* type = path.unit().classes.find(path.method().owner, name);
  if (!type) path.exit(Reason::Unlinked, fmt::format("uses {}, which cannot be loaded", name));
  return *type;
}

const Class& linkClass(Path& path, uint16_t index) {
  return linkClass(path, path.unit().classes.constant(path.method(), index).className);
}

const Class& arrayOf(Path& path, const Class& element) {
  const Class* type =
      path.unit().classes.find(&element, element.isArray() ? "[" + element.name : "[L" + element.name + ";");
  if (!type) path.exit(Reason::Unlinked, "makes an array of " + displayName(element));
  return *type;
}

const Field& linkField(Path& path, uint16_t index, bool isStatic) {
  const Constant reference = path.unit().classes.constant(path.method(), index);
  const Field* field = resolveField(linkClass(path, reference.className), reference.name, reference.descriptor);
  if (!field || field->flags.isStatic() != isStatic) cannotLink(path, reference);
  if (isStatic) requireInitialised(path, *field->owner);
  return *field;
}

const Method& linkMethod(Path& path, const Constant& reference, bool isStatic) {
  const Class& type = linkClass(path, reference.className);
  if (belongsOnJvm(type)) path.exit(Reason::Unsupported, fmt::format("calls {}.{}", displayName(type), reference.name));
  const Class& object = *path.unit().classes.find(nullptr, "java/lang/Object");
  const Method* method = resolveMethod(type.isArray() ? object : type, reference.name, reference.descriptor);
  if (!method) method = resolveMethod(object, reference.name, reference.descriptor);
  if (!method || method->flags.isStatic() != isStatic) cannotLink(path, reference);
  return *method;
}

void requireInitialised(Path& path, const Class& type) {
  Classes& classes = path.unit().classes;
  if (type.name.starts_with("sunda/substitutes/")) return classes.initialise(type);
  const Class* waiting = firstToInitialise(classes, type, false);
  if (!waiting) return;
  // A nested stream that Sunda runs never uses these, so they would wait for ever. Their initialisers only make
  // constants.
  if (type.name.starts_with("java/util/stream/")) return classes.initialise(type);
  path.exit(Reason::Uninitialised, fmt::format("uses {}, which is not yet initialised", displayName(*waiting)));
}

Node* mirrorOf(Path& path, const Class& type) {
  path.unit().dependOn(type);
  return path.unit().arguments.mirror(type);
}

}  // namespace sunda::frontend
