// Tests lists of objects for repeats, and remembers those that had none: the next call most often has the same rows or
// elements, and comparing a list with its copy is far quicker than marking its objects.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernel/object_layout.h"
#include "runtime/support/idle_reaper.h"
#include "runtime/support/thread_pool.h"

namespace sunda {

class Distinctness {
 public:
  /// Stretches of slots as the heap has them. Null is no object.
  using List = std::vector<std::span<const std::byte>>;

  [[nodiscard]] bool hasNoRepeats(const ObjectLayout& layout, const List& list, uint32_t threads);
  [[nodiscard]] bool areDisjoint(const ObjectLayout& layout, const List& first, const List& second, uint32_t threads);
  /// Counts a round, and forgets the lists that have long been idle.
  void reapIdle();

 private:
  struct Finding {
    std::vector<std::byte> first;
    std::vector<std::byte> second;  ///< Empty if the finding is that `first` has no repeats.
  };

  struct Entry {
    std::shared_ptr<const Finding> finding;
    IdleCounter idle{};
  };

  [[nodiscard]] bool test(const ObjectLayout& layout, const List& first, const List& second, uint32_t threads);
  void keep(const std::shared_ptr<const Finding>& finding);

  AdaptiveMutex mutex_;
  std::vector<Entry> entries_;  ///< The one that was used last comes last.
};

[[nodiscard]] uint64_t bytesOf(const Distinctness::List& list);
[[nodiscard]] std::vector<std::byte> joined(const Distinctness::List& list);

}  // namespace sunda
