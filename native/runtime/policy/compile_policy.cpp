#include "runtime/policy/compile_policy.h"

#include <algorithm>
#include <bit>

#include "runtime/policy/cost_model.h"

namespace sunda {
namespace {

/// Compiling takes up to a few tenths of a second from the program's cores. A card takes longer to open, and closing it
/// delays the JVM's exit.
constexpr double kWorthTheHost = 500 * kMillisecond;
constexpr double kWorthACard = 1000 * kMillisecond;
/// A few calls of this length repay that, so none is waited for.
constexpr double kCallThatRepays = 50 * kMillisecond;
constexpr int64_t kCallsJudgedByLength = 2;
constexpr double kWorthACardForThose = 150 * kMillisecond;
/// Each further device is less likely to be better.
constexpr double kWorthAnother = 1000 * kMillisecond;
/// A card is ready within a few calls of this length, and nearly always wins them.
constexpr double kCallThatAwaitsACard = 200 * kMillisecond;
constexpr double kLongestWaitForACard = 1500 * kMillisecond;
/// A card may have a faster bus than is thought, or none.
constexpr double kWorthDoubtingTheBus = 10'000 * kMillisecond;

}  // namespace

std::vector<Taker> membersOf(Team team) {
  std::vector<Taker> members;
  for (; team != 0; team &= team - 1) members.push_back(std::countr_zero(team));
  return members;
}

void Roster::enlist(Candidate candidate) {
  if (size() < kSearch) members_.push_back({std::move(candidate)});
}

std::string Roster::nameOf(Team team) const {
  std::string name;
  for (const Taker taker : membersOf(team & ~teamOf(kJvm))) {
    name += (name.empty() ? "" : " with ") + (taker == kSearch ? "the GPUs' drivers" : members_.at(taker).name);
  }
  return (team & teamOf(kJvm)) == 0 ? name : name + (name.empty() ? "" : " with ") + members_.at(kJvm).name;
}

Team Roster::inState(State state) const {
  Team team = 0;
  for (Taker taker = 0; taker < size(); taker++) team |= members_[taker].state == state ? teamOf(taker) : 0;
  return team;
}

bool Roster::isHopeless() const {
  return search_ == State::Out && static_cast<Taker>(std::popcount(inState(State::Out))) == size() - 1;
}

bool Roster::isBeyondTheBus(const Need& need) { return need.bus > need.best && need.spent < kWorthDoubtingTheBus; }

bool Roster::awaitsCard() const {
  return search_ == State::Preparing || std::ranges::any_of(members_, [](const Member& member) {
           return !member.onHost &&
                  (member.state == State::Preparing || (member.state == State::Ready && !member.isMeasured));
         });
}

bool Roster::hasEarnedAnother(const Need& need) const {
  return need.spent - spentAtLastCard_ + (awaitsCard() ? 0 : need.rest) >= kWorthAnother;
}

bool Roster::isHostDue(const Need& need) const {
  // Once calls have been found too short, one that is a little slower changes nothing.
  const bool repaysSoon = need.calls < kCallsJudgedByLength && need.jvm >= kCallThatRepays;
  if (need.atStake < kWorthTheHost && !repaysSoon) return false;
  if (need.jvm >= kCallThatAwaitsACard && (awaitsCard() || nextCard(need) != 0)) {
    return awaitsCard() && need.spent - spentAtLastCard_ >= kLongestWaitForACard;
  }
  return need.best * kMostGainOnTheHost > need.jvm;
}

// Memory is known only of cards that are open already, so those come first.
Team Roster::nextCard(const Need& need) const {
  if (need.atStake < (need.jvm < kCallThatRepays ? kWorthACard : kWorthACardForThose) || isBeyondTheBus(need)) return 0;
  if (search_ == State::Cold) return teamOf(kSearch);
  const Member* next = nullptr;
  bool hasCard = false;
  for (const Member& member : members_) {
    if (member.onHost || member.state == State::Out) continue;
    if (member.state == State::Preparing) return 0;
    const bool isNew = member.state == State::Cold && !member.hadKernel;
    hasCard = hasCard || !isNew;
    if (isNew && (next == nullptr || member.memoryBytes > next->memoryBytes)) next = &member;
  }
  return next == nullptr || (hasCard && !hasEarnedAnother(need)) ? 0 : teamOf(next - members_.data());
}

Team Roster::due(const Need& need) const {
  if (need.jvm < kLeastDeviceTime) return 0;
  Team due = nextCard(need);
  for (Taker taker = 0; taker < size(); taker++) {
    const Member& member = members_[taker];
    const bool isDue = member.state == State::Cold ? member.hadKernel || (member.onHost && isHostDue(need))
                                                   : member.state == State::Ready && member.better == State::Cold;
    due |= isDue ? teamOf(taker) : 0;
  }
  return due;
}

void Roster::preparing(Team takers, const Need& need) {
  for (const Taker taker : membersOf(takers)) {
    Member* member = taker == kSearch ? nullptr : &members_.at(taker);
    if (member == nullptr || (!member->onHost && !member->hadKernel)) spentAtLastCard_ = need.spent;
    (member == nullptr ? search_ : member->state == State::Ready ? member->better : member->state) = State::Preparing;
  }
}

void Roster::prepared(Taker taker, uint64_t memoryBytes, bool hasNewKernel) {
  Member& member = members_.at(taker);
  if (member.state == State::Out) return;
  member.memoryBytes = memoryBytes;
  member.state = State::Ready;
  member.better = State::Out;
  member.hadKernel = true;
  member.isWarm = member.isWarm && !hasNewKernel;
}

void Roster::measured(Team team) {
  for (const Taker taker : membersOf(team)) members_.at(taker).isMeasured = true;
}

void Roster::dismiss(Taker taker) { (taker == kSearch ? search_ : members_.at(taker).state) = State::Out; }

void Roster::needsPreparing(Taker taker, bool hasKernel) {
  Member& member = members_.at(taker);
  if (member.state != State::Ready) return;
  if (!hasKernel) {
    member.state = State::Cold;
  } else if (member.better == State::Out) {
    member.better = State::Cold;
  }
}

}  // namespace sunda
