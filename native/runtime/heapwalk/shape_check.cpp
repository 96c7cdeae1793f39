#include "runtime/heapwalk/shape_check.h"

#include <utility>

namespace sunda {
namespace {

bool hasNull(const ObjectLayout& layout, const std::byte* slots, uint64_t count) {
  for (uint64_t row = 0; row < count; row++) {
    if (referenceAt(layout, slots, row) == 0) return true;
  }
  return false;
}

}  // namespace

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

}  // namespace sunda
