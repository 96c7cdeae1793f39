// A method that goes down a tree often ends by calling itself. As a loop, vector lanes that have gone different ways
// meet again at its head, where calls would take each set of them in turn.
//
// The frames that are left out would only have passed the result on. The function must have no effect, since an exit
// may start its call again.
#include "passes/transform/tail_calls.h"

#include <algorithm>

#include "ir/builder.h"
#include "kernel/launch.h"

namespace sunda::passes {
namespace {

using namespace ir;

bool isTailCall(const Function& function, const Node& call) {
  const std::vector<Node*>& nodes = call.block->nodes;
  const Node* last = nodes.back();
  return call.callee == &function && !call.exit->mayBeCaught && last->op == Op::Return &&
         nodes[nodes.size() - 2] == &call &&
         std::ranges::all_of(last->in, [&](const Node* result) { return result == &call; });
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
    call->block->nodes.resize(call->block->nodes.size() - 2);
    Builder(function, call->block).jump(latch.block);
  }
  latch.jump(header);
  function.applyReplacements();
  function.sortBlocks();
}

}  // namespace sunda::passes
