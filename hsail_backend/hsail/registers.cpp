#include "hsail/registers.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <map>

#include "hsail/refusal.h"

namespace sunda::hsail {
namespace {

/// A 64-bit register counts twice.
constexpr unsigned kRegisterLimit = 2048;

using Positions = llvm::DenseMap<const llvm::Instruction*, unsigned>;

/// From the first to the last position, both included, at which a value is live or written.
struct Interval {
  const llvm::Value* value;
  unsigned first = UINT32_MAX;
  unsigned last = 0;
};

Interval intervalOf(const llvm::Value& value, const llvm::Instruction& definition, const Positions& positions) {
  Interval interval{&value};
  const auto cover = [&](const llvm::Instruction* instruction) {
    interval.first = std::min(interval.first, positions.at(instruction));
    interval.last = std::max(interval.last, positions.at(instruction));
  };
  cover(&definition);
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&value)) {
    for (const llvm::BasicBlock* from : phi->blocks()) cover(from->getTerminator());
  }

  std::vector<const llvm::Instruction*> liveAt;
  for (const llvm::Use& use : value.uses()) {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
    liveAt.push_back(phi ? phi->getIncomingBlock(use)->getTerminator() : llvm::cast<llvm::Instruction>(use.getUser()));
  }
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> seen{definition.getParent()};
  while (!liveAt.empty()) {
    const llvm::BasicBlock* block = liveAt.back()->getParent();
    cover(liveAt.back());
    liveAt.pop_back();
    if (!seen.insert(block).second) continue;
    cover(&block->front());
    for (const llvm::BasicBlock* from : llvm::predecessors(block)) liveAt.push_back(from->getTerminator());
  }
  return interval;
}

std::vector<Interval> intervalsOf(const llvm::Function& function) {
  Positions positions;
  for (const llvm::Instruction& instruction : llvm::instructions(function))
    positions.try_emplace(&instruction, positions.size());
  std::vector<Interval> intervals;
  for (const llvm::Argument& argument : function.args()) {
    intervals.push_back(intervalOf(argument, function.front().front(), positions));
  }
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    intervals.push_back(intervalOf(instruction, instruction, positions));
  }
  std::ranges::sort(intervals, {}, &Interval::first);
  return intervals;
}

}  // namespace

std::vector<llvm::Type*> partsOf(llvm::Type* type) {
  if (type->isVoidTy()) return {};
  return type->isStructTy() ? type->subtypes().vec() : std::vector{type};
}

Registers::Registers(const llvm::Function& function) : function_(function) {
  std::array<std::multimap<unsigned, std::string>, 2> byLastUse;
  for (const Interval& interval : intervalsOf(function)) {
    std::vector<std::string>& names = assigned_[interval.value];
    for (llvm::Type* part : partsOf(interval.value->getType())) {
      auto& pool = byLastUse[widthFor(part) / 64];
      const bool reusable = !pool.empty() && pool.begin()->first < interval.first;
      names.push_back(reusable ? pool.extract(pool.begin()).mapped() : temporary(widthFor(part)));
      pool.emplace(interval.last, names.back());
    }
  }
  forValues_ = used_;
}

unsigned Registers::widthFor(llvm::Type* type) const {
  const bool isScalar = type->isIntOrPtrTy() || type->isFloatTy() || type->isDoubleTy();
  const uint64_t bits = isScalar ? function_.getDataLayout().getTypeSizeInBits(type).getFixedValue() : UINT64_MAX;
  if (bits > 64) refuse("the type " + spelling(*type));
  return bits > 32 ? 64 : 32;
}

std::string Registers::temporary(unsigned width) {
  const unsigned number = used_[width / 64]++;
  most_[width / 64] = std::max(most_[width / 64], number + 1);
  if (most_[0] + 2 * most_[1] > kRegisterLimit)
    refuse(fmt::format("a function with more than {} registers", kRegisterLimit));
  return fmt::format("${}{}", width == 64 ? 'd' : 's', number);
}

}  // namespace sunda::hsail
