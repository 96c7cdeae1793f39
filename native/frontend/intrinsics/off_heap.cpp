#include "frontend/intrinsics/off_heap.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

#include "bytecode/linking.h"
#include "frontend/state/constant_objects.h"
#include "frontend/state/linkage.h"
#include "passes/dependence/dependence.h"

namespace sunda::frontend {
namespace {

using Region = Footprint::Region;

/// Each buffer that an item may pick is a region, and an argument of its own.
constexpr size_t kMostChoices = 32;

const Field* fieldNamed(Path& path, const Class& type, std::string_view name) {
  const std::vector<const Field*>& fields = path.unit().fieldsOf(type);
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? nullptr : *found;
}

[[noreturn]] void refuse(Path& path, std::string_view what) {
  path.exit(Reason::Unsupported, fmt::format("uses memory off the heap that {}", what));
}

/// An argument that the argument `holder` refers to, or the constant null.
Node* follow(Path& path, Node* holder, std::string_view name) {
  Arguments& arguments = path.unit().arguments;
  Node* value = loadNamed(path, holder, arguments.fixClass(holder), name);
  if (value->op != Op::Argument) refuse(path, "may change hands");
  return arguments.fixNullness(value);
}

/// Who keeps the memory allocated, and how much there is.
struct Owner {
  Node* count = nullptr;
  uint32_t unitBytes = 1;
  bool isTyped = false;  ///< All its accesses are to whole units.
  std::optional<Region::Session> session;
  Region::Kind kind = Region::Kind::Allocated;
};

std::optional<Region::Session> sessionOf(Path& path, Node* segment) {
  Arguments& arguments = path.unit().arguments;
  Node* session = follow(path, segment, "scope");
  const Class& type = arguments.fixClass(session);
  if (type.name.ends_with("/GlobalSession") || type.name.ends_with("/ImplicitSession")) return std::nullopt;
  const Field* count = type.name.ends_with("/SharedSession") ? fieldNamed(path, type, "acquireCount") : nullptr;
  if (!count) refuse(path, "cannot be held open");
  return Region::Session{static_cast<uint32_t>(session->value), count->offset};
}

uint32_t unitBytesOf(const Class& buffer) {
  static constexpr std::array<std::pair<std::string_view, uint32_t>, 6> kSizes{
      {{"Char", 2}, {"Short", 2}, {"Int", 4}, {"Float", 4}, {"Long", 8}, {"Double", 8}}};
  for (const Class* type = &buffer; type; type = type->super) {
    for (const auto& [name, size] : kSizes) {
      if (type->name == fmt::format("java/nio/{}Buffer", name)) return size;
    }
  }
  return 1;
}

/// Of a buffer or a segment, which may be null or a view of another.
bool isMappedFile(Path& path, Node* memory) {
  if (memory->is(0)) return false;
  const Class& type = path.unit().arguments.fixClass(memory);
  if (!isSubtype(type, linkClass(path, "java/nio/Buffer")))
    return type.name == "jdk/internal/foreign/MappedMemorySegmentImpl";
  if (fieldNamed(path, type, "fd") && !follow(path, memory, "fd")->is(0)) return true;
  return std::ranges::any_of(std::array{"att", "bb", "segment"}, [&](std::string_view viewed) {
    return fieldNamed(path, type, viewed) && isMappedFile(path, follow(path, memory, viewed));
  });
}

Region::Kind kindOf(Path& path, Node* memory) {
  return isMappedFile(path, memory) ? Region::Kind::File : Region::Kind::Allocated;
}

/// Nothing unless `value` is the address in a buffer or a segment that is an argument.
std::optional<Owner> ownerOf(Path& path, Node* value) {
  Arguments& arguments = path.unit().arguments;
  Node* holder = value->op == Op::Argument ? arguments.holderOf(value) : nullptr;
  if (!holder || arguments.mirrored(holder)) return std::nullopt;
  const Class& type = arguments.fixClass(holder);
  if (isLibrary(type) && type.name.ends_with("MemorySegmentImpl") && fieldNamed(path, type, "min")) {
    if (loadNamed(path, holder, type, "min") != value) return std::nullopt;
    return Owner{.count = loadNamed(path, holder, type, "length"),
                 .session = sessionOf(path, holder),
                 .kind = kindOf(path, holder)};
  }
  if (!isSubtype(type, linkClass(path, "java/nio/Buffer")) || loadNamed(path, holder, type, "address") != value) {
    return std::nullopt;
  }
  Node* segment = follow(path, holder, "segment");
  return Owner{loadNamed(path, holder, type, "capacity"), unitBytesOf(type), type.name.starts_with("java/nio/Direct"),
               segment->is(0) ? std::nullopt : sessionOf(path, segment), kindOf(path, holder)};
}

/// Adds the arguments of which `value` is likely to be one. False if there are none, or too many.
bool findChoices(Path& path, Node* value, std::vector<Node*>& found, int depth = 8) {
  Arguments& arguments = path.unit().arguments;
  if (value->op == Op::Argument) {
    if (value->type != Type::Reference || !arguments.fixNullness(value)->is(0)) found.push_back(value);
    return found.size() <= kMostChoices;
  }
  if (depth == 0 || value->isConstant()) return depth > 0;
  if (value->op == Op::Refine) return findChoices(path, value->holder(), found, depth - 1);
  if (value->isChoice()) {
    return std::ranges::all_of(std::span(value->in).subspan(value->op == Op::Select ? 1 : 0),
                               [&](Node* each) { return findChoices(path, each, found, depth - 1); });
  }
  std::vector<Node*> holders;
  if (value->op != Op::Load || !findChoices(path, value->holder(), holders, depth - 1)) return false;
  return std::ranges::all_of(holders, [&](Node* holder) {
    const Class& type = arguments.fixClass(holder);
    if (const Field* field = value->field) {
      if (!field->flags.isStatic() && !isSubtype(type, *field->owner)) return true;
      return findChoices(path, arguments.field(holder, *field, {.heap = field->type == Type::Reference}), found);
    }
    if (!type.elementClass) return false;
    if (ir::kindOf(value->index()->op) == ir::Kind::Floating)
      return findChoices(path, arguments.element(holder, value->index()), found);
    const int32_t length = path.unit().classes.lengthOf(arguments.sample(holder));
    bool fits = std::cmp_less_equal(length, 2 * kMostChoices);
    for (int32_t i = 0; fits && i < length; i++)
      fits = findChoices(path, arguments.element(holder, path.ir().intConstant(i)), found);
    return fits;
  });
}

struct Address {
  Node* start = nullptr;
  Node* offset = nullptr;
  /// The arguments of which `start` is to be one.
  std::vector<std::pair<Node*, Owner>> choices;
};

std::vector<std::pair<Node*, Owner>> ownersOf(Path& path, Node* start) {
  std::vector<Node*> addresses;
  std::vector<std::pair<Node*, Owner>> owners;
  if (start->op != Op::Argument && !(start->op == Op::Load && start->field)) return owners;
  if (!findChoices(path, start, addresses)) return owners;
  for (Node* address : addresses) {
    if (const auto owner = ownerOf(path, address)) owners.emplace_back(address, *owner);
  }
  return owners;
}

std::vector<std::pair<Node*, Owner>> withoutOwner(Path& path, Node* start) {
  Arguments& arguments = path.unit().arguments;
  if (start->op != Op::Argument || !looksLikeAddress(arguments.word(start))) return {};
  return {{start, {.count = arguments.extent(start), .kind = Region::Kind::Unknown}}};
}

std::optional<Address> split(Path& path, Node* address, decltype(ownersOf) choicesFor) {
  if (auto choices = choicesFor(path, address); !choices.empty())
    return Address{address, path.ir().longConstant(0), std::move(choices)};
  for (size_t i = 0; address->op == Op::Add && i < 2; i++) {
    if (auto found = split(path, address->in[i], choicesFor)) {
      found->offset = path.ir().binary(Op::Add, address->in[1 - i], found->offset);
      return found;
    }
  }
  return std::nullopt;
}

/// Undoes the JDK's scaling where it can, since windows are found from the program's own int index.
Node* indexAt(Path& path, Node* offset, uint32_t size) {
  ir::Builder ir = path.ir();
  const int shift = std::countr_zero(size);
  const bool scaled =
      (offset->op == Op::Shl && offset->in[1]->is(shift)) || (offset->op == Op::Mul && offset->in[1]->is(size));
  if (scaled) return offset->in[0];
  path.guard(ir.test(Op::Equal, ir.binary(Op::And, offset, ir.longConstant(size - 1)), ir.longConstant(0)),
             Reason::Unsupported, "uses memory off the heap that is not aligned");
  return ir.binary(Op::Shr, offset, ir.intConstant(shift));
}

Region regionOf(Path& path, const Owner& owner, Type type) {
  Region region{.elements = {{.type = type}}, .session = owner.session, .kind = owner.kind};
  if (owner.count->isConstant()) {
    region.bytes.terms.push_back({owner.count->value * owner.unitBytes, {}});
  } else if (owner.count->op == Op::Argument) {
    region.bytes.terms.push_back({owner.unitBytes, {static_cast<uint32_t>(owner.count->value)}});
  } else {
    refuse(path, "may change its size");
  }
  return region;
}

/// Whether an int is too small for an index. What has no owner ends where an int does.
bool isHuge(Path& path, const Owner& owner, uint32_t elementBytes) {
  const Node* count = owner.count;
  const uint64_t units = count->isConstant() ? count->value : path.unit().arguments.word(count);
  return units * owner.unitBytes / elementBytes > INT32_MAX;
}

}  // namespace

std::vector<Place> placesOffHeap(Path& path, Node* address, Type type, bool mayBeUnaligned) {
  Compilation& unit = path.unit();
  if (type == Type::Reference || type == Type::Boolean) refuse(path, "holds no numbers");
  std::optional<Address> found = split(path, address, ownersOf);
  if (!found) found = split(path, address, withoutOwner);
  if (!found) refuse(path, "is not at an address which the call holds");
  const uint32_t valueBytes = unit.options.layout.sizeOf(type);
  const auto isTyped = [&](const auto& choice) {
    return choice.second.isTyped && choice.second.unitBytes == valueBytes;
  };
  const bool whole = (!mayBeUnaligned || std::ranges::all_of(found->choices, isTyped)) && !unit.facts.regionsAsBytes;
  const Type bits = valueBytes == 8 ? Type::Long : Type::Int;
  const Type element = !whole ? Type::Byte : unit.facts.regionsAsIntegers && isFloating(type) ? bits : type;
  const uint32_t size = whole ? valueBytes : 1;

  ir::Builder ir = path.ir();
  Node* array = nullptr;
  Node* bytes = nullptr;
  Node* isKnown = ir.truth(false);
  bool huge = false;
  for (const auto& [start, owner] : found->choices) {
    Node* region = unit.arguments.region(start, regionOf(path, owner, element));
    Node* extent = ir.binary(Op::Mul, ir.convert(owner.count, Type::Long), ir.longConstant(owner.unitBytes));
    Node* isThis = start == found->start ? ir.truth(true) : ir.test(Op::Equal, found->start, start);
    array = array ? ir.select(isThis, region, array) : region;
    bytes = bytes ? ir.select(isThis, extent, bytes) : extent;
    isKnown = ir.binary(Op::Or, isKnown, isThis);
    huge = huge || isHuge(path, owner, size);
  }
  path.guard(isKnown, Reason::Unsupported, "uses a buffer that the call did not have when it was compiled");
  path.guard(ir.test(Op::Equal, ir.binary(Op::And, found->start, ir.longConstant(size - 1)), ir.longConstant(0)),
             Reason::Unsupported, "uses memory off the heap that is not aligned");
  Node* all = ir.binary(Op::Shr, bytes, ir.intConstant(std::countr_zero(size)));
  Node* elements = huge ? all : ir.binary(Op::Min, all, ir.longConstant(INT32_MAX));
  Node* starts =
      ir.binary(Op::Max, ir.binary(Op::Sub, elements, ir.longConstant(valueBytes / size - 1)), ir.longConstant(0));
  // Lanes differ only in a constant.
  const bool isChecked = found->start->op == Op::Argument && hasCheckedLanes(path);
  const bool isLane = isChecked && size == 1 && !huge && found->offset->op == Op::Add &&
                      found->offset->in[1]->isConstant() && found->offset->in[1]->value > 0 &&
                      found->offset->in[1]->value < 256;
  const int64_t lane = isLane ? found->offset->in[1]->value : 0;
  Node* index = indexAt(path, isLane ? found->offset->in[0] : found->offset, size);
  path.guard(isChecked ? ir.test(Op::Equal, all, elements) : ir.test(Op::Below, index, starts), Reason::Bounds,
             "indexes outside the memory that a device can reach");

  std::vector<Place> places;
  for (uint32_t i = 0; i < valueBytes / size; i++) {
    // The passes take a sum for one of ints, and know nothing of a mask.
    constexpr int64_t kAddressMask = (int64_t{1} << 47) - 1;
    Node* at = huge ? ir.binary(Op::And, ir.binary(Op::Add, index, ir.longConstant(i)), ir.longConstant(kAddressMask))
                    : ir.binary(Op::Add, ir.convert(index, Type::Int), ir.intConstant(lane + i));
    at->noWrap = at->noWrap || (isChecked && at->op == Op::Add);
    places.push_back({array, nullptr, at, element});
  }
  return places;
}

Node* loadNamed(Path& path, Node* object, const Class& type, std::string_view name) {
  const Field* field = fieldNamed(path, type, name);
  if (!field) path.exit(Reason::Unsupported, fmt::format("uses a {} that has no field {}", displayName(type), name));
  return load(path, fieldPlace(path, object, *field));
}

void declareRegions(Compilation& unit) {
  unit.program.info.footprint.regions = unit.arguments.regions();
  std::set<Type> types;
  bool written = false;
  unit.program.forEachNode([&](const Node& node) {
    if (!node.accessesMemory() || !passes::isOffHeap(unit.program, node)) return;
    types.insert(node.memory);
    written = written || node.writesMemory();
  });
  if (!written || types.size() == 1) return;
  const bool areAsWide = types == std::set{Type::Int, Type::Float} || types == std::set{Type::Long, Type::Double};
  (areAsWide ? unit.facts.regionsAsIntegers : unit.facts.regionsAsBytes) = true;
  throw Retry{};
}

}  // namespace sunda::frontend
