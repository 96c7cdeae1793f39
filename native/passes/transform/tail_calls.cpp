// A method that goes down a tree often ends by calling itself. As a loop, vector lanes that have gone different ways
// meet again at its head, where calls would take each set of them in turn.
//
// The frames that are left out would only have passed the result on. The function must have no effect, since an exit
// may start its call again.
#include "passes/transform/tail_calls.h"

#include <algorithm>
#include <utility>

#include "ir/builder.h"
#include "kernel/launch.h"

namespace sunda::passes {
namespace {

using namespace ir;

/// Whether the block's terminator leads to a Return of the value, and to nothing else.
bool returns(const Block* block, const Node* value) {
  const Node* last = block->terminator();
  if (last->op == Op::Return) return last->in.empty() || last->in.front() == value;
  if (last->op != Op::Jump) return false;
  const Block* next = block->successors.front();
  const std::vector<Node*> phis = next->phis();
  const auto passed =
      std::ranges::find(phis, value, [&](const Node* phi) { return phi->in[next->indexOfPredecessor(block)]; });
  return next->nodes.size() == phis.size() + 1 && returns(next, passed == phis.end() ? value : *passed);
}

bool isTailCall(const Function& function, const Node& call) {
  return call.callee == &function && !call.exit->mayBeCaught && *(call.block->nodes.end() - 2) == &call &&
         returns(call.block, &call);
}

/// Or none, unless all its calls are.
std::vector<Node*> tailCallsOf(const Function& function) {
  std::vector<Node*> calls;
  bool isLoop = function.role == Function::Role::Callee;
  function.forEachNode([&](Node& node) {
    if (node.op == Op::Call) calls.push_back(&node);
    isLoop =
        isLoop && (node.op == Op::Call ? isTailCall(function, node)
                                       : kindOf(node.op) != Kind::Acts || node.op == Op::Guard || node.op == Op::Poll);
  });
  return isLoop ? calls : std::vector<Node*>{};
}

}  // namespace

void loopTailCalls(Function& function) {
  const std::vector<Node*> calls = tailCallsOf(function);
  if (calls.empty()) return;
  Block* header = function.entry();
  Builder entry(function, function.addBlock());
  std::rotate(function.blocks.begin(), function.blocks.end() - 1, function.blocks.end());
  Builder latch(function, function.addBlock());
  std::vector<Node*> parameters;
  function.forEachNode([&](Node& node) {
    if (node.op == Op::Parameter) parameters.push_back(&node);
  });
  for (Node* parameter : parameters) {
    std::erase(parameter->block->nodes, parameter);
    Node* first = entry.append(function.pool.copy(*parameter));
    const auto passesOn = [&](const Node* call) { return call->in.at(parameter->value) == parameter; };
    if (std::ranges::all_of(calls, passesOn)) {
      parameter->replacement = first;
      continue;
    }
    Node* next = latch.phi(parameter->type);
    next->stamp = parameter->stamp;
    for (const Node* call : calls) next->in.push_back(call->in.at(parameter->value));
    parameter->op = Op::Phi;
    parameter->in = {first, next};
    parameter->block = header;
    header->nodes.insert(header->nodes.begin(), parameter);
  }
  // A recursion without end must still overflow the JVM's stack.
  Node* depth = function.pool.make(Op::Phi, Type::Int, {entry.intConstant(0)});
  depth->block = header;
  header->nodes.insert(header->nodes.begin(), depth);
  depth->in.push_back(latch.binary(Op::Add, depth, latch.intConstant(1)));
  function.forEachNode([&](Node& node) {
    if (node.op != Op::StackHasRoom) return;
    node.op = Op::Less;
    node.in = {depth, entry.intConstant(kCallDepth)};
  });

  entry.jump(header);
  for (const Node* call : calls) {
    for (Block* next : std::exchange(call->block->successors, {})) next->removePredecessor(call->block);
    call->block->nodes.resize(call->block->nodes.size() - 2);
    Builder(function, call->block).jump(latch.block);
  }
  latch.jump(header);
  function.applyReplacements();
  function.sortBlocks();
}

}  // namespace sunda::passes
