// Which accesses can meet in one cell: those of two items, and those of two iterations of a loop.
#pragma once

#include <functional>
#include <optional>

#include "passes/analysis/windows.h"
#include "passes/dependence/ordering.h"

namespace sunda::passes {

/// Sorts the writes by whether items may share their cells, and fills in KernelInfo::dependences. If it refuses some
/// stores, the program must be parsed again.
[[nodiscard]] std::vector<Refusal> separateItems(ir::Program& program);

/// An exit that no item takes. It names the store in reports and the deopt profile.
[[nodiscard]] uint32_t exitNaming(ir::Program& program, const ir::Node& write, Reason reason);

[[nodiscard]] bool isOffHeap(const ir::Program& program, const ir::Node& access);

/// Whether the access is to one of Sunda's own arrays of results, which no program sees before its stream has ended.
[[nodiscard]] bool fillsResult(const ir::Program& program, const ir::Node& write);

inline constexpr std::string_view kDeferredCallClass = "sunda/runtime/DeferredCall";
/// Whether it is the store that stands for a call, which is one of those too.
[[nodiscard]] bool defersCall(const ir::Node& node);
/// Whether it is an update of the totals by group, which items share, but no program sees either.
[[nodiscard]] bool isTally(const ir::Node& write);

/// The index of an access in the nth iteration of a loop is `base + stride * n`.
struct Line {
  Expansion base;
  Expansion stride;
};

/// For a counter that goes up by one. Nothing unless the index moves with it, and all else in the index `isFixed`.
[[nodiscard]] std::optional<Line> lineOf(const ir::Node& access, const CountedLoop& counted,
                                         const std::function<bool(const ir::Node*)>& isFixed);

/// The iterations in which two accesses to one array can be to the same element.
struct Dependence {
  bool exists = true;
  /// If it is known: the first access gets to an element so many iterations after the second.
  std::optional<int64_t> lag;
};

[[nodiscard]] Dependence dependenceOf(const std::optional<Line>& first, const std::optional<Line>& second);

}  // namespace sunda::passes
