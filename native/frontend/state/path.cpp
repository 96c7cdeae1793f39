#include "frontend/state/path.h"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/linking.h"

namespace sunda::frontend {

using Role = ir::Function::Role;

namespace {

/// A `finally` block throws again.
bool catches(const Frame& frame) {
  const uint32_t bci = frame.position().bci;
  return std::ranges::any_of(frame.flow->code.handlers, [&](const ExceptionHandler& handler) {
    return handler.catchType != 0 && handler.covers(bci);
  });
}

}  // namespace

void Frame::moveTo(uint32_t index) {
  at = index;
  for (size_t local = 0; local < flow->code.maxLocals; local++) {
    if (!flow->isLive(index, local)) locals[local] = nullptr;
  }
}

Path::Path(Compilation& unit, ir::Function& function) : block(function.addBlock()), unit_(&unit), function_(&function) {
  if (function.role == Role::Callee) return;
  lastEffect = std::make_shared<ResumePoint>(ResumePoint{.state = std::make_shared<State>()});
  if (function.role == Role::Combine) region = lastEffect;
}

void Path::push(Node* value) {
  frame().stack.push_back(value);
  if (takesTwoSlots(value->type)) frame().stack.push_back(nullptr);
}

Node* Path::pop() {
  std::vector<Node*>& stack = frame().stack;
  if (!stack.back()) stack.pop_back();
  Node* value = stack.back();
  stack.pop_back();
  return value;
}

std::vector<Node*> Path::peek(size_t count) const {
  std::vector<Node*> values(count);
  for (auto slot = frames.back().stack.rbegin(); count > 0; ++slot) {
    if (*slot) values[--count] = *slot;
  }
  return values;
}

void Path::replace(size_t count, Node* result) {
  for (; count > 0; count--) pop();
  if (result) push(result);
}

void Path::enter(const MethodFlow& flow, const std::vector<Node*>& arguments) {
  if (!frames.empty()) frame().moveTo(frame().at);
  frames.push_back({.flow = &flow, .resumable = flow.method.name != "<init>" && unit_->classes.canResume(flow.method)});
  for (Node* argument : arguments) push(argument);
  frame().locals.swap(frame().stack);
  frame().locals.resize(flow.code.maxLocals);
  frame().moveTo(0);
  unit_->dependOn(*flow.method.owner);
}

void Path::leave(Node* result) {
  frames.pop_back();
  if (!inRegion()) {
    region = nullptr;
    regionMark = nullptr;
  }
  replace(0, result);
  frame().moveTo(frame().at + 1);
}

Path Path::fork() const {
  Path copy = *this;
  copy.block = function_->addBlock();
  block->addSuccessor(copy.block);
  return copy;
}

Node* Path::addVirtual(Virtual object) {
  Node* name = function_->pool.make(Op::Virtual, Type::Reference);
  name->value = name->id;
  unit_->dependOn(*object.type);
  objects.emplace(name->value, std::move(object));
  return name;
}

Virtual* Path::virtualOf(const Node* value) { return value->op == Op::Virtual ? &objects.at(value->value) : nullptr; }

bool Path::inRegion() const {
  return function_->role == Role::Combine || !std::ranges::all_of(frames, &Frame::resumable);
}

void Path::beginRegion() {
  if (inRegion()) return;
  region = here();
  if (frames.empty() || !unit_->facts.markedRegions.contains(frame().position())) return;
  regionMark = ir().append(Op::ArenaMark, Type::Long);
  // The JVM makes any other store.
  unit_->continuations.push_back(continuationOf(*this));
}

std::shared_ptr<const ResumePoint> Path::here() {
  if (!inRegion()) return std::make_shared<ResumePoint>(capture(*this));
  if (region) return region;
  if (lastEffect) return lastEffect;

  const auto first = std::ranges::find(frames, false, &Frame::resumable);
  const std::string construct =
      fmt::format("calls {}, which could exit after an effect and cannot be resumed", displayName(first->method()));
  if (first == frames.begin()) throw Declined("the pipeline " + construct);
  const BytecodePosition call = (first - 1)->position();
  if (unit_->facts.markedRegions.insert(call).second) {
    unit_->facts.loops.clear();  // Some of their effects no longer count.
  } else {
    unit_->facts.exits[call] = {Reason::Unsupported, construct};
  }
  throw Retry{};
}

void Path::keepResumePoint() {
  if (lastEffect) return;
  lastEffect = here();
  looped = false;
}

void Path::effect(const Node* holder) {
  const bool temporary = holder && !holder->stamp.heap;
  if (function_->role == Role::Combine && !temporary) exit(Reason::Unsupported, "has an effect in a reduction");
  // A resume point is not spoilt by changes to a temporary that it does not know.
  const int64_t madeAfter = !temporary                    ? -1
                            : holder->op == Op::New       ? holder->id
                            : holder->op == Op::Temporary ? holder->value
                                                          : -1;
  for (auto* point : {&lastEffect, &region}) {
    const bool unknown = temporary && *point && ((*point)->state->frames.empty() || madeAfter >= (*point)->firstNewer);
    if (!unknown) *point = nullptr;
  }
}

void Path::attach(Node* node, const ResumePoint& point, Reason reason, std::string_view construct) {
  const auto own = std::find_if(frames.rbegin(), frames.rend(), [](const Frame& each) {
    return !isLibrary(*each.method().owner) && !each.flow->code.lines.empty();
  });
  const Frame& shown = own == frames.rend() ? frames.back() : *own;
  node->exit = std::make_shared<Exit>(Exit{.reason = reason,
                                           .cause = frame().position(),
                                           .line = sourceLine(shown.method(), shown.flow->code, shown.position().bci),
                                           .detail = fmt::format("{} {}", displayName(method()), construct),
                                           .mayBeCaught = std::ranges::any_of(frames, catches)});
  node->state = point.state;
  node->live = point.live;
}

void Path::exitHere(Node* node, Reason reason, std::string_view construct) { attach(node, *here(), reason, construct); }

void Path::guard(Node* condition, Reason reason, std::string_view construct, Node* receiver) {
  if (condition->is(1)) return;
  if (condition->is(0)) exit(reason, construct, receiver);
  keepResumePoint();
  Node* node = ir().append(Op::Guard, Type::Void, {condition});
  if (receiver) node->in.push_back(receiver);
  attach(node, *lastEffect, reason, construct);
}

void Path::exit(Reason reason, std::string_view construct, Node* receiver) {
  if (reason > Reason::Throw && function_->role != Role::Combine) unit_->continuations.push_back(continuationOf(*this));
  // What the item has read may be out of date by the time that it is resumed.
  const bool keepsWork =
      looped && reason > Reason::Throw && !unit_->facts.writesAfterExits.contains(frame().position());
  const auto point = lastEffect && (!keepsWork || (inRegion() && !region)) ? lastEffect : here();
  Node* node = ir().append(Op::Exit, Type::Void);
  if (receiver) node->in.push_back(receiver);
  attach(node, *point, reason, construct);
  unit_->lastExit = node->exit;
  throw PathEnded{};
}

}  // namespace sunda::frontend
