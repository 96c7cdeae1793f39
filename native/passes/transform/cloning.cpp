#include "passes/transform/cloning.h"

#include <algorithm>
#include <map>

#include "ir/builder.h"

namespace sunda::passes {
namespace {

using namespace ir;

class Cloner {
 public:
  Cloner(Function& function, const Loop& loop) : function_(function), loop_(loop) {}

  Block* run() {
    std::vector<Node*> outside;
    function_.forEachNode([&](Node& node) {
      if (!loop_.contains(&node)) outside.push_back(&node);
    });
    Block* preheader = blocks_[loop_.preheader()] = function_.addBlock();
    for (const Block* block : loop_.blocks) {
      Block* copy = blocks_[block] = function_.addBlock();
      copy->cold = block->cold;
      copies_.insert(copy);
      for (const Node* node : block->nodes)
        (nodes_[node] = copy->nodes.emplace_back(function_.pool.copy(*node)))->block = copy;
    }
    for (const Block* block : loop_.blocks) connect(*block);
    Builder(function_, preheader).append(Op::Jump, Type::Void);
    preheader->successors = {blocks_.at(loop_.header)};
    for (Node* node : outside) repair(*node);
    return preheader;
  }

 private:
  void connect(const Block& block) {
    Block* copy = blocks_.at(&block);
    for (Node* node : copy->nodes) {
      node->forEachOperand([&](Node*& operand) { operand = loop_.contains(operand) ? nodes_.at(operand) : operand; });
    }
    for (const Block* predecessor : block.predecessors) copy->predecessors.push_back(blocks_.at(predecessor));
    for (Block* successor : block.successors) {
      if (loop_.contains(successor)) {
        copy->successors.push_back(blocks_.at(successor));
        continue;
      }
      for (Node* phi : successor->phis()) phi->in.push_back(phi->in[successor->indexOfPredecessor(&block)]);
      copy->addSuccessor(successor);
    }
  }

  void repair(Node& user) {
    size_t position = 0;
    user.forEachOperand([&](Node*& operand) {
      Block* at = user.op == Op::Phi ? user.block->predecessors[position++] : user.block;
      if (loop_.contains(operand)) operand = valueIn(at, operand);
    });
  }

  /// The original dominates its uses, so every way back from one ends in the loop or in its copy.
  Node* valueIn(Block* block, Node* original) {
    while (!loop_.contains(block) && !copies_.contains(block) && block->predecessors.size() == 1)
      block = block->predecessors.front();
    if (loop_.contains(block)) return original;
    if (copies_.contains(block)) return nodes_.at(original);
    Node*& phi = phis_[{block, original}];
    if (phi) return phi;
    phi = Builder(function_, block).phi(original->type);
    phi->stamp = original->stamp;
    for (Block* predecessor : block->predecessors) phi->in.push_back(valueIn(predecessor, original));
    return phi;
  }

  Function& function_;
  const Loop& loop_;
  std::unordered_map<const Block*, Block*> blocks_;
  std::unordered_set<const Block*> copies_;
  std::unordered_map<const Node*, Node*> nodes_;
  std::map<std::pair<const Block*, const Node*>, Node*> phis_;
};

}  // namespace

Block* cloneLoop(Function& function, const Loop& loop) { return Cloner(function, loop).run(); }

void cloneBody(const Function& from, Function& to) {
  std::unordered_map<const Block*, Block*> blocks;
  std::unordered_map<const Node*, Node*> nodes;
  for (const Block* block : from.blocks) blocks[block] = to.addBlock();
  from.forEachNode(
      [&](const Node& node) { Builder(to, blocks.at(node.block)).append(nodes[&node] = to.pool.copy(node)); });
  to.forEachNode([&](Node& node) {
    node.forEachOperand([&](Node*& operand) { operand = nodes.contains(operand) ? nodes.at(operand) : operand; });
  });
  for (const Block* block : from.blocks) {
    for (const Block* predecessor : block->predecessors)
      blocks.at(block)->predecessors.push_back(blocks.at(predecessor));
    for (const Block* successor : block->successors) blocks.at(block)->successors.push_back(blocks.at(successor));
  }
}

void insertBefore(const Node* node, Block& scratch) {
  std::vector<Node*>& nodes = node->block->nodes;
  for (Node* moved : scratch.nodes) moved->block = node->block;
  nodes.insert(std::ranges::find(nodes, node), scratch.nodes.begin(), scratch.nodes.end());
  scratch.nodes.clear();
}

Block* splitEdge(Function& function, Block* from, Block* to) {
  Block* middle = function.addBlock();
  Builder(function, middle).append(Op::Jump, Type::Void);
  middle->predecessors = {from};
  middle->successors = {to};
  std::ranges::replace(from->successors, to, middle);
  std::ranges::replace(to->predecessors, from, middle);
  return middle;
}

}  // namespace sunda::passes
