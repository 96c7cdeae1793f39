#include "frontend/intrinsics/off_heap.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "bytecode/linking.h"
#include "frontend/state/linkage.h"

namespace sunda::frontend {
namespace {

using Region = Footprint::Region;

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
};

std::optional<Region::Session> sessionOf(Path& path, Node* segment) {
  Arguments& arguments = path.unit().arguments;
  if (arguments.fixClass(segment).name != "jdk/internal/foreign/NativeMemorySegmentImpl") refuse(path, "is a file");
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

// A file can be truncated under its mapping, and only the JVM's own threads survive the signal that follows.
void refuseMappedFile(Path& path, Node* buffer) {
  if (!buffer->is(0) && isSubtype(path.unit().arguments.fixClass(buffer), linkClass(path, "java/nio/Buffer"))) {
    const Class& type = *buffer->stamp.type;
    if (fieldNamed(path, type, "fd") && !follow(path, buffer, "fd")->is(0)) refuse(path, "is a file");
    for (const std::string_view viewed : {"att", "bb"}) {
      if (fieldNamed(path, type, viewed)) refuseMappedFile(path, follow(path, buffer, viewed));
    }
  }
}

/// Nothing unless `value` is the address in a buffer or a segment that is an argument.
std::optional<Owner> ownerOf(Path& path, Node* value) {
  Arguments& arguments = path.unit().arguments;
  Node* holder = value->op == Op::Argument ? arguments.holderOf(value) : nullptr;
  if (!holder || arguments.mirrored(holder)) return std::nullopt;
  const Class& type = arguments.fixClass(holder);
  if (isLibrary(type) && type.name.ends_with("MemorySegmentImpl") && fieldNamed(path, type, "min")) {
    if (loadNamed(path, holder, type, "min") != value) return std::nullopt;
    return Owner{.count = loadNamed(path, holder, type, "length"), .session = sessionOf(path, holder)};
  }
  if (!isSubtype(type, linkClass(path, "java/nio/Buffer")) || loadNamed(path, holder, type, "address") != value) {
    return std::nullopt;
  }
  refuseMappedFile(path, holder);
  Node* segment = follow(path, holder, "segment");
  return Owner{loadNamed(path, holder, type, "capacity"), unitBytesOf(type), type.name.starts_with("java/nio/Direct"),
               segment->is(0) ? std::nullopt : sessionOf(path, segment)};
}

struct Address {
  Node* start = nullptr;
  Node* offset = nullptr;
  Owner owner;
};

std::optional<Address> split(Path& path, Node* address) {
  if (const auto owner = ownerOf(path, address)) return Address{address, path.ir().longConstant(0), *owner};
  for (size_t i = 0; address->op == Op::Add && i < 2; i++) {
    if (auto found = split(path, address->in[i])) {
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
  Region region{.elements = {{.type = type}}, .session = owner.session};
  if (owner.count->isConstant()) {
    region.bytes.terms.push_back({owner.count->value * owner.unitBytes, {}});
  } else if (owner.count->op == Op::Argument) {
    region.bytes.terms.push_back({owner.unitBytes, {static_cast<uint32_t>(owner.count->value)}});
  } else {
    refuse(path, "may change its size");
  }
  return region;
}

}  // namespace

std::vector<Place> placesOffHeap(Path& path, Node* address, Type type, bool mayBeUnaligned) {
  Compilation& unit = path.unit();
  const std::optional<Address> found =
      type == Type::Reference || type == Type::Boolean ? std::nullopt : split(path, address);
  if (!found) refuse(path, "is not that of a buffer or segment which the call holds");
  const Owner& owner = found->owner;
  const uint32_t valueBytes = unit.options.layout.sizeOf(type);
  const bool whole =
      (!mayBeUnaligned || (owner.isTyped && owner.unitBytes == valueBytes)) && !unit.facts.regionsAsBytes;
  const Type element = whole ? type : Type::Byte;
  const uint32_t size = whole ? valueBytes : 1;
  Node* array = unit.arguments.region(found->start, regionOf(path, owner, element));

  ir::Builder ir = path.ir();
  path.guard(ir.test(Op::Equal, ir.binary(Op::And, found->start, ir.longConstant(size - 1)), ir.longConstant(0)),
             Reason::Unsupported, "uses memory off the heap that is not aligned");
  Node* bytes = ir.binary(Op::Mul, ir.convert(owner.count, Type::Long), ir.longConstant(owner.unitBytes));
  Node* elements =
      ir.binary(Op::Min, ir.binary(Op::Shr, bytes, ir.intConstant(std::countr_zero(size))), ir.longConstant(INT32_MAX));
  Node* starts =
      ir.binary(Op::Max, ir.binary(Op::Sub, elements, ir.longConstant(valueBytes / size - 1)), ir.longConstant(0));
  Node* index = indexAt(path, found->offset, size);
  path.guard(ir.test(Op::Below, index, starts), Reason::Bounds, "indexes outside the memory that a device can reach");

  std::vector<Place> places;
  for (uint32_t i = 0; i < valueBytes / size; i++) {
    places.push_back({array, nullptr, ir.binary(Op::Add, ir.convert(index, Type::Int), ir.intConstant(i)), element});
  }
  return places;
}

Node* loadNamed(Path& path, Node* object, const Class& type, std::string_view name) {
  const Field* field = fieldNamed(path, type, name);
  if (!field) path.exit(Reason::Unsupported, fmt::format("uses a {} that has no field {}", displayName(type), name));
  return load(path, fieldPlace(path, object, *field));
}

void declareRegions(Compilation& unit) {
  std::vector<Region>& regions = unit.program.info.footprint.regions;
  regions = unit.arguments.regions();
  std::set<Type> types;
  bool written = false;
  unit.program.forEachNode([&](const Node& node) {
    if (!node.accessesMemory() || node.holder()->op != Op::Argument) return;
    if (std::ranges::count(regions, node.holder()->value, &Region::argument) == 0) return;
    types.insert(node.memory);
    written = written || node.writesMemory();
  });
  if (!written || types.size() == 1) return;
  unit.facts.regionsAsBytes = true;
  throw Retry{};
}

}  // namespace sunda::frontend
