// Machine code, generated for one footprint, that visits objects in batches.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "kernel/kernel_info.h"

namespace sunda {

class Walker {
 public:
  /// Lists of objects hold them as the heap's slots do, compressed or not.
  struct Batch {
    const std::byte* slots = nullptr;  ///< May hold nulls, and objects that were seen before.
    uint64_t count = 0;
    /// Columns of `count` slots each. The first gets the objects that are new to the node; then comes one for each of
    /// its edges, with where that leads from the object in the same row, or null.
    std::byte* columns = nullptr;
    // SideTable::origin of each table.
    uintptr_t seen = 0;  ///< A bit for every eight bytes.
    uintptr_t readCards = 0;
    uintptr_t readStretches = 0;
    uintptr_t writtenCards = 0;
    uintptr_t writtenStretches = 0;
  };

  struct Edge {
    static constexpr uint32_t kCase = UINT32_MAX;

    uint32_t offset = kCase;  ///< Of the field that it follows; kCase if it leads to the object itself.
    uint32_t target = 0;
    bool contested = false;  ///< Another edge may read the same slot.
  };

  struct Node : Footprint::Node {
    std::vector<Edge> edges;
    bool elementsContested = false;
    /// Marks the cards of headers and fields, and returns the number of rows. Elements are left to the caller.
    uint64_t (*visit)(const Batch* batch) = nullptr;
  };

  /// Its elements are described by a node that no object belongs to.
  struct Region {
    uint32_t argument = 0;
    Polynomial bytes;
    uint32_t node = 0;
  };

  /// With `everyReference`, the footprint also gets the header of each object that the kernel only compares or passes
  /// on.
  Walker(const KernelInfo& info, bool everyReference);
  ~Walker();

  [[nodiscard]] const ObjectLayout& layout() const { return layout_; }
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<Footprint::Root>& roots() const { return roots_; }
  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }
  /// Whether fewer items may have a smaller footprint.
  [[nodiscard]] bool slides() const;
  /// Whether more items may mean more objects.
  [[nodiscard]] bool slidesOverObjects() const;

 private:
  struct Code;

  void reachEveryReference(const KernelInfo& info);
  void findEdges();

  ObjectLayout layout_;
  std::vector<Node> nodes_;
  std::vector<Footprint::Root> roots_;
  std::vector<Region> regions_;
  std::unique_ptr<Code> code_;
};

}  // namespace sunda
