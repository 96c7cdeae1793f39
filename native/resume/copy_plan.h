// Which copies of a method's instructions a continuation holds.
//
// A jump into the middle of a loop would make the loop irreducible, and the JIT optimises those badly. So the rest of
// the iteration is peeled: a copy holds only instructions from its start on, and a jump back beyond that start enters
// another copy, which starts at the jump's target. Objects that await their constructor need copies too: the prologue
// makes them anew, and the verifier lets nothing that holds the result of one `new` meet the result of another.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "bytecode/frame_types.h"

namespace sunda::resume {

class CopyPlan {
 public:
  struct Copy {
    uint64_t unfinished = 0;  ///< One bit for each of the prologue's objects that is still uninitialised.
    uint32_t start = 0;
    auto operator<=>(const Copy&) const = default;
  };

  struct Place {
    Copy copy;
    uint32_t bci = 0;

    /// The order of the code, in which every jump between copies goes forward.
    bool operator<(const Place& other) const { return copy != other.copy ? other.copy < copy : bci < other.bci; }
    bool operator==(const Place&) const = default;
  };

  /// Plans for control to go from the prologue, where the types are `entry`, to each of `targets`, the first of which
  /// is the normal one.
  CopyPlan(const FrameTypes& types, const Frame& entry, const std::vector<uint32_t>& targets, bool peel);

  [[nodiscard]] Copy prologue() const { return prologue_; }
  /// The uninitialised objects that the prologue must make, by their bits in Copy::unfinished.
  [[nodiscard]] const std::vector<SlotType>& unfinished() const { return unfinished_; }
  [[nodiscard]] Place destination(Copy from, uint32_t bci) const;
  /// Every instruction to write, and whether one that is not just before it leads there.
  [[nodiscard]] const std::map<Place, bool>& places() const { return places_; }
  /// Of the original instructions, once for each copy.
  [[nodiscard]] uint32_t bytes() const { return bytes_; }

 private:
  const FrameTypes& types_;
  std::vector<SlotType> unfinished_;
  Copy prologue_;
  std::map<Place, bool> places_;
  uint32_t bytes_ = 0;
};

}  // namespace sunda::resume
