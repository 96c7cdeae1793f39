#include "passes/passes.h"

namespace sunda::passes {

void optimise(ir::Program& program) {
  for (const auto& function : program.functions) ir::verify(*function);
  findFootprint(program);
  tidy(program);
  for (const auto& function : program.functions) ir::verify(*function);
  describe(program);
}

}  // namespace sunda::passes
