#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "bytecode/classes.h"

namespace sunda {

/// A value that is the same for all items of a slice, so the host reads it once and passes it as a 64-bit word. A
/// kernel's arguments are read in order, under the GC lock. Their expectations are the kernel's key: the code relies
/// on them, and so does the reading of later arguments, which must stop at the first that fails.
struct Argument {
  enum class Source : uint8_t {
    Work,       ///< The sunda.runtime.Work of the call.
    Mirror,     ///< Classes::mirror(*owner).
    String,     ///< Classes::string(*method, offset).
    ClassWord,  ///< owner->classWord.
    Field,      ///< The field of `type` at `offset` in the argument `parent`.
    Length,     ///< The length of the array that is the argument `parent`.
    Element,    ///< Of that array of references, at the argument `key` or else at `offset`. Null if outside.
    Entry,      ///< The element of that array whose reference at `offset` is the argument `key`. Null if there is none.
    BandOffset,  ///< Of that array of int, the element at `offset`; for all but the first, less the first.
  };
  enum class Expect : uint8_t {
    Anything,
    NotNull,
    OfClass,  ///< Not null, and exactly of `expectedClass`.
    Equal,    ///< `expectedValue`; for a reference, that can only be null.
  };

  Source source = Source::Work;
  Type type = Type::Reference;
  const Class* owner = nullptr;
  const Method* method = nullptr;
  uint32_t parent = 0;
  uint32_t offset = 0;
  std::optional<uint32_t> key;
  /// Whatever else the kernel reads must be at least as recent as this value.
  bool isVolatile = false;
  bool isSundas = false;  ///< It is a field of Sunda's own part of the pipeline.

  Expect expect = Expect::Anything;
  const Class* expectedClass = nullptr;
  uint64_t expectedValue = 0;
  std::set<uint32_t> differsFrom;  ///< Earlier arguments that it is expected not to be the same object as.

  /// Names the argument in dumps and across compilations of one site, as in "work.chain.mapper.side".
  std::string path;
  /// The code would be much faster if this were a constant (a divisor, a trip count); see Profile::constants.
  bool worthFixing = false;
  /// Its place among the words after the LaunchHeader; -1 if only the host needs it.
  int32_t slot = -1;
};

}  // namespace sunda
