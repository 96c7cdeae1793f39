// The JDK's own uses of Unsafe, as the field and element accesses that they are. Memory off the heap: see off_heap.h.
#include <algorithm>
#include <bit>

#include "frontend/intrinsics/intrinsics.h"
#include "frontend/intrinsics/off_heap.h"
#include "frontend/state/memory.h"
#include "frontend/state/temporaries.h"
#include "frontend/state/type_tests.h"

namespace sunda::frontend {
namespace {

/// The first word of every header, as a field. It holds the identity hash code, and is never a kernel's argument.
Node* loadMarkWord(Path& path, Node* object) {
  static const Class kHeader{.name = "header"};
  static const Field kMark{.owner = &kHeader, .name = "mark", .descriptor = "J", .type = Type::Long};
  checkNotNull(path, object);
  return access(path, Op::Load, {materialise(path, object), &kMark, nullptr, Type::Long});
}

Type integerOf(Type type) { return takesTwoSlots(type) ? Type::Long : Type::Int; }

}  // namespace

std::vector<Place> placesAt(Path& path, Node* object, Node* offset, Type type) {
  auto refuse = [&] { path.exit(Reason::Unsupported, "uses Unsafe on memory that is no field or element"); };
  if (isNull(path, object)->is(1)) return placesOffHeap(path, offset, type, true);
  checkNotNull(path, object);
  auto fieldIn = [&](const Class* holder) -> const Field* {
    for (const Field* field :
         holder && offset->isConstant() ? path.unit().fieldsOf(*holder) : std::vector<const Field*>{}) {
      if (field->offset == offset->value && field->type == type) return field;
    }
    return nullptr;
  };
  if (const Field* field = fieldIn(object->stamp.type)) return {fieldPlace(path, object, *field)};

  const std::vector<const Class*> classes = guardClasses(path, object, nullptr);
  object = refine(path, object, classes);
  const Class* holder = classes.size() == 1 ? classes.front() : object->stamp.type;
  if (const Field* field = fieldIn(holder)) return {fieldPlace(path, object, *field)};
  if (!holder || (holder->elementType != type && (holder->elementType != Type::Byte || type == Type::Reference)))
    refuse();

  const ObjectLayout& layout = path.unit().options.layout;
  const uint32_t size = layout.sizeOf(holder->elementType);
  ir::Builder ir = path.ir();
  Node* bytes = ir.binary(Op::Sub, offset, ir.longConstant(layout.firstElement(holder->elementType)));
  Node* first = ir.convert(ir.binary(Op::Shr, bytes, ir.intConstant(std::countr_zero(size))), Type::Int);
  std::vector<Place> places;
  for (uint32_t i = 0; i < layout.sizeOf(type) / size; i++) {
    places.push_back(elementPlace(path, object, ir.binary(Op::Add, first, ir.intConstant(i)), holder->elementType));
  }
  return places;
}

Node* loadFrom(Path& path, const std::vector<Place>& places, Type type) {
  if (places.front().type == type) return load(path, places.front());
  ir::Builder ir = path.ir();
  if (places.size() == 1) return ir.pure(Op::Bits, type, {load(path, places.front())});
  Node* word = ir.constant(integerOf(type), 0);
  for (size_t i = 0; i < places.size(); i++) {
    Node* byte = ir.convert(ir.binary(Op::And, load(path, places[i]), ir.intConstant(0xFF)), word->type);
    word = ir.binary(Op::Or, word, ir.binary(Op::Shl, byte, ir.intConstant(static_cast<int64_t>(8 * i))));
  }
  return isFloating(type) ? ir.pure(Op::Bits, type, {word}) : ir.convert(word, type);
}

void storeInto(Path& path, const std::vector<Place>& places, Node* value, Type type) {
  if (places.front().type == type) return store(path, places.front(), value);
  ir::Builder ir = path.ir();
  Node* word = isFloating(value->type) ? ir.pure(Op::Bits, integerOf(value->type), {value}) : value;
  if (places.size() == 1) return store(path, places.front(), word);
  for (size_t i = 0; i < places.size(); i++) {
    store(path, places[i],
          ir.convert(ir.binary(Op::Shr, word, ir.intConstant(static_cast<int64_t>(8 * i))), Type::Int));
  }
}

std::optional<Node*> compileUnsafe(Path& path, const Method& method, const std::vector<Node*>& arguments) {
  const std::string_view name = method.name;
  const Signature signature(method.descriptor);
  if (!method.descriptor.starts_with("(Ljava/lang/Object;J")) return std::nullopt;
  const bool adds = name.starts_with("getAndAdd");
  const bool swaps = name.starts_with("compareAndSet") || name.starts_with("weakCompareAndSet");
  const bool gets = name.starts_with("get") && arguments.size() == 3;
  const bool puts = name.starts_with("put") && arguments.size() == 4;
  if (!adds && !swaps && !gets && !puts) return std::nullopt;
  const Type type = typeOf(gets ? signature.result : signature.parameters.back());
  if ((adds || swaps) && type != Type::Int && type != Type::Long) return std::nullopt;
  if (name == "getLong" && arguments[2]->is(0)) return loadMarkWord(path, arguments[1]);

  std::vector<Place> places = placesAt(path, arguments[1], arguments[2], type);
  Place& place = places.front();
  const bool ordered = adds || swaps || name.ends_with("Volatile") || name.ends_with("Acquire") ||
                       name.ends_with("Release") || name.ends_with("Opaque");
  if (ordered && isNull(path, arguments[1])->is(1)) path.exit(Reason::Volatile, "uses an atomic variable off the heap");
  if (place.type != type && ordered) path.exit(Reason::Volatile, "uses bytes as one atomic variable");
  place.isVolatile = place.isVolatile || ordered;

  ir::Builder ir = path.ir();
  if (adds) return updateAtomically(path, place, Merge::Add, arguments[3]);
  if (swaps)
    return ir.select(compareAndSet(path, place, arguments[3], arguments[4]), ir.intConstant(1), ir.intConstant(0));
  if (gets) return loadFrom(path, places, type);
  storeInto(path, places, arguments[3], type);
  return nullptr;
}

}  // namespace sunda::frontend
