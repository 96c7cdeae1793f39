#include "runtime/regularity.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "runtime/workers.h"

namespace sunda {
namespace {

bool hasHopes(const Footprint::Node& node) {
  return node.usualClass || node.usualLength >= 0 || (node.elements && node.elements->seldomNull) ||
         std::ranges::any_of(node.fields, &Footprint::Access::seldomNull);
}

bool hasNull(const ObjectLayout& layout, const std::byte* slots, uint64_t count) {
  for (uint64_t row = 0; row < count; row++) {
    if (referenceAt(layout, slots, row) == 0) return true;
  }
  return false;
}

bool isRegular(const ObjectLayout& layout, const Walker::Node& node, const Visit& visit) {
  size_t edge = 0;
  for (const Footprint::FieldAccess& field : node.fields) {
    if (field.target == Footprint::kNoNode) continue;
    if (field.seldomNull && hasNull(layout, visit.edge(edge), visit.rows)) return false;
    edge++;
  }
  const uint64_t elements = visit.elementSlots.size() / layout.referenceBytes;
  if (node.elements && node.elements->seldomNull && hasNull(layout, visit.elementSlots.data(), elements)) return false;
  for (uint64_t row = 0; row < visit.rows && (node.usualClass || node.usualLength >= 0); row++) {
    const std::byte* object = hostAddress(layout, referenceAt(layout, visit.objects(), row));
    if (node.usualClass && layout.classWordOf(object) != node.usualClass->classWord) return false;
    if (node.usualLength >= 0 &&
        std::cmp_not_equal(layout.load(object + layout.lengthOffset, Type::Int), node.usualLength))
      return false;
  }
  return true;
}

}  // namespace

bool isRegular(const Walk& walk, uint32_t threads) {
  if (walk.sawChanges()) return false;
  const Walker& walker = walk.walker();
  std::vector<const Visit*> hoped;
  uint64_t rows = 0;
  for (const Visit& visit : walk.visits()) {
    if (!hasHopes(walker.nodes()[visit.node])) continue;
    hoped.push_back(&visit);
    rows += visit.rows;
  }
  constexpr uint64_t kRowsAThread = 16384;
  std::atomic<bool> regular = true;
  Workers::forEach(hoped.size(), std::clamp<uint64_t>(rows / kRowsAThread, 1, threads), [&](size_t index) {
    if (!isRegular(walker.layout(), walker.nodes()[hoped[index]->node], *hoped[index])) regular = false;
  });
  return regular;
}

}  // namespace sunda
