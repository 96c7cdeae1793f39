// Items or iterations that must run in order often begin with heavy work that need not: a distance, which then goes
// into a shared sum or a priority queue. Lanes compute that *prefix* for the next few at once. The scalar code takes
// its results and skips it, or runs it as usual for a lane that has gone another way.
//
// That is legal if the prefix has no effect, uses nothing that its loop carries, and reads nothing that the rest
// writes. Where that depends on two objects being different, it is tested.
#pragma once

#include <map>
#include <optional>

#include "ir/program.h"
#include "lanes/schedule.h"
#include "passes/analysis/loops.h"

namespace sunda::lanes {

struct Lookahead {
  /// The lanes are the iterations of its loop, or items if it has none.
  Region region;
  std::optional<passes::CountedLoop> counted;
  /// An object that the prefix finds and reads, and one that it must not be.
  std::multimap<const ir::Node*, const ir::Node*> apart;
  /// A write, and an object that the prefix reads. If it is to that, the results are out of date.
  std::multimap<const ir::Node*, const ir::Node*> watched;

  /// At whose start the scalar code looks for results.
  [[nodiscard]] const ir::Block* start() const { return counted ? counted->body : region.entry(); }
};

/// The shortest prefix that holds as many inner loops as any, if that is at least one.
[[nodiscard]] std::optional<Lookahead> findLookahead(const ir::Program& program, const ir::ControlFlow& flow,
                                                     const ir::Loop* loop);

}  // namespace sunda::lanes
