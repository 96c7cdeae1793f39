#include "frontend/state/samples.h"

#include <algorithm>

#include "bytecode/linking.h"

namespace sunda::frontend {
namespace {

using ir::Node;
using ir::Op;

constexpr size_t kSamples = 128;

/// The i-th of `count` positions in an array: both ends, and between them a sequence that falls in step with no period.
int32_t position(size_t i, size_t count, int32_t length) {
  if (count == static_cast<size_t>(length)) return static_cast<int32_t>(i);
  if (i == 1) return length - 1;
  constexpr uint32_t kGoldenRatio = 0x9E3779B9;
  return static_cast<int32_t>(uint64_t{static_cast<uint32_t>(i * kGoldenRatio)} * length >> 32);
}

/// Not the JVM's own machinery, through which everything can be reached.
bool holdsData(const Class& type) {
  for (const Class* each = &type; each->super; each = each->super) {
    if (each->name.starts_with("java/lang/") && each->name != "java/lang/Record" && each->name != "java/lang/Enum")
      return false;
  }
  return !type.name.starts_with("java/util/stream/") && (!type.isArray() || type.elementClass);
}

}  // namespace

bool Samples::areComplete(const Node* node) {
  return node->op == Op::Argument ||
         ((node->op == Op::Load || node->op == Op::Refine) && !node->stamp.arena && areComplete(node->holder()));
}

const std::vector<const Class*>& Samples::reachableClasses() {
  for (size_t i = 0; i < arguments_.size(); i++) {
    Object root = arguments_.sample(i);
    if (root && reachable_.roots.insert(arguments_.described(arguments_.at(i)).path).second) search(root);
  }
  return reachable_.found;
}

bool Samples::reachWideText() {
  reachableClasses();
  return reachable_.hasWideText;
}

bool Samples::areAllNull(const Node& load) {
  if (!of(&load).empty()) return false;
  if (areComplete(&load)) return !of(load.holder()).empty();
  reachableClasses();
  const auto seen = reachable_.holdsObjects.find(load.field);
  return seen != reachable_.holdsObjects.end() && !seen->second;
}

bool Samples::endWithNull(const Node& load) {
  return std::ranges::any_of(of(load.holder()), [&](Object array) {
    const int32_t length = classes_.classOf(array).elementType == Type::Reference ? classes_.lengthOf(array) : 0;
    return length > 0 && classes_.elementOf(array, length - 1) == nullptr;
  });
}

// Handles cannot be hashed, so an object may be met twice. Limits, also for each class, end the search.
void Samples::search(Object root) {
  constexpr size_t kMostObjects = 1024;
  constexpr size_t kMostOfAClass = 192;
  std::vector<std::pair<Object, Object>> pending{{root, nullptr}};
  std::map<const Class*, size_t> searched;
  for (size_t next = 0; next < std::min(pending.size(), kMostObjects) && reachable_.objectsLeft > 0; next++) {
    reachable_.objectsLeft--;
    const auto [object, parent] = pending[next];
    const Class& type = classes_.classOf(object);
    if (std::ranges::count(reachable_.found, &type) == 0) reachable_.found.push_back(&type);
    const Field* coder = type.name == "java/lang/String" ? resolveField(type, "coder", "B") : nullptr;
    if (coder && classes_.primitiveIn(object, *coder) != 0) reachable_.hasWideText = true;
    if (!holdsData(type) || searched[&type]++ >= kMostOfAClass || pending.size() >= kMostObjects) continue;
    const auto add = [&](Object child) {
      if (child && !(parent && classes_.isSame(child, parent))) pending.emplace_back(child, object);
    };
    const int32_t length = type.isArray() ? classes_.lengthOf(object) : 0;
    const size_t count = std::min<size_t>(length, kSamples / searched[&type] + 1);
    for (size_t i = 0; i < count; i++) add(classes_.elementOf(object, position(i, count, length)));
    for (const Field* field : instanceFields(type)) {
      if (field->type != Type::Reference) continue;
      Object child = classes_.referenceIn(object, *field);
      reachable_.holdsObjects[field] |= child != nullptr;
      add(child);
    }
  }
}

const std::vector<Object>& Samples::of(const Node* node) {
  // The empty entry ends a cycle of phis.
  const auto [entry, isNew] = known_.try_emplace(node);
  std::vector<Object>& samples = entry->second;
  if (isNew && node->stamp.isObject()) samples = find(*node);
  return samples;
}

void Samples::addStored(const Field& field, const Node* value) {
  const std::vector<Object>& samples = of(value);
  std::vector<Object>& known = stored_[&field];
  if (known.size() < kSamples) known.insert(known.end(), samples.begin(), samples.end());
}

std::vector<Object> Samples::find(const Node& node) {
  std::vector<Object> found;
  if (node.op == Op::Load) {
    found = node.field ? fields(node) : elements(node);
    if (node.field && node.holder()->stamp.arena)
      found.insert(found.end(), stored_[node.field].begin(), stored_[node.field].end());
    return found;
  }
  if (node.op == Op::Argument && arguments_.sample(&node)) found.push_back(arguments_.sample(&node));
  std::vector<const Node*> sources = sources_[&node];
  if (node.isChoice() || node.op == Op::Refine) sources.assign(node.in.begin(), node.in.end());
  for (const Node* source : sources) {
    for (Object object : of(source)) {
      const bool passes = node.op != Op::Refine || std::ranges::count(node.classes, &classes_.classOf(object)) > 0;
      if (passes && found.size() < 4 * kSamples) found.push_back(object);
    }
  }
  return found;
}

// In a list or a tree, the code that loads one link will meet the objects behind all of them.
std::vector<Object> Samples::fields(const Node& load) {
  const Field& field = *load.field;
  std::vector<Object> found;
  auto add = [&](Object holder, const Field& link) {
    if (Object object = classes_.referenceIn(holder, link)) found.push_back(object);
  };
  for (Object holder : of(load.holder())) {
    if (field.flags.isStatic() || isSubtype(classes_.classOf(holder), *field.owner)) add(holder, field);
  }
  if (load.stamp.exact || field.descriptor == "Ljava/lang/Object;") return found;
  for (size_t i = 0; i < found.size() && found.size() < kSamples; i++) {
    for (const Field* link : instanceFields(classes_.classOf(found[i]))) {
      if (link->descriptor == field.descriptor) add(found[i], *link);
    }
  }
  return found;
}

std::vector<Object> Samples::elements(const Node& load) {
  const std::vector<Object>& arrays = of(load.holder());
  std::vector<Object> found;
  for (Object array : arrays) {
    if (classes_.classOf(array).elementType != Type::Reference) continue;
    const int32_t length = classes_.lengthOf(array);
    const size_t count = std::min<size_t>(length, std::max<size_t>(2, kSamples / arrays.size()));
    for (size_t i = 0; i < count; i++) {
      if (Object element = classes_.elementOf(array, position(i, count, length))) found.push_back(element);
    }
  }
  return found;
}

int32_t Samples::commonLength(const Node* array) {
  int32_t common = -1;
  for (Object object : of(array)) {
    if (!classes_.classOf(object).isArray()) return -1;
    const int32_t length = classes_.lengthOf(object);
    if (common >= 0 && length != common) return -1;
    common = length;
  }
  return common;
}

}  // namespace sunda::frontend
