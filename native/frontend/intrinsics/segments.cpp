// MemorySegment's get and set, which the JDK builds from VarHandles. Whatever they would throw for is a guard.
#include "bytecode/linking.h"
#include "frontend/intrinsics/intrinsics.h"
#include "frontend/intrinsics/off_heap.h"
#include "frontend/state/constant_objects.h"
#include "frontend/state/linkage.h"
#include "frontend/state/type_tests.h"

namespace sunda::frontend {
namespace {

/// An object of the JDK's whose class has been guarded.
struct Known {
  Path& path;
  Node* object;
  const Class& type;

  Node* operator[](std::string_view field) const { return loadNamed(path, object, type, field); }
};

Known known(Path& path, Node* object) {
  checkNotNull(path, object);
  const std::vector<const Class*> classes = guardClasses(path, object, nullptr);
  if (classes.size() > 1) path.exit(Reason::Unsupported, "uses segments of several kinds");
  return {path, refine(path, object, classes), *classes.front()};
}

Node* isMultiple(Path& path, Node* value, Node* powerOfTwo) {
  ir::Builder ir = path.ir();
  return ir.test(Op::Equal, ir.binary(Op::And, value, ir.binary(Op::Sub, powerOfTwo, ir.longConstant(1))),
                 ir.longConstant(0));
}

void checkAccess(Path& path, const Known& segment, Node* offset, int64_t size, bool writes) {
  ir::Builder ir = path.ir();
  const Known session = known(path, segment["scope"]);
  path.guard(isNull(path, session["owner"]), Reason::Unsupported, "uses a segment that is confined to one thread");
  path.guard(ir.atMost(ir.intConstant(0), session["state"]), Reason::Throw, "uses a segment that is closed");
  if (writes)
    path.guard(ir.test(Op::Equal, segment["readOnly"], ir.intConstant(0)), Reason::Throw,
               "writes to a read-only segment");
  if (hasCheckedLanes(path)) return;
  Node* starts =
      ir.binary(Op::Max, ir.binary(Op::Sub, segment["length"], ir.longConstant(size - 1)), ir.longConstant(0));
  path.guard(ir.test(Op::Below, offset, starts), Reason::Bounds, "indexes outside a segment");
}

/// Only a prediction, from the layout that the call has now. A wrong one costs speed or an exit.
bool mayBeUnaligned(Path& path, const Known& layout, int64_t size) {
  Compilation& unit = path.unit();
  const Field* alignment = resolveField(layout.type, "byteAlignment", "J");
  if (layout.object->op != Op::Argument || !alignment) return true;
  return static_cast<int64_t>(unit.classes.primitiveIn(unit.arguments.sample(layout.object), *alignment)) < size;
}

std::vector<Place> placesIn(Path& path, const Known& segment, const Known& layout, Node* offset, Type type) {
  ir::Builder ir = path.ir();
  const ObjectLayout& sizes = path.unit().options.layout;
  const bool inHeap = segment.type.name.starts_with("jdk/internal/foreign/Heap");
  Node* address = ir.binary(Op::Add, segment[inHeap ? "offset" : "min"], offset);
  Node* alignment = layout["byteAlignment"];
  path.guard(isMultiple(path, address, alignment), Reason::Throw, "breaks a layout's alignment");
  if (!inHeap) return placesOffHeap(path, address, type, mayBeUnaligned(path, layout, sizes.sizeOf(type)));

  const Known array = known(path, segment["base"]);
  if (!array.type.isArray()) path.exit(Reason::Unsupported, "uses a segment of an unknown array");
  Node* element = ir.longConstant(sizes.sizeOf(array.type.elementType));
  path.guard(ir.atMost(alignment, element), Reason::Throw, "breaks a layout's alignment");
  path.guard(isMultiple(path, address, element), Reason::Unsupported, "uses parts of an array's elements");
  return placesAt(path, array.object, address, type);
}

/// `value`, with its bytes reversed if the layout is big-endian.
Node* inOrder(Path& path, const Known& layout, Node* value, Type type) {
  if (type == Type::Byte) return value;
  const Class& orders = linkClass(path, "java/nio/ByteOrder");
  const Field* little = resolveField(orders, "LITTLE_ENDIAN", "Ljava/nio/ByteOrder;");
  ir::Builder ir = path.ir();
  const Type integer = takesTwoSlots(type) ? Type::Long : Type::Int;
  Node* reversed = ir.pure(Op::ReverseBytes, integer, {isFloating(type) ? ir.pure(Op::Bits, integer, {value}) : value});
  if (isFloating(type)) reversed = ir.pure(Op::Bits, type, {reversed});
  if (type == Type::Short || type == Type::Char)
    reversed = ir.convert(ir.binary(Op::Shr, reversed, ir.intConstant(16)), type);
  return ir.select(isSame(path, layout["order"], loadField(path, mirrorOf(path, orders), *little)), value, reversed);
}

}  // namespace

std::optional<Node*> compileSegmentAccess(Path& path, const Method& method, const std::vector<Node*>& arguments) {
  if (!method.descriptor.starts_with("(Ljava/lang/foreign/ValueLayout$")) return std::nullopt;
  const Signature signature(method.descriptor);
  const bool writes = method.name.starts_with("set");
  const Type type = typeOf(writes ? signature.parameters.back() : signature.result);
  if (type == Type::Boolean) return std::nullopt;

  ir::Builder ir = path.ir();
  const Known segment = known(path, arguments[0]);
  const Known layout = known(path, arguments[1]);
  const int64_t size = path.unit().options.layout.sizeOf(type);
  Node* offset = arguments[2];
  if (method.name.ends_with("AtIndex")) {
    path.guard(ir.atMost(layout["byteAlignment"], ir.longConstant(size)), Reason::Throw, "breaks a layout's alignment");
    offset = ir.binary(Op::Mul, offset, ir.longConstant(size));
  }
  checkAccess(path, segment, offset, size, writes);
  const std::vector<Place> places = placesIn(path, segment, layout, offset, type);
  if (!writes) return inOrder(path, layout, loadFrom(path, places, type), type);
  storeInto(path, places, inOrder(path, layout, arguments[3], type), type);
  return nullptr;
}

}  // namespace sunda::frontend
