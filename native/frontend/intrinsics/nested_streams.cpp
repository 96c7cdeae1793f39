#include "frontend/intrinsics/nested_streams.h"

#include <algorithm>
#include <array>

#include "bytecode/linking.h"
#include "bytecode/reduction_operator.h"
#include "frontend/state/memory.h"
#include "frontend/state/type_tests.h"

namespace sunda::frontend {
namespace {

using Kind = ReductionOperator::Kind;

/// What one of the JDK's anonymous operations has captured under this name, or null.
Node* captured(Path& path, Node* op, const Class& type, std::string_view name) {
  const auto field = std::ranges::find(type.fields, name, &Field::name);
  return field == type.fields.end() ? nullptr : loadField(path, op, *field);
}

/// Each leaf starts from the identity, which must therefore not count more for being there many times.
bool mayRepeat(const Node& identity, const ReductionOperator& operation) {
  if (operation.kind == Kind::Add || operation.kind == Kind::Xor) return identity.is(0);
  return operation.kind != Kind::Multiply || (operation.type != Type::Double && identity.is(1));
}

bool showsGrouping(Path& path, Node* op) {
  const Class* type = knownClass(path, op);
  if (type == nullptr) return true;
  if (!type->name.starts_with("java/util/stream/ReduceOps$") || type->fields.empty()) return false;
  const bool regroupsDoubles = !path.unit().options.exactMath;
  if (Node* supplier = captured(path, op, *type, "val$supplier")) {
    // The sums, averages and statistics of the primitive streams.
    const Class* container = knownClass(path, supplier);
    const std::string_view name = container != nullptr ? std::string_view(container->name) : "";
    return !name.starts_with("java/util/stream/IntPipeline") && !name.starts_with("java/util/stream/LongPipeline") &&
           !(regroupsDoubles && name.starts_with("java/util/stream/DoublePipeline"));
  }
  Node* function = captured(path, op, *type, "val$operator");
  const Class* functionClass = function != nullptr ? knownClass(path, function) : nullptr;
  const auto operation =
      functionClass != nullptr ? reductionOperatorOf(path.unit().classes, *functionClass) : std::nullopt;
  if (!operation || !operation->isPlain || (!operation->isAssociative() && !regroupsDoubles)) return true;
  const Node* identity = captured(path, op, *type, "val$identity");
  return identity != nullptr && !mayRepeat(*identity, *operation);
}

}  // namespace

// The stream turns sequential when its terminal operation starts, and stays so if the JVM takes over.
std::optional<Node*> compileIsParallel(Path& path, const Method& method, const std::vector<Node*>& in) {
  const Method& caller = path.method();
  if (caller.owner != method.owner || !caller.name.starts_with("evaluate")) return std::nullopt;
  const Field* source = resolveField(*method.owner, "sourceStage", "L" + method.owner->name + ";");
  const Field* parallel = resolveField(*method.owner, "parallel", "Z");
  if (!source || !parallel || in[0]->op != Op::Virtual) {
    path.exit(Reason::Unsupported, "runs a stream that it cannot see through");
  }
  const Place flag = fieldPlace(path, loadField(path, in[0], *source), *parallel);
  const bool hasOperation = caller.descriptor.starts_with("(Ljava/util/stream/TerminalOp;)");
  if (hasOperation && !load(path, flag)->is(0) && showsGrouping(path, path.frame().locals.at(1))) return std::nullopt;
  Node* no = path.ir().intConstant(0);
  store(path, flag, no);
  return no;
}

std::optional<Node*> compileIsInKernel(Path& path, const Method& /*method*/, const std::vector<Node*>& /*in*/) {
  return path.ir().intConstant(1);
}

std::optional<Node*> compileIsSplitInHalves(Path& path, const Method& /*method*/, const std::vector<Node*>& in) {
  static constexpr auto kHalved = std::to_array<std::string_view>(
      {"java/util/stream/Streams$RangeIntSpliterator", "java/util/stream/Streams$RangeLongSpliterator",
       "java/util/Spliterators$ArraySpliterator", "java/util/Spliterators$IntArraySpliterator",
       "java/util/Spliterators$LongArraySpliterator", "java/util/Spliterators$DoubleArraySpliterator",
       "java/util/ArrayList$ArrayListSpliterator", "java/util/AbstractList$RandomAccessSpliterator"});
  const Class* type = knownClass(path, in[0]);
  return path.ir().intConstant(type != nullptr && std::ranges::count(kHalved, type->name) > 0 ? 1 : 0);
}

// The item would have run in the pool of the call's own stream.
std::optional<Node*> compileLeafTarget(Path& path, const Method& /*method*/, const std::vector<Node*>& /*in*/) {
  Node* work = path.unit().arguments.work(nullptr);
  const Field* target = resolveField(*work->stamp.type, "leafTarget", "I");
  return target != nullptr ? std::optional(loadField(path, work, *target)) : std::nullopt;
}

}  // namespace sunda::frontend
