#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "ir/control_flow.h"
#include "ir/graph.h"

namespace sunda::ir {
namespace {

class Verifier {
 public:
  explicit Verifier(Function& function) : function_(function), flow_(function) {
    function.forEachNode([&](const Node& node) { order_.emplace(&node, order_.size()); });
  }

  void run() const {
    for (const Block* block : function_.blocks) {
      if (block->nodes.empty()) throw std::logic_error("an empty block in " + function_.name);
      for (Node* node : block->nodes) checkNode(*block, *node);
    }
    for (const Loop& loop : flow_.loops()) {
      require(loop.header->predecessors.size() == 2 && !loop.contains(loop.preheader()), *loop.header->terminator(),
              "heads a loop without one way in and one way round");
    }
  }

 private:
  void require(bool holds, const Node& node, std::string_view fault) const {
    if (!holds) throw std::logic_error(fmt::format("{} {} of {} {}", nameOf(node.op), node.id, function_.name, fault));
  }

  void checkNode(const Block& block, Node& node) const {
    require(node.block == &block, node, "is in the wrong block");
    require((kindOf(node.op) == Kind::Terminates) == (&node == block.terminator()), node, "is misplaced");
    require((node.exit != nullptr) == (node.state != nullptr), node, "has no frame state");
    if (node.op != Op::Phi) return node.forEachOperand([&](const Node* operand) { checkUse(node, operand, node); });

    require(node.in.size() == block.predecessors.size(), node, "lacks an operand for a predecessor");
    for (size_t i = 0; i < node.in.size(); i++) {
      require(node.in[i]->type == node.type, node, "mixes types");
      checkUse(node, node.in[i], *block.predecessors[i]->terminator());
    }
  }

  void checkUse(const Node& user, const Node* operand, const Node& at) const {
    require(operand && operand->op != Op::Virtual && operand->type != Type::Void, user, "uses what is no value");
    if (kindOf(operand->op) == Kind::Floating) return;
    require(
        order_.contains(operand) && order_.at(operand) < order_.at(&at) && flow_.dominates(operand->block, at.block),
        user, "is not dominated by its operand");
  }

  Function& function_;
  ControlFlow flow_;
  std::unordered_map<const Node*, size_t> order_;
};

}  // namespace

void verify(Function& function) { Verifier(function).run(); }

}  // namespace sunda::ir
