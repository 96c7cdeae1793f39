// Op::GroupSums. The threads put their terms into the group's shared memory, in a row for each sum. Then thread k adds
// up row k from left to right, so a round's sums take one pass over the lanes, however many they are.
#pragma once

#include "codegen/scalar/emitter.h"

namespace sunda::codegen {

/// `sums` has each one's value, followed by so many factors of the thread's term. Gives an array of the new values.
Value* addInOrder(Emitter& emit, Value* hasTerms, llvm::ArrayRef<Value*> sums, size_t factors);

}  // namespace sunda::codegen
