#include "passes/passes.h"

#include "passes/dependence.h"

namespace sunda::passes {

bool hasTooManyLoops(const ir::Function& function) {
  constexpr size_t kMostWork = 1'000'000;
  size_t nodes = 0;
  size_t loops = 0;
  function.forEachNode([&](const ir::Node& node) {
    nodes++;
    loops += node.op == ir::Op::Poll ? 1 : 0;
  });
  return loops * nodes > kMostWork;
}

std::vector<Refusal> optimise(ir::Program& program) {
  ir::Function& item = *program.functions.front();
  for (const auto& function : program.functions) {
    if (hasTooManyLoops(*function)) continue;
    if (program.capabilities.spreads) skipSentinelTests(*function);
    simplifyCounters(*function);
  }
  tidy(program);
  if (std::vector<Refusal> refusals = separateItems(program); !refusals.empty()) return refusals;
  tidy(program);
  const bool thorough = !hasTooManyLoops(item);
  if (thorough) hopeForRegularity(program);
  // While the indices are still as the program wrote them. The later passes load nothing that it would not.
  findFootprint(program);
  if (thorough) {
    spreadLoops(program);
    makeTiles(program);
    exploitRegularity(program, item);
  }
  predicateLoops(program);
  if (thorough && program.capabilities.spreads) {
    tabulate(program);
    tidy(program);
    dropRareSkips(item);
    tidy(program);
  }
  for (const auto& function : program.functions) {
    releaseTemporaries(*function);
    thinPolls(*function);
  }
  tidy(program);
  for (const auto& function : program.functions) {
    adviseUnrolling(*function);
    ir::verify(*function);
  }
  describe(program);
  return {};
}

}  // namespace sunda::passes
