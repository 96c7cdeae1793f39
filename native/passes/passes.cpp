#include "passes/passes.h"

namespace sunda::passes {

void optimise(ir::Program& program) {
  for (const auto& function : program.functions) {
    if (program.capabilities.spreads) skipSentinelTests(*function);
    simplifyCounters(*function);
  }
  tidy(program);
  hopeForRegularity(program);
  // While the indices are still as the program wrote them. The later passes load nothing that it would not.
  findFootprint(program);
  spreadLoops(program);
  makeTiles(program);
  exploitRegularity(program, *program.functions.front());
  predicateLoops(program);
  tabulate(program);
  tidy(program);
  if (program.capabilities.spreads) dropRareSkips(*program.functions.front());
  tidy(program);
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
}

}  // namespace sunda::passes
