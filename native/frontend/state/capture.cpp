// Frame states. Their other half, which rebuilds the frames, is in the folder `resume`.
#include <algorithm>

#include "frontend/state/path.h"
#include "frontend/state/temporaries.h"

namespace sunda::frontend {
namespace {

using Kind = Operand::Kind;

class Capture {
 public:
  explicit Capture(Path& path) : path_(path) {}

  ResumePoint run() {
    for (const Frame& frame : path_.frames) {
      FrameLayout layout{.position = frame.position()};
      for (size_t i = 0; i < frame.locals.size(); i++) {
        if (i >= frame.flow->code.maxLocals) {
          state_.threadLocals.push_back(operand(frame.locals[i]));
        } else {
          layout.locals.push_back(operand(frame.flow->isLive(frame.at, i) ? frame.locals[i] : nullptr));
        }
      }
      for (Node* value : frame.stack) layout.stack.push_back(operand(value));
      state_.frames.push_back(std::move(layout));
    }
    return {std::make_shared<State>(std::move(state_)), std::move(live_), path_.function().pool.nextId()};
  }

 private:
  Operand operand(Node* value) {
    if (!value) return {};
    if (value->op == Op::Virtual) return virtualOperand(value);
    if (value->isConstant()) return {Kind::Constant, value->type, static_cast<uint64_t>(value->value)};
    if (value->op == Op::Argument) return {Kind::Argument, value->type, static_cast<uint64_t>(value->value)};
    const auto word = static_cast<uint64_t>(std::ranges::find(live_, value) - live_.begin());
    if (word == live_.size()) live_.push_back(value);
    return {Kind::Word, value->type, word};
  }

  Operand virtualOperand(const Node* value) {
    const Virtual& object = *path_.virtualOf(value);
    if (!object.constructed) return {};
    const auto [entry, isNew] = numbers_.try_emplace(value->value, state_.objects.size());
    const uint64_t number = entry->second;
    if (isNew) {
      state_.objects.emplace_back();
      VirtualObject layout{object.type, object.length, operand(object.alias()), {}};
      for (size_t i = 1; i < object.members.size(); i++) {
        const Member member = memberOf(path_.unit(), *object.type, i);
        layout.members.push_back({member.offset, operand(object.members[i])});
        layout.members.back().value.type = member.type;
      }
      state_.objects[number] = std::move(layout);
    }
    return {Kind::Virtual, Type::Reference, number};
  }

  Path& path_;
  State state_;
  std::vector<Node*> live_;
  std::map<int64_t, uint64_t> numbers_;
};

}  // namespace

ResumePoint capture(Path& path) { return Capture(path).run(); }

}  // namespace sunda::frontend
