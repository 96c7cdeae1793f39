// A parallel stream inside an item runs on the item's one thread. Where its result cannot show that, it simply turns
// sequential. A reduction that could show its grouping goes through java.util.stream.SundaNested instead.
#pragma once

#include <optional>
#include <vector>

#include "frontend/state/path.h"

namespace sunda::frontend {

/// The intrinsics for AbstractPipeline.isParallel, SundaHook.isInKernel, SundaNested.isSplitInHalves and
/// AbstractTask.getLeafTarget.
std::optional<Node*> compileIsParallel(Path& path, const Method& method, const std::vector<Node*>& in);
std::optional<Node*> compileIsInKernel(Path& path, const Method& method, const std::vector<Node*>& in);
std::optional<Node*> compileIsSplitInHalves(Path& path, const Method& method, const std::vector<Node*>& in);
std::optional<Node*> compileLeafTarget(Path& path, const Method& method, const std::vector<Node*>& in);

}  // namespace sunda::frontend
