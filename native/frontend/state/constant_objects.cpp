#include "frontend/state/constant_objects.h"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/linking.h"
#include "frontend/state/linkage.h"

namespace sunda::frontend {
namespace {

constexpr std::string_view kPackage = "jdk/incubator/vector/";

bool isEnum(const Class& type) { return type.super && (type.super->name == "java/lang/Enum" || isEnum(*type.super)); }

bool isLayout(const Class& type) {
  return isLibrary(type) &&
         (type.name.starts_with("jdk/internal/foreign/layout/") || type.name == "java/nio/ByteOrder");
}

/// The Vector API fills its caches on first use, which the JVM must do.
Node* constantObject(Path& path, Node* argument, bool isCache) {
  Compilation& unit = path.unit();
  Object object = unit.arguments.sample(argument);
  if (!object && isCache) path.exit(Reason::Uninitialised, "uses a part of the Vector API for the first time");
  if (!object) return path.ir().null();
  const Class& type = unit.classes.classOf(object);
  const Class* mirrored = type.name == "java/lang/Class" ? unit.classes.mirroredBy(object) : nullptr;
  if (mirrored) return mirrorOf(path, *mirrored);
  argument->stamp = {.type = &type, .exact = true, .nonNull = true, .heap = true};
  unit.constants.insert(argument);
  return argument;
}

Node* constantElement(Path& path, const Place& place) {
  Compilation& unit = path.unit();
  Object array = unit.arguments.sample(place.holder);
  if (place.type == Type::Reference)
    return constantObject(path, unit.arguments.element(place.holder, place.index), true);
  Object box = unit.classes.elementOf(array, static_cast<int32_t>(place.index->value));
  const Field& value = *instanceFields(unit.classes.classOf(box)).front();
  return path.ir().constant(widened(place.type), static_cast<int64_t>(unit.classes.primitiveIn(box, value)));
}

/// Whether the object that a constant field holds has only constant fields or elements itself.
bool isImmutable(Compilation& unit, const Field& field, Object object) {
  if (isOfVectorApi(*field.owner) || isLayout(*field.owner)) return true;
  const Class* type = object && field.flags.isStatic() ? &unit.classes.classOf(object) : nullptr;
  return type && (isEnum(*type) || isOfVectorApi(*type) || isLayout(*type) || type->name == "java/lang/Class");
}

}  // namespace

bool isOfVectorApi(const Class& type) {
  return isLibrary(type) && (type.name.starts_with(kPackage) || type.name.starts_with("jdk/internal/vm/vector/"));
}

bool isInVectorApi(const Path& path) {
  return std::ranges::any_of(path.frames, [](const Frame& frame) { return isOfVectorApi(*frame.method().owner); });
}

bool hasCheckedLanes(Path& path) {
  const bool accesses = std::ranges::any_of(path.frames, [](const Frame& frame) {
    const Method& method = frame.method();
    return method.owner->name == "jdk/internal/vm/vector/VectorSupport" &&
           (method.name == "load" || method.name == "store");
  });
  if (!accesses) return false;
  Classes& classes = path.unit().classes;
  const Class* checks = classes.find(nullptr, fmt::format("{}VectorIntrinsics", kPackage));
  const Field* mode = checks ? resolveField(*checks, "VECTOR_ACCESS_OOB_CHECK", "I") : nullptr;
  return mode && classes.primitiveIn(classes.mirror(*checks), *mode) != 0;
}

Node* loadConstant(Path& path, const Place& place) {
  Compilation& unit = path.unit();
  const bool isOfConstant = unit.constants.contains(place.holder);
  if (!place.field) return isOfConstant && place.index->isConstant() ? constantElement(path, place) : nullptr;
  const Field& field = *place.field;
  const bool isCache =
      isOfConstant && isOfVectorApi(*field.owner) && !field.flags.isFinal() && field.type == Type::Reference;
  if (!isCache && !(field.flags.isFinal() && (field.flags.isStatic() || isOfConstant))) return nullptr;
  Object holder = unit.arguments.sample(place.holder);
  if (field.type != Type::Reference) {
    const uint64_t word = unit.classes.primitiveIn(holder, field);
    // Memory off the heap is found through an argument.
    if (field.type == Type::Long && looksLikeAddress(word)) return nullptr;
    return path.ir().constant(widened(field.type), static_cast<int64_t>(word));
  }
  if (!isImmutable(unit, field, unit.classes.referenceIn(holder, field))) return nullptr;
  return constantObject(path, unit.arguments.field(place.holder, field, {}), isCache);
}

Node* asConstant(Path& path, Node* value) {
  Compilation& unit = path.unit();
  Object object = value->op == Op::Argument && !unit.constants.contains(value) ? unit.arguments.sample(value) : nullptr;
  if (!object || !isOfVectorApi(unit.classes.classOf(object))) return value;
  // Both kinds are nested in the class that has them as constants.
  const std::string& name = unit.classes.classOf(object).name;
  const Class& owner = linkClass(path, name.substr(0, name.find('$')));
  for (const Field& field : owner.fields) {
    if (!field.flags.isStatic() || !field.flags.isFinal() || field.type != Type::Reference) continue;
    if (!unit.classes.isSame(unit.classes.referenceIn(unit.classes.mirror(owner), field), object)) continue;
    Node* constant = loadField(path, mirrorOf(path, owner), field);
    path.guard(path.ir().test(Op::Equal, value, constant), Reason::Unsupported,
               "uses another species or operator than it did");
    return constant;
  }
  return value;
}

}  // namespace sunda::frontend
