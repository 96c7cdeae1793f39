#include "jni/hotspot/image_footprint.h"

#include "jni/hotspot/heap_layout.h"
#include "jni/hotspot/image_arrays.h"

namespace sunda::jni {
namespace {

std::vector<Range> indicesOf(const Footprint::Node& node, std::span<const uint64_t> arguments, int64_t first,
                             int64_t end) {
  constexpr Range kAll{0, INT32_MAX};
  if (!node.elements) return {};
  if (node.elements->windows.empty()) return {kAll};
  std::vector<Range> indices;
  for (const Window& window : node.elements->windows) {
    const auto cover = window.cover(arguments, first, end);
    if (!cover) return {kAll};
    indices.push_back({static_cast<uint64_t>(std::max<int64_t>(cover->first, 0)),
                       static_cast<uint64_t>(std::max<int64_t>(cover->end, 0))});
  }
  coalesce(indices);
  return indices;
}

}  // namespace

ImageFootprint::ImageFootprint(HeapImage& image, const KernelInfo& info, std::span<const uint64_t> arguments,
                               int64_t first, int64_t end)
    : image_(image),
      footprint_(info.footprint),
      hasAddends_(info.dependences.addends > 0),
      layout_(objectLayout()),
      visited_(footprint_.nodes.size()) {
  for (const Footprint::Node& node : footprint_.nodes) indices_.push_back(indicesOf(node, arguments, first, end));
  for (const Footprint::Root& root : footprint_.roots) follow(arguments[root.argument], root.node);
  while (!pending_.empty()) {
    for (const Visit& each : std::exchange(pending_, {})) visit(image.at(each.object), each.node);
  }
  clearUnreadReferences();
  for (auto* ranges : {&read_, &written_, &added_}) coalesce(*ranges);
  written_ = without(written_, added_);
  copyElementsIn(image, read_);
  makeTwins(image, united(written_, added_));
}

// The host adds Addends to the image, and their cells count only as read.
bool ImageFootprint::mayChange(const Footprint::Access& access) const {
  return access.mayChange() || (hasAddends_ && (access.type == Type::Float || access.type == Type::Double));
}

void ImageFootprint::follow(Reference object, uint32_t node) {
  if (object != 0 && node != Footprint::kNoNode) pending_.push_back({object, node});
}

void ImageFootprint::visit(const HeapImage::Copy& copy, uint32_t node) {
  std::vector<bool>& visited = visited_[node];
  if (copy.number >= visited.size()) visited.resize(2 * size_t{copy.number} + 1);
  if (visited[copy.number]) return;
  visited[copy.number] = true;

  const Footprint::Node& accesses = footprint_.nodes[node];
  for (const Footprint::Case& each : accesses.cases) {
    if (each.type->classWord == copy.classWord) follow(copy.reference, each.target);
  }
  for (const Footprint::FieldAccess& field : accesses.fields) fillField(copy, field);
  const auto& elements = accesses.elements;
  if (!elements) return;
  for (const Range& window : indices_[node]) {
    const Range indices = overlap(window, {0, copy.length});
    if (indices.empty()) continue;
    if (copy.elementType == Type::Reference) {
      fillReferences(copy, indices, elements->target);
      continue;
    }
    const uint64_t width = layout_.sizeOf(copy.elementType);
    const Range place =
        shifted({indices.start * width, indices.end * width}, copy.reference + layout_.firstElement(copy.elementType));
    read_.push_back(place);
    if (mayChange(*elements)) (elements->added ? added_ : written_).push_back(place);
  }
}

void ImageFootprint::fillField(const HeapImage::Copy& copy, const Footprint::FieldAccess& access) {
  const Reference slot = copy.reference + access.offset;
  const auto [entry, isNew] = fields_.try_emplace(slot, Field{access.type});
  Field& field = entry->second;
  if (isNew) {
    field.bits = image_.load(copy, access.offset, access.type);
    image_.put(slot, access.type, field.bits);
  }
  field.mayChange = field.mayChange || mayChange(access);
  field.added = field.added || access.added;
  follow(field.bits, access.target);
}

void ImageFootprint::fillReferences(const HeapImage::Copy& array, Range indices, uint32_t target) {
  std::vector<bool>& isRead = elementsRead_.try_emplace(array.reference, array.length).first->second;
  for (uint64_t index = indices.start; index < indices.end; index++) {
    const uint64_t offset = layout_.firstElement(Type::Reference) + index * layout_.referenceBytes;
    if (!isRead[index])
      image_.put(array.reference + offset, Type::Reference, image_.load(array, offset, Type::Reference));
    isRead[index] = true;
    follow(layout_.load(image_.address(array.reference + offset), Type::Reference), target);
  }
}

// They hold what earlier slices left there, and the host may check more of an array than the items use.
void ImageFootprint::clearUnreadReferences() const {
  for (const auto& [array, isRead] : elementsRead_) {
    const Reference first = array + layout_.firstElement(Type::Reference);
    for (size_t index = 0; index < isRead.size(); index++) {
      if (!isRead[index]) image_.put(first + index * layout_.referenceBytes, Type::Reference, 0);
    }
  }
}

void ImageFootprint::writeBack() const {
  storeChangedElements(image_, written_);
  const auto forEachChangedField = [&](bool added, const auto& action) {
    for (const auto& [slot, field] : fields_) {
      if (!field.mayChange || field.added != added) continue;
      const uint64_t now = layout_.load(image_.address(slot), field.type);
      const HeapImage::Copy& holder = image_.at(slot);
      if (now != field.bits) action(holder, static_cast<uint32_t>(slot - holder.reference), field, now);
    }
  };
  forEachChangedField(false, [&](const HeapImage::Copy& holder, uint32_t offset, const Field& field, uint64_t now) {
    image_.store(holder, offset, field.type, now);
  });
  // Additions come last: a thread that sees a counter rise may read what it counts.
  addChangesToElements(image_, added_);
  forEachChangedField(true, [&](const HeapImage::Copy& holder, uint32_t offset, const Field& field, uint64_t now) {
    addToField(image_.env(), holder.object, offset, field.type, now - field.bits);
  });
}

}  // namespace sunda::jni
