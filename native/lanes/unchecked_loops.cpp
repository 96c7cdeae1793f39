#include "lanes/unchecked_loops.h"

#include <algorithm>
#include <ranges>

#include "options/optional_passes.h"

namespace sunda::lanes {
namespace {

using namespace ir;

/// In a larger loop the tests are little of the work.
constexpr size_t kMostNodesForATest = 60;
/// Keeps the span of an access far from wrapping.
constexpr int64_t kLongestStride = 1 << 16;

class Search {
 public:
  Search(const Schedule& schedule, const BufferedRows& rows, const Loop& loop, const passes::CountedLoop& counted)
      : schedule_(schedule), rows_(rows), loop_(loop), result_{.counted = counted} {}

  std::optional<UncheckedLoop> run() {
    bool legal = true;
    bool exits = false;
    size_t nodes = 0;
    loop_.forEachNode([&](const Node& node) {
      nodes++;
      exits = exits || node.exit;
      legal = legal && add(node);
    });
    if (!legal || result_.served.empty() || nodes > kMostNodesForATest * result_.served.size()) return std::nullopt;
    for (UncheckedLoop::Served& served : result_.served) {
      served.isMarkedAhead = !exits && served.access->op == Op::Store &&
                             schedule_.region().flow->dominates(served.access->block, loop_.latch());
    }
    return std::move(result_);
  }

 private:
  bool add(const Node& node) {
    // A store that is put off is made after the loop, with the operands of the checked copy.
    if (node.op == Op::Store && schedule_.region().tentative &&
        (loop_.contains(node.holder()) || (node.index() && loop_.contains(node.index()))))
      return false;
    if (const auto found = rows_.accesses.find(&node); found != rows_.accesses.end()) {
      const auto stride = follow(found->second.position);
      if (!stride) return false;
      result_.served.push_back({&node, *stride});
    }
    const auto [first, last] = rows_.passing.equal_range(&node);
    return std::all_of(first, last, [&](const auto& meeting) {
      Terms index = termsOf(schedule_, node);
      const auto stride = follow(index);
      result_.passing.push_back({&node, meeting.second, std::move(index), stride});
      return computeAhead(node.holder());
    });
  }

  /// Gives the sum's stride, if its first value can be computed ahead.
  std::optional<int32_t> follow(const Terms& terms) {
    const auto stride = strideIn(loop_, terms);
    if (!stride || std::abs(*stride) > kLongestStride) return std::nullopt;
    const bool isKnown = std::ranges::all_of(std::views::keys(terms), [&](const Node* term) {
      return (term->op == Op::Phi && term->block == loop_.header) || computeAhead(term);
    });
    return isKnown ? std::optional<int32_t>(*stride) : std::nullopt;
  }

  bool computeAhead(const Node* node) {
    if (!loop_.contains(node) || std::ranges::count(result_.ahead, node) > 0) return true;
    if (node->op != Op::Refine && !passes::isKnownAhead(loop_, node)) return false;
    if (!std::ranges::all_of(node->in, [&](const Node* operand) { return computeAhead(operand); })) return false;
    result_.ahead.push_back(node);
    return true;
  }

  const Schedule& schedule_;
  const BufferedRows& rows_;
  const Loop& loop_;
  UncheckedLoop result_;
};

}  // namespace

std::optional<UncheckedLoop> findUncheckedLoop(const Schedule& schedule, const BufferedRows& rows, const Loop& loop) {
  const Region& region = schedule.region();
  if (!isEnabled(OptionalPass::UncheckedLoops) || rows.buffers.empty() || &loop == region.loop ||
      !loop.children.empty() || passes::isCold(loop) || loop.latch()->terminator()->unroll == Node::kCompletely)
    return std::nullopt;
  const bool isClosed = std::ranges::all_of(loop.blocks, [&](const Block* block) {
    return region.contains(block) && !region.endsAt(block) &&
           (block == loop.header ||
            std::ranges::all_of(block->successors, [&](const Block* next) { return loop.contains(next); }));
  });
  const auto counted = isClosed ? passes::findCounter(*region.flow, loop) : std::nullopt;
  if (!counted || counted->testBlock != loop.header || counted->counter->type != Type::Int ||
      !counted->step->isConstant() || std::abs(counted->step->value) > kLongestStride ||
      schedule.varies(counted->counter) || loop.contains(counted->limit) ||
      passes::likelyTrips(*counted).value_or(passes::kFewestTrips) < passes::kFewestTrips)
    return std::nullopt;
  return Search(schedule, rows, loop, *counted).run();
}

}  // namespace sunda::lanes
