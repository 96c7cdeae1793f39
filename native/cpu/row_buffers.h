// The routines that kernels call for their row buffers: see kernel/row_buffer.h.
#pragma once

#include "kernel/row_buffer.h"

namespace sunda::cpu {

/// Allocates them on a thread's first call, which must therefore not be a kernel's.
RowBuffer* rowBuffersOfThisThread();
void fillRow(RowBuffer* buffer, int32_t position, int32_t wanted);
void emptyRow(RowBuffer* buffer);

}  // namespace sunda::cpu
