// A routine as blocks of values.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "x86/steps.h"

namespace sunda::x86 {

struct Block {
  size_t number = 0;
  std::vector<Value*> phis;
  std::vector<Value*> values;
  std::vector<const Block*> predecessors;
  /// None after a return, and two after a branch, which takes the first if it can. Null for a way that is not
  /// translated.
  std::vector<const Block*> successors;
  Value* operand = nullptr;  ///< The result, or the branch's condition.
};

struct Flow {
  Values values;
  std::deque<Block> blocks;  ///< In reverse post-order.
  uint32_t frameLength = 0;
  std::string failure;  ///< Of the first instruction that has no translation.

  /// Whether each loop is entered only at its header.
  [[nodiscard]] bool isReducible() const;
};

/// For a function of so many doubles. With `only`, leaves out all other edges.
[[nodiscard]] std::unique_ptr<Flow> followSteps(const Image& image, const std::vector<Step>& steps, size_t arity,
                                                const Edges* only);

}  // namespace sunda::x86
