#include "resume/copy_plan.h"

#include <algorithm>

namespace sunda::resume {

CopyPlan::CopyPlan(const FrameTypes& types, const Frame& entry, const std::vector<uint32_t>& targets, bool peel)
    : types_(types) {
  for (const auto* slots : {&entry.locals, &entry.stack}) {
    for (const SlotType& type : *slots) {
      if (type.tag == SlotType::Tag::Uninitialised && std::ranges::count(unfinished_, type) == 0) {
        unfinished_.push_back(type);
      }
    }
  }
  if (unfinished_.size() >= 64) throw MalformedClass("too many objects await their constructors");
  prologue_ = {(uint64_t{1} << unfinished_.size()) - 1, peel ? targets.front() : 0};

  std::vector<Place> open;
  auto reach = [&](Place place, bool byJump) {
    const auto [known, isNew] = places_.try_emplace(place);
    known->second |= byJump;
    if (isNew) open.push_back(place);
  };
  for (const uint32_t target : targets) reach(destination(prologue_, target), true);
  while (!open.empty()) {
    const Place place = open.back();
    open.pop_back();
    const Bytecode& bytecode = types.at(place.bci);
    bytes_ += bytecode.next - bytecode.bci;
    for (const uint32_t target : types.jumpsFrom(bytecode)) reach(destination(place.copy, target), true);
    if (bytecode.fallsThrough()) {
      const Place next = destination(place.copy, bytecode.next);
      reach(next, next.copy != place.copy);
    }
  }
}

CopyPlan::Place CopyPlan::destination(Copy from, uint32_t bci) const {
  const Frame& frame = types_.before(bci);
  for (size_t bit = 0; bit < unfinished_.size(); bit++) {
    const SlotType& object = unfinished_[bit];
    if (std::ranges::count(frame.stack, object) + std::ranges::count(frame.locals, object) == 0) {
      from.unfinished &= ~(uint64_t{1} << bit);
    }
  }
  return {{from.unfinished, std::min(from.start, bci)}, bci};
}

}  // namespace sunda::resume
