#include "frontend/intrinsics/type_switch.h"

#include "frontend/state/linkage.h"
#include "frontend/state/memory.h"
#include "frontend/state/type_tests.h"

namespace sunda::frontend {

bool compileTypeSwitch(Path& path, const Constant& site, uint16_t index) {
  const auto labels =
      site.descriptor.starts_with("(L") ? path.unit().classes.typeSwitchLabels(path.method(), index) : std::nullopt;
  if (!labels) return false;
  const std::vector<Node*> in = path.peek(2);
  const auto count = static_cast<int32_t>(labels->size());
  path.guard(path.ir().test(ir::Op::Below, in[1], path.ir().intConstant(count + 1)), Reason::Bounds,
             "restarts a switch beyond its labels");
  Node* chosen = path.ir().intConstant(count);
  for (int32_t number = count - 1; number >= 0; number--) {
    Node* matches = isInstance(path, in[0], linkClass(path, labels->at(number)));
    ir::Builder ir = path.ir();
    Node* isTried = ir.negate(ir.test(ir::Op::Less, ir.intConstant(number), in[1]));
    chosen = ir.select(ir.binary(ir::Op::And, isTried, matches), ir.intConstant(number), chosen);
  }
  path.replace(2, path.ir().select(isNull(path, in[0]), path.ir().intConstant(-1), chosen));
  return true;
}

}  // namespace sunda::frontend
