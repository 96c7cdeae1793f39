#include "frontend/outlining.h"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/linking.h"
#include "frontend/calls.h"
#include "frontend/state/temporaries.h"

namespace sunda::frontend {
namespace {

using Activation = Compilation::Activation;

// Sizes are in bytecodes.
constexpr uint32_t kTrivialMethod = 30;
constexpr uint32_t kShareOfOneMethod = 4000;
constexpr uint32_t kRoomyKernel = 12'000;
constexpr size_t kDeepestInlining = 48;
constexpr uint32_t kReentries = 8;
constexpr uint32_t kLibraryReentries = 40;

bool canBeCalled(Path& path, const Method& method) {
  return !path.inRegion() && method.name != "<init>" && path.unit().classes.canResume(method);
}

Activation* innermostActivation(Compilation& unit, const Method& method) {
  const auto found = std::find_if(unit.activations.rbegin(), unit.activations.rend(),
                                  [&](const Activation& each) { return each.method == &method; });
  return found == unit.activations.rend() ? nullptr : &*found;
}

/// Whether entering the method again gets somewhere that the compiler can see: a constant counts down, or the same
/// code serves another stage or function object.
bool progresses(Path& path, const Activation& outer, const Activation& inner) {
  Compilation& unit = path.unit();
  for (size_t i = 0; i < inner.arguments.size(); i++) {
    const Node* before = outer.arguments[i];
    const Node* now = inner.arguments[i];
    if (before == now) continue;
    if (now->type == Type::Int && now->isConstant() && before->isConstant()) return true;
    if (now->isConstant() && inner.method->owner->name.starts_with("java/util/stream/")) return true;
    if (inner.virtualTypes[i] && (inner.virtualTypes[i] != outer.virtualTypes[i] || isLibrary(*inner.method->owner)))
      return true;
    Object sample = now->op == Op::Argument ? unit.arguments.sample(now) : nullptr;
    if (sample && (unit.classes.classOf(sample).hidden || inner.method->owner->name.starts_with("java/util/stream/")))
      return true;
  }
  return false;
}

/// A callee is compiled for the very arguments that all its callers pass on, and otherwise for their stamps.
Compilation::Callee describe(Path& path, const Method& method, const std::vector<Node*>& arguments) {
  const Activation* outer = innermostActivation(path.unit(), method);
  Compilation::Callee callee{&method};
  for (size_t i = 0; i < arguments.size(); i++) {
    Node* value = arguments[i];
    const bool uniform =
        value->op == Op::Argument && value->type == Type::Reference && (!outer || outer->arguments[i] == value);
    ir::Stamp stamp = value->stamp;
    stamp.nonNull = i == 0 && !method.flags.isStatic();
    if (value->type == Type::Reference && !stamp.isObject()) stamp.heap = true;
    callee.parameters.emplace_back(uniform ? value : nullptr, uniform ? ir::Stamp{} : stamp);
  }
  return callee;
}

ir::Function& compileCallee(Path& caller, const MethodFlow& flow, Compilation::Callee callee,
                            std::vector<Node*> arguments) {
  Compilation& unit = caller.unit();
  for (const Compilation::Callee& known : unit.callees) {
    if (known.method == callee.method && known.parameters == callee.parameters) return *known.function;
  }
  ir::Function& function =
      unit.addFunction(ir::Function::Role::Callee, fmt::format("{}#{}", displayName(flow.method), unit.callees.size()));
  callee.function = &function;
  unit.callees.push_back(callee);
  if (const Type result = typeOf(Signature(flow.method.descriptor).result); result != Type::Void)
    function.results = {widened(result)};

  Path path(unit, function);
  for (size_t i = 0; i < arguments.size(); i++) {
    if (callee.parameters[i].first) continue;
    Node* parameter = path.ir().append(Op::Parameter, arguments[i]->type);
    parameter->value = static_cast<int64_t>(function.parameters.size());
    parameter->stamp = callee.parameters[i].second;
    function.parameters.push_back(parameter->type);
    unit.samples.addSource(parameter, std::exchange(arguments[i], parameter));
  }
  parseRoot(std::move(path), flow, arguments);
  return function;
}

}  // namespace

Activation activationOf(Path& path, const Method& method, const std::vector<Node*>& arguments) {
  Activation activation{.method = &method, .arguments = arguments, .sizeBefore = path.unit().size};
  if (!path.frames.empty()) activation.call = path.frame().position();
  for (const Node* argument : arguments) {
    const Virtual* object = path.virtualOf(argument);
    activation.virtualTypes.push_back(object ? object->type : nullptr);
  }
  return activation;
}

bool shouldInline(Path& path, const MethodFlow& flow, const std::vector<Node*>& arguments) {
  Compilation& unit = path.unit();
  const Method& method = flow.method;
  if (path.frames.size() >= kDeepestInlining) return false;
  if (const Activation* outer = innermostActivation(unit, method)) {
    if (!progresses(path, *outer, activationOf(path, method, arguments))) return false;
    Activation& outermost = *std::ranges::find(unit.activations, &method, &Activation::method);
    return outermost.reentries++ < (isLibrary(*method.owner) ? kLibraryReentries : kReentries);
  }
  if (flow.bytecodes.size() <= kTrivialMethod || !canBeCalled(path, method)) return true;
  // The stages must stay in the item, since only that can give a value to the fold.
  if (method.owner->name.starts_with("java/util/stream/") || method.owner->name.starts_with("sunda/runtime/"))
    return true;
  return unit.inlined[&method] < kShareOfOneMethod && unit.size < kRoomyKernel;
}

void callOutOfLine(Path& path, const MethodFlow& flow, std::vector<Node*> arguments) {
  Compilation& unit = path.unit();
  const Method& method = flow.method;
  if (!canBeCalled(path, method)) {
    path.exit(Reason::Stack, fmt::format("calls {} recursively, in a constructor or a reduction", displayName(method)));
  }
  for (Node*& argument : arguments) argument = materialise(path, argument);
  Node* room = path.ir().append(Op::StackHasRoom, Type::Boolean);
  path.exitHere(path.ir().append(Op::Guard, Type::Void, {room}), Reason::Stack, "runs out of stack");
  // Recursion can take as long as any loop.
  path.exitHere(path.ir().append(Op::Poll, Type::Void), Reason::Poll, "was asked to leave");

  const Compilation::Callee callee = describe(path, method, arguments);
  ir::Function& function = compileCallee(path, flow, callee, arguments);
  Node* call = path.ir().append(Op::Call, function.results.empty() ? Type::Void : function.results.front());
  call->callee = &function;
  for (size_t i = 0; i < arguments.size(); i++) {
    if (!callee.parameters[i].first) call->in.push_back(arguments[i]);
  }
  call->stamp = unit.declared(*method.owner, Signature(method.descriptor).result, {.arena = true});
  function.forEachNode([&](const Node& node) {
    if (node.op == Op::Return && !node.in.empty()) unit.samples.addSource(call, node.in.front());
  });

  path.replace(arguments.size(), nullptr);
  path.exitHere(call, Reason::Unwind, "calls " + displayName(method));
  path.effect(nullptr);
  path.deferred.clear();
  path.replace(0, call->type == Type::Void ? nullptr : call);
  path.frame().moveTo(path.frame().at + 1);
}

}  // namespace sunda::frontend
