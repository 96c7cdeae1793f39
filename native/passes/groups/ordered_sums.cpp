#include "passes/groups/ordered_sums.h"

#include <algorithm>
#include <bit>
#include <span>

namespace sunda::passes {
namespace {

using namespace ir;

std::span<Node* const> choicesOf(const Node& merge) {
  return std::span(merge.in).subspan(merge.op == Op::Select ? 1 : 0);
}

/// The nodes through which a value gets round the loop.
class Chain {
 public:
  Chain(Function& function, const ControlFlow& flow, Partition& partition, Node* phi)
      : function_(function), flow_(flow), partition_(partition), sum_{phi}, hasAdded_{{phi, false}} {}

  std::optional<OrderedSum> takeOut() {
    Node* last = sum_.phi->in.back();
    if (!follow(last) || !hasAdded_.at(last) || isUsedOtherwise()) return std::nullopt;
    for (size_t index = 0; index < (isFused_ == true ? 3 : 2); index++) {
      terms_.clear();
      sum_.terms.push_back(termOf(last, index));
    }
    for (Block* block : partition_.loop.blocks)
      std::erase_if(block->nodes, [&](const Node* node) { return hasAdded_.contains(node); });
    return sum_;
  }

 private:
  bool follow(Node* node) {
    if (hasAdded_.contains(node)) return true;
    const Loop& loop = partition_.loop;
    if (!loop.contains(node) || flow_.loopOf(node->block) != &loop || partition_.isSerial(node->block) ||
        !flow_.dominates(partition_.counted.body, node->block) || node->block == loop.header) {
      return false;
    }
    return node->isChoice() ? followMerge(node) : followAddition(node);
  }

  bool followMerge(Node* merge) {
    const auto isSerial = [&](const Block* block) { return partition_.isSerial(block->terminator()); };
    if (merge->op == Op::Select ? partition_.isSerial(merge->in[0])
                                : std::ranges::any_of(merge->block->predecessors, isSerial))
      return false;
    if (!std::ranges::all_of(choicesOf(*merge), [&](Node* each) { return follow(each); })) return false;
    hasAdded_[merge] = std::ranges::any_of(choicesOf(*merge), [&](const Node* each) { return hasAdded_.at(each); });
    return true;
  }

  bool followAddition(Node* node) {
    const auto isSerial = [&](const Node* each) { return partition_.isSerial(each); };
    const bool isFused = node->op == Op::Fma;
    if ((node->op != Op::Add && node->op != Op::Sub && !isFused) || std::ranges::count_if(node->in, isSerial) != 1)
      return false;
    Node* before = *std::ranges::find_if(node->in, isSerial);
    const bool isInPlace = node->op == Op::Add || before == (isFused ? node->in.back() : node->in.front());
    if (!isInPlace || isFused_.value_or(isFused) != isFused) return false;
    isFused_ = isFused;
    if (!follow(before) || hasAdded_.at(before)) return false;
    hasAdded_[node] = true;
    return true;
  }

  [[nodiscard]] bool isUsedOtherwise() const {
    bool isUsed = false;
    function_.forEachNode([&](const Node& user) {
      for (const Node* operand : user.in) {
        const bool isResult = operand == sum_.phi && !partition_.loop.contains(&user);
        isUsed = isUsed || (hasAdded_.contains(operand) && !hasAdded_.contains(&user) && !isResult);
      }
    });
    return isUsed;
  }

  Node* termOf(Node* node, size_t index) {
    if (!hasAdded_.at(node)) return sum_.neutral(function_.pool, index);
    if (const auto known = terms_.find(node); known != terms_.end()) return known->second;
    if (index == 0 && !node->isChoice()) return function_.pool.constant(Type::Boolean, 1);
    if (node->op == Op::Fma) return node->in[index - 1];
    if (node->op == Op::Add) return node->in[hasAdded_.contains(node->in[0]) ? 1 : 0];
    Node* term =
        node->op == Op::Sub ? function_.pool.make(Op::Neg, node->type, {node->in[1]}) : function_.pool.copy(*node);
    if (node->isChoice())
      std::ranges::transform(choicesOf(*node), term->in.end() - std::ssize(choicesOf(*node)),
                             [&](Node* each) { return termOf(each, index); });
    if (index == 0) term->type = Type::Boolean;
    term->block = node->block;
    node->block->nodes.insert(std::ranges::find(node->block->nodes, node), term);
    return terms_[node] = term;
  }

  Function& function_;
  const ControlFlow& flow_;
  Partition& partition_;
  OrderedSum sum_;
  std::unordered_map<const Node*, bool> hasAdded_;  ///< Of each node of the chain: whether it may, in this iteration.
  std::optional<bool> isFused_;
  std::unordered_map<const Node*, Node*> terms_;
};

}  // namespace

// Unlike zero, minus zero leaves a sum of either zero as it is.
Node* OrderedSum::neutral(Pool& pool, size_t index) const {
  if (index == 0) return pool.constant(Type::Boolean, 0);
  const double value = index == 1 ? -0.0 : 1;
  if (phi->type == Type::Float) return pool.constant(phi->type, std::bit_cast<uint32_t>(static_cast<float>(value)));
  return pool.constant(phi->type, phi->type == Type::Double ? std::bit_cast<int64_t>(value) : 0);
}

std::vector<OrderedSum> takeOutSums(Function& function, const ControlFlow& flow, Partition& partition) {
  std::vector<OrderedSum> sums;
  // Otherwise a round could have terms beyond the iteration that leaves the loop.
  if (!runsToItsLimit(partition.loop, partition.counted)) return sums;
  for (Node* phi : partition.loop.header->phis()) {
    if (phi == partition.counted.counter) continue;
    if (auto sum = Chain(function, flow, partition, phi).takeOut()) sums.push_back(std::move(*sum));
  }
  return sums;
}

}  // namespace sunda::passes
