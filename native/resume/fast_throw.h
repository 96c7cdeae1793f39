// Many items exit only to throw an exception that their own handler ignores. A continuation is cold code, where that
// costs a signal, a stack trace and a lock that all threads share: some 10 microseconds. So it makes the check itself,
// and jumps to such a handler with no exception at all.
#pragma once

#include <cstdint>
#include <optional>

#include "bytecode/code_writer.h"

namespace sunda::resume {

/// For a division or an array access: the handler of its zero or bounds check, if that never looks at the exception.
[[nodiscard]] std::optional<uint32_t> ignoringHandler(const MethodSource& source, const FrameTypes& types,
                                                      const Bytecode& bytecode);

/// Writes that check, for an instruction with the types `before`. Where it fails, the stack is emptied for a null that
/// goes to `handler`. Where it holds, control goes on behind, which needs a frame. Uses two locals from `spare` on.
void writeFastThrow(CodeWriter& code, PoolWriter& pool, const Bytecode& bytecode, const Frame& before, uint32_t spare,
                    CodeWriter::Label handler);

}  // namespace sunda::resume
