#include "runtime/dispatch/arguments.h"

#include <algorithm>
#include <atomic>

namespace sunda {
namespace {

constexpr int kMostReadings = 16;

const std::byte* addressOf(Reference reference, const ObjectLayout& layout) {
  return reinterpret_cast<const std::byte*>(layout.heapBase + reference);  // NOLINT(performance-no-int-to-ptr)
}

bool isAsExpected(const Argument& argument, uint64_t value, const ObjectLayout& layout) {
  switch (argument.expect) {
    case Argument::Expect::Anything: return true;
    case Argument::Expect::NotNull: return value != 0;
    case Argument::Expect::OfClass:
      return value != 0 && layout.classWordOf(addressOf(value, layout)) == argument.expectedClass->classWord;
    case Argument::Expect::Equal: return value == argument.expectedValue;
  }
  return false;
}

Reference elementOf(Jvm& jvm, Reference array, uint64_t index, const ObjectLayout& layout) {
  return jvm.load(layout, array, layout.firstElement(Type::Reference) + index * layout.referenceBytes, Type::Reference);
}

/// For an Element or an Entry. A weak reference is only compared, so it needs no barrier.
Reference pick(Jvm& jvm, const Argument& argument, const std::vector<uint64_t>& values, const ObjectLayout& layout) {
  const Reference array = values[argument.parent];
  const uint64_t length = array == 0 ? 0 : jvm.load(layout, array, layout.lengthOffset, Type::Int);
  const uint64_t key = argument.key ? values[*argument.key] : argument.offset;
  if (argument.source == Argument::Source::Element) return key < length ? elementOf(jvm, array, key, layout) : 0;
  for (uint64_t i = 0; i < length; i++) {
    const Reference entry = elementOf(jvm, array, i, layout);
    if (entry != 0 && jvm.load(layout, entry, argument.offset, Type::Reference) == key) return entry;
  }
  return 0;
}

int32_t bandOffset(Jvm& jvm, Reference array, uint32_t band, const ObjectLayout& layout) {
  if (array == 0 || band >= jvm.load(layout, array, layout.lengthOffset, Type::Int)) return 0;
  const auto at = [&](uint32_t index) {
    return jvm.load(layout, array, layout.firstElement(Type::Int) + index * sizeof(int32_t), Type::Int);
  };
  return static_cast<int32_t>(at(band) - (band > 0 ? at(0) : 0));
}

bool volatilesAgree(const KernelInfo& info, const std::vector<uint64_t>& one, const std::vector<uint64_t>& other) {
  for (size_t i = 0; i < one.size(); i++) {
    if (info.arguments[i].isVolatile && one[i] != other[i]) return false;
  }
  return true;
}

}  // namespace

std::optional<ArgumentRoots> ArgumentRoots::hold(const KernelInfo& info, Object work, Classes& classes) {
  if (!std::ranges::all_of(info.classes, [&](const Class* type) { return classes.mirror(*type) != nullptr; })) {
    return std::nullopt;
  }
  ArgumentRoots roots(info);
  for (size_t i = 0; i < info.arguments.size(); i++) {
    const Argument& argument = info.arguments[i];
    switch (argument.source) {
      case Argument::Source::Work: roots.objects_[i] = work; break;
      case Argument::Source::Mirror: roots.objects_[i] = classes.mirror(*argument.owner); break;
      case Argument::Source::String:
        roots.objects_[i] = classes.string(*argument.method, static_cast<uint16_t>(argument.offset));
        break;
      default: continue;
    }
    if (roots.objects_[i] == nullptr) return std::nullopt;
  }
  return roots;
}

// Plain values must be at least as recent as every volatile one. They are if the volatile ones had the same values in
// an earlier reading.
std::optional<std::vector<uint64_t>> ArgumentRoots::read(Jvm& jvm, const GcLock::Held& held) const {
  auto values = readOnce(jvm, held);
  if (std::ranges::none_of(info_->arguments, &Argument::isVolatile)) return values;
  for (int reading = 1; values && reading < kMostReadings; reading++) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    auto later = readOnce(jvm, held);
    if (later && volatilesAgree(*info_, *values, *later)) return later;
    values = std::move(later);
  }
  return std::nullopt;
}

std::optional<std::vector<uint64_t>> ArgumentRoots::readOnce(Jvm& jvm, const GcLock::Held& held) const {
  const ObjectLayout& layout = info_->layout;
  std::vector<uint64_t> values(objects_.size());
  const auto load = [&](const Argument& argument, uint32_t offset, Type type) -> uint64_t {
    const Reference parent = values[argument.parent];
    return parent == 0 ? 0 : jvm.load(layout, parent, offset, type);
  };
  for (size_t i = 0; i < values.size(); i++) {
    const Argument& argument = info_->arguments[i];
    switch (argument.source) {
      case Argument::Source::ClassWord: values[i] = argument.owner->classWord; break;
      case Argument::Source::Field: values[i] = load(argument, argument.offset, argument.type); break;
      case Argument::Source::Length: values[i] = load(argument, layout.lengthOffset, Type::Int); break;
      case Argument::Source::Element:
      case Argument::Source::Entry: values[i] = pick(jvm, argument, values, layout); break;
      case Argument::Source::BandOffset:
        values[i] = bandOffset(jvm, values[argument.parent], argument.offset, layout);
        break;
      default: values[i] = jvm.read(objects_[i], held);
    }
    const auto isSame = [&](uint32_t earlier) { return values[i] != 0 && values[i] == values[earlier]; };
    if (!isAsExpected(argument, values[i], layout) || std::ranges::any_of(argument.differsFrom, isSame))
      return std::nullopt;
  }
  return values;
}

}  // namespace sunda
