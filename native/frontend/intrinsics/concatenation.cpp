#include "frontend/intrinsics/concatenation.h"

#include <algorithm>

#include "bytecode/linking.h"
#include "frontend/state/temporaries.h"

namespace sunda::frontend {
namespace {

const Class* helper(Path& path, std::string_view suffix) {
  Classes& classes = path.unit().classes;
  const Class* type = classes.find(nullptr, "sunda/substitutes/Concatenation" + std::string(suffix));
  if (type != nullptr) classes.initialise(*type);
  return type;
}

std::string_view operandClassFor(std::string_view descriptor) {
  switch (descriptor.front()) {
    case 'B':
    case 'S':
    case 'I': return "$OfInt";
    case 'J': return "$OfLong";
    case 'C': return "$OfChar";
    case 'Z': return "$OfBoolean";
    case 'F': return "$OfFloat";
    case 'D': return "$OfDouble";
    default: return "$OfObject";
  }
}

void setField(Path& path, Node* holder, std::string_view name, Node* value) {
  Virtual& object = *path.virtualOf(holder);
  const auto& fields = path.unit().fieldsOf(*object.type);
  object.members.at(1 + (std::ranges::find(fields, name, &Field::name) - fields.begin())) = value;
}

}  // namespace

std::optional<Concatenation> beginConcatenation(Path& path, const Constant& site, uint16_t index) {
  Compilation& unit = path.unit();
  const Class* joiner = site.name == "makeConcatWithConstants" ? helper(path, "") : nullptr;
  if (joiner == nullptr || unit.classes.string(path.method(), index) == nullptr) {
    return std::nullopt;
  }
  const Signature signature(site.descriptor);
  const std::vector<Node*> values = path.peek(signature.parameters.size());
  Node* last = newVirtual(path, *helper(path, "$None"));
  for (size_t i = 0; i < values.size(); i++) {
    Node* operand = newVirtual(path, *helper(path, operandClassFor(signature.parameters[i])));
    setField(path, operand, "previous", last);
    setField(path, operand, "value", values[i]);
    last = operand;
  }
  path.replace(values.size(), nullptr);
  const Method& join = *std::ranges::find(joiner->methods, "join", &Method::name);
  return Concatenation{unit.flowOf(join), {unit.arguments.string(path.method(), index), last}};
}

}  // namespace sunda::frontend
