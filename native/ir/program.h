#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernel/kernel_info.h"

namespace sunda::ir {

class Function;

/// One kernel, for any target.
struct Program {
  Program();
  Program(Program&&) noexcept;
  ~Program();

  KernelInfo info;
  /// The item first; then the fold's operator, if there is one; then the methods that are called out of line.
  std::vector<std::unique_ptr<Function>> functions;
};

[[nodiscard]] std::string print(const Program& program);

}  // namespace sunda::ir
