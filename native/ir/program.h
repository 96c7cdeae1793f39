#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "kernel/kernel_info.h"
#include "kernel/profile.h"

namespace sunda::ir {

/// One kernel, for any target with these capabilities.
struct Program {
  KernelInfo info;
  Capabilities capabilities;
  Disproved disproved;
  GroupUse groupUse = GroupUse::Never;
  bool trustsLoopTests = false;
  bool hasFewItems = false;
  bool callsDiffer = false;
  std::unique_ptr<Pool> pool = std::make_unique<Pool>();
  /// The item first; then the fold's operator, if there is one; then the others.
  std::vector<std::unique_ptr<Function>> functions;

  template <class Visit>
  void forEachNode(const Visit& visit) const {
    for (const auto& function : functions) function->forEachNode(visit);
  }
};

[[nodiscard]] std::string print(const Program& program);

}  // namespace sunda::ir
