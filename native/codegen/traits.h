// What the entries ask about a program, to choose their form.
#pragma once

#include "ir/program.h"

namespace sunda::codegen {

/// Tiles, and loops that the passes want unrolled, gain more from registers than from further threads.
[[nodiscard]] bool needsRoom(const ir::Program& program);
/// Whether the fold's operator only adds words, so that zeros can stand for no value.
[[nodiscard]] bool onlyAdds(const ir::Program& program);
/// Whether the loop over a batch's items would be much of their work.
[[nodiscard]] bool isLight(const ir::Program& program);

}  // namespace sunda::codegen
