#pragma once

#include <llvm/ADT/Twine.h>
#include <llvm/Support/raw_ostream.h>

#include <string>

#include "kernel/profile.h"

namespace sunda::hsail {

[[noreturn]] inline void refuse(const llvm::Twine& what) { throw Declined(("HSAIL cannot express " + what).str()); }

/// A type or value as LLVM writes it.
template <class T>
std::string spelling(const T& thing) {
  std::string text;
  llvm::raw_string_ostream(text) << thing;
  return text;
}

}  // namespace sunda::hsail
