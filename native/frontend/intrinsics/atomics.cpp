// The atomic classes' loops of compare-and-set, as the single updates that they are if their operator is a plain one.
#include "bytecode/linking.h"
#include "bytecode/reduction_operator.h"
#include "frontend/intrinsics/intrinsics.h"
#include "frontend/intrinsics/off_heap.h"
#include "frontend/state/type_tests.h"

namespace sunda::frontend {
namespace {

std::optional<Merge> mergeOf(Path& path, Node* function, Type type) {
  using Kind = ReductionOperator::Kind;
  const Class* known = isNull(path, function)->is(0) ? knownClass(path, function) : nullptr;
  const auto found = known ? reductionOperatorOf(path.unit().classes, *known) : std::nullopt;
  if (!found || !found->isPlain || found->type != type) return std::nullopt;
  switch (found->kind) {
    case Kind::Add: return Merge::Add;
    case Kind::And: return Merge::And;
    case Kind::Or: return Merge::Or;
    case Kind::Xor: return Merge::Xor;
    case Kind::Min: return Merge::Min;
    case Kind::Max: return Merge::Max;
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Node*> compileAccumulation(Path& path, const Method& method, const std::vector<Node*>& arguments) {
  const Class& owner = *method.owner;
  const bool isAdder = owner.name.ends_with("/DoubleAdder");
  const bool isStriped = isAdder || owner.name.ends_with("/LongAccumulator");
  Node* operand = arguments.at(arguments.size() - (isStriped ? 1 : 2));
  const Type type = isStriped ? Type::Long : operand->type;
  std::optional<Merge> merge = Merge::FloatingAdd;
  if (!isAdder)
    merge = mergeOf(path, isStriped ? loadNamed(path, arguments[0], owner, "function") : arguments.back(), type);
  if (!merge) return std::nullopt;

  // The JVM's threads update a striped sum's base atomically too, and move to their cells if it is contended.
  const Field* field = resolveField(owner, isStriped ? "base" : "value", type == Type::Long ? "J" : "I");
  Place place = field ? fieldPlace(path, arguments[0], *field)
                      : elementPlace(path, loadNamed(path, arguments[0], owner, "array"), arguments[1], type);
  place.isVolatile = true;
  Node* old = updateAtomically(path, place, *merge, operand);
  return isStriped ? nullptr : method.name.starts_with("get") ? old : merged(path, *merge, old, operand);
}

}  // namespace sunda::frontend
