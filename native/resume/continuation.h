// A continuation is a class whose instances are frames of one method at one bytecode, and whose `Runnable.run` goes on
// from there. It is meant to be defined as a hidden nestmate of the method's class, and mentions no class of Sunda's,
// which that class's loader or module might not see. Its host fills these fields, with Unsafe:
//
//   slotN    each live local and then, counting on from max_locals, each operand; typed as the verifier needs them,
//            since a cast could name a class that the method has no access to
//   callee   in a frame that is inside a call: a Runnable that finishes the call and puts its value into the slot
//            above the operands
//   caught   static: a Consumer that sees each exception which may be a NullPointerException before a handler does
//
// and afterwards finds the method's value in the field `result`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "resume/access_bridges.h"

namespace sunda::resume {

struct Continuation {
  std::string name;
  std::vector<uint8_t> classFile;
  /// The descriptor of its method that holds the copied code, and has the original's name.
  std::string descriptor;
  std::vector<Type> slots;  ///< Void where there is no field.
  /// The slot for the callee's value, if there is a field for one.
  std::optional<uint32_t> calleeSlot;
  Type result = Type::Void;
  /// For each byte of the copied code, the position that it stands for in the original.
  std::vector<uint16_t> origins;
  std::vector<Bridge> bridges;
};

/// Whether there is a continuation for every reachable bytecode of the method.
[[nodiscard]] bool canContinue(Classes& classes, const MethodSource& source);

/// Whether all that a frame would do after its call at `bci` is to pass on the value or the exception.
[[nodiscard]] bool onlyPassesOn(const MethodBody& body, uint32_t bci);

/// A continuation that runs the bytecode at `bci` or, if `calling`, is inside the call there. Throws MalformedClass.
[[nodiscard]] Continuation makeContinuation(Classes& classes, const MethodSource& source, uint32_t bci, bool calling);

}  // namespace sunda::resume
