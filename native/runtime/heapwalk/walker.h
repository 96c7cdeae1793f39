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
  };

  struct Edge {
    static constexpr uint32_t kCase = UINT32_MAX;

    uint32_t offset = kCase;  ///< Of the field that it follows; kCase if it leads to the object itself.
    uint32_t target = 0;
    bool aliased = false;  ///< Another edge may read the same slot.
  };

  struct Node : Footprint::Node {
    std::vector<Edge> edges;
    bool elementsAliased = false;
    /// The kernel only reads its objects, and is likely to read the same whatever its items.
    bool common = false;
    /// Marks the cards of headers and fields, and returns the number of rows. Elements are left to the caller.
    uint64_t (*visit)(const Batch* batch) = nullptr;
  };

  /// Its elements are described by a node that no object belongs to.
  struct Region {
    uint32_t argument = 0;
    Polynomial bytes;
    uint32_t node = 0;
  };

  /// Nodes that no edge joins to any others, so that they can be walked apart.
  struct Part {
    uint64_t number = 0;  ///< No other part in the process has it, and it is not zero.
    std::vector<uint32_t> nodes;
    std::vector<Footprint::Root> roots;
    bool isFlat = false;  ///< It has all the nodes that have no edge at all, and so no object but its roots.
  };

  /// With `everyReference`, the footprint also gets the header of each object that the kernel only compares or passes
  /// on.
  Walker(const KernelInfo& info, bool everyReference);
  ~Walker();

  [[nodiscard]] const ObjectLayout& layout() const { return layout_; }
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }
  /// Whether fewer items may have a smaller footprint.
  [[nodiscard]] bool hasWindows() const;
  /// Whether more items may mean more objects.
  [[nodiscard]] bool hasObjectWindows() const;

 private:
  struct Code;

  void reachEveryReference(const KernelInfo& info);
  void findEdges();
  void findCommonNodes();
  void findParts();

  ObjectLayout layout_;
  std::vector<Node> nodes_;
  std::vector<Footprint::Root> roots_;
  std::vector<Part> parts_;
  std::vector<Region> regions_;
  std::unique_ptr<Code> code_;
};

}  // namespace sunda
