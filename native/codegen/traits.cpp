#include "codegen/traits.h"

#include <algorithm>
#include <utility>

namespace sunda::codegen {

bool needsRoom(const ir::Program& program) {
  bool found = program.info.spread && program.info.spread->hasTiles;
  for (const auto& function : program.functions) {
    if (function->role == ir::Function::Role::Group) continue;
    function->forEachNode([&](const ir::Node& node) { found = found || node.unroll > 0; });
  }
  return found;
}

bool onlyAdds(const ir::Program& program) {
  if (program.info.foldWords == 0 || program.functions[1]->blocks.size() > 1) return false;
  const ir::Node* end = program.functions[1]->entry()->terminator();
  bool adds = end->op == ir::Op::Return && end->in.size() == program.info.foldWords;
  for (size_t i = 0; adds && i < end->in.size(); i++) {
    auto isWord = [&](size_t side) {
      const ir::Node* operand = end->in[i]->in[side];
      return operand->op == ir::Op::Parameter && std::cmp_equal(operand->value, side * end->in.size() + i);
    };
    adds = end->in[i]->op == ir::Op::Add && isWord(0) && isWord(1);
  }
  return adds && std::ranges::none_of(program.functions[1]->entry()->nodes,
                                      [](const ir::Node* node) { return node->exit != nullptr; });
}

bool isLight(const ir::Program& program) {
  constexpr size_t kMostNodes = 64;
  size_t nodes = 0;
  program.forEachNode([&](const ir::Node& node) { nodes += node.exit ? kMostNodes : 1; });
  return program.info.foldWords > 0 && !program.info.hasLoops && nodes <= kMostNodes;
}

}  // namespace sunda::codegen
