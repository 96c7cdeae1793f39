#include "frontend/intrinsics/mutability.h"

#include <algorithm>
#include <array>
#include <span>

#include "kernel/exit.h"

namespace sunda::frontend {
namespace {

constexpr int kDeepest = 4;
/// Their fields that are not final are caches, and their arrays are private.
constexpr auto kImmutable =
    std::to_array<std::string_view>({"java/lang/String", "java/math/BigInteger", "java/math/BigDecimal"});

bool isImmutable(Path& path, const Class& type) {
  const auto isConstant = [](const Field* field) { return field->flags.isFinal() && field->type != Type::Reference; };
  return std::ranges::count(kImmutable, type.name) > 0 ||
         (!type.isArray() && std::ranges::all_of(path.unit().fieldsOf(type), isConstant));
}

bool hasOnlyFinalFields(Path& path, const Class& type) {
  const auto isFinal = [](const Field* field) { return field->flags.isFinal(); };
  return !type.isArray() && std::ranges::all_of(path.unit().fieldsOf(type), isFinal);
}

bool isValue(Path& path, const Node* value, int depth) {
  if (value->type != Type::Reference || value->is(0)) return true;
  const Virtual* object = path.virtualOf(value);
  const Class* type = object ? object->type : value->stamp.exact ? value->stamp.type : nullptr;
  if (type && (isImmutable(path, *type) || (type->super && type->super->name == "java/lang/Enum"))) return true;
  return object && depth > 0 && hasOnlyFinalFields(path, *type) &&
         std::ranges::all_of(std::span(object->members).subspan(1),
                             [&](const Node* member) { return isValue(path, member, depth - 1); });
}

Node* mayChange(Path& path, Node* value, int depth) {
  ir::Builder ir = path.ir();
  if (value->type != Type::Reference) return ir.truth(false);
  const Virtual* object = path.virtualOf(value);
  if (object == nullptr) {
    const ir::Stamp& stamp = value->stamp;
    const bool isKnown = stamp.type != nullptr && (stamp.exact || stamp.type->flags.isFinal());
    if (!stamp.arena || (isKnown && isImmutable(path, *stamp.type))) return ir.truth(false);
    return stamp.heap ? ir.append(Op::InArena, Type::Boolean, {value}) : ir.truth(true);
  }
  if (isImmutable(path, *object->type)) return ir.truth(false);
  if (depth == 0 || !hasOnlyFinalFields(path, *object->type)) return ir.truth(true);
  Node* any = ir.truth(false);
  for (size_t i = 1; i < object->members.size(); i++) {
    any = ir.binary(Op::Or, any, mayChange(path, object->members[i], depth - 1));
  }
  return any;
}

}  // namespace

bool isValue(Path& path, const Node* value) { return isValue(path, value, kDeepest); }

std::optional<Node*> compileMayChange(Path& path, const Method& /*method*/, const std::vector<Node*>& in) {
  Node* answer = mayChange(path, in[0], kDeepest);
  return path.ir().select(answer, path.ir().intConstant(1), path.ir().intConstant(0));
}

std::optional<Node*> compileIsNew(Path& path, const Method& /*method*/, const std::vector<Node*>& in) {
  const Virtual* object = path.virtualOf(in[0]);
  const Node* alias = object != nullptr && object->materialised == nullptr ? object->alias() : nullptr;
  // A box's alias chooses between the shared one and none. Where paths have met, it is a phi.
  const bool isBox = alias != nullptr && alias->op == Op::Select && alias->in.back()->is(kFresh);
  return path.ir().intConstant(isBox || (alias != nullptr && alias->is(kFresh)) ? 1 : 0);
}

}  // namespace sunda::frontend
