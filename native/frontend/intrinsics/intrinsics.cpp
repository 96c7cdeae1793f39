#include "frontend/intrinsics/intrinsics.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "bytecode/key_comparison.h"
#include "bytecode/linking.h"
#include "bytecode/translation.h"
#include "frontend/intrinsics/mutability.h"
#include "frontend/intrinsics/nested_streams.h"
#include "frontend/state/linkage.h"
#include "frontend/state/memory.h"
#include "frontend/state/short_arrays.h"
#include "frontend/state/temporaries.h"
#include "frontend/state/type_tests.h"
#include "frontend/state/unusual_arguments.h"

namespace sunda::frontend {
namespace {

using Values = std::vector<Node*>;
using Result = std::optional<Node*>;
using Intrinsic = Result (*)(Path&, const Method&, const Values&);

Type resultOf(const Method& method) { return widened(typeOf(Signature(method.descriptor).result)); }

template <Op op>
Result operation(Path& path, const Method& method, const Values& in) {
  return path.ir().pure(op, resultOf(method), in);
}

template <Op op, Op overflows>
Result exactly(Path& path, const Method& method, const Values& in) {
  ir::Builder ir = path.ir();
  Node* b = ir.convert(in[1], resultOf(method));
  path.guard(ir.negate(ir.test(overflows, in[0], b)), Reason::Overflow, "overflows in " + displayName(method));
  return ir.binary(op, in[0], b);
}

/// Small values have one shared box each, which is only looked up if the new one's identity comes to matter.
Result box(Path& path, const Method& method, const Values& in) {
  if (in.size() != 1 || in[0]->type == Type::Reference) return std::nullopt;
  Classes& classes = path.unit().classes;
  const Class& type = *method.owner;
  const Class& cache = linkClass(path, type.name + "$" + type.name.substr(type.name.rfind('/') + 1) + "Cache");
  classes.initialise(cache);
  const Field* table = resolveField(cache, "cache", "[L" + type.name + ";");
  if (!table) return std::nullopt;

  ir::Builder ir = path.ir();
  Node* boxes = loadField(path, mirrorOf(path, cache), *table);
  checkNotNull(path, boxes);
  const int64_t lowest = type.name == "java/lang/Character" ? 0 : -128;
  Node* index = ir.binary(Op::Sub, in[0], ir.constant(in[0]->type, lowest));
  Node* cached = ir.test(Op::Below, index, ir.convert(lengthOf(path, boxes), index->type));
  Node* shared =
      load(path, {boxes, nullptr, ir.select(cached, ir.convert(index, Type::Int), ir.intConstant(0)), Type::Reference});
  shared->stamp.nonNull = true;
  Node* result = newVirtual(path, type);
  path.virtualOf(result)->members = {ir.select(cached, shared, ir.constant(Type::Reference, kFresh)), in[0]};
  return result;
}

Result getClass(Path& path, const Method& /*method*/, const Values& in) {
  const std::vector<const Class*> classes = guardClasses(path, in[0], nullptr);
  Node* mirror = mirrorOf(path, *classes.back());
  for (size_t i = 0; i + 1 < classes.size(); i++) {
    mirror = path.ir().select(isOneOf(path, in[0], {classes[i]}), mirrorOf(path, *classes[i]), mirror);
  }
  return mirror;
}

Result clone(Path& path, const Method& /*method*/, const Values& in) {
  const std::vector<const Class*> classes = guardClasses(path, in[0], nullptr);
  const Class& type = *classes.front();
  if (classes.size() > 1 || !isSubtype(type, linkClass(path, "java/lang/Cloneable"))) return std::nullopt;
  Node* original = refine(path, in[0], classes);
  if (type.isArray()) return cloneArray(path, type, original, guessLength(path, sampledLengthOf(path, original)));
  if (resolveMethod(type, "finalize", "()V")->owner->super) return std::nullopt;
  Node* copy = newVirtual(path, type);
  for (const Field* field : path.unit().fieldsOf(type)) {
    store(path, fieldPlace(path, copy, *field), load(path, fieldPlace(path, original, *field)));
  }
  return copy;
}

/// `mirror` is a known Class, or one of a few, as `getClass` gives. This is the choice among what `each` gives for
/// them, which may be null for a class that makes the item exit.
Result forEachClass(Path& path, Node* mirror, const auto& each) {
  std::vector<std::pair<Node*, Node*>> choices;  // Each with its condition.
  Node* rest = path.ir().truth(true);
  for (; mirror->op == Op::Select; mirror = mirror->in[2]) {
    choices.emplace_back(mirror->in[1], path.ir().binary(Op::And, rest, mirror->in[0]));
    rest = path.ir().binary(Op::And, rest, path.ir().negate(mirror->in[0]));
  }
  choices.emplace_back(mirror, rest);
  const auto classOf = [&](const auto& choice) { return path.unit().arguments.mirrored(choice.first); };
  if (!std::ranges::all_of(choices, classOf)) return std::nullopt;
  Result result;
  Node* isRefused = path.ir().truth(false);
  for (const auto& choice : choices) {
    Node* value = each(*classOf(choice), choice.second);
    if (value) {
      result = result ? path.ir().select(choice.second, value, *result) : value;
    } else {
      isRefused = path.ir().binary(Op::Or, isRefused, choice.second);
    }
  }
  if (result)
    path.guard(path.ir().negate(isRefused), Reason::Unsupported, "reflects on an array of primitives, or on no array");
  return result;
}

Result componentType(Path& path, const Method& /*method*/, const Values& in) {
  return forEachClass(path, in[0], [&](const Class& type, Node* /*isChosen*/) {
    return type.elementClass ? mirrorOf(path, *type.elementClass) : nullptr;
  });
}

Result isInstanceOf(Path& path, const Method& /*method*/, const Values& in) {
  return forEachClass(path, in[0], [&](const Class& type, Node* /*isChosen*/) {
    Node* holds = isInstance(path, in[1], type);
    return path.ir().select(holds, path.ir().intConstant(1), path.ir().intConstant(0));
  });
}

/// Of several classes an array of each is made, and all but one are empty.
Result newArrayOf(Path& path, const Method& /*method*/, const Values& in) {
  return forEachClass(path, in[0], [&](const Class& element, Node* isChosen) {
    Node* length = path.ir().select(isChosen, in[1], path.ir().intConstant(0));
    Node* array = newArray(path, arrayOf(path, element), {&length, 1});
    return isChosen->is(1) ? array : materialise(path, array);
  });
}

/// For the methods of sunda.substitutes.Components. Each record has a method of its own, so its class is known.
Result component(Path& path, const Method& method, const Values& in) {
  const Class* type = knownClass(path, in[0]);
  if (type && method.name == "alike") return refine(path, in[1], {type});
  if (!type || (in.size() > 1 && !in[1]->isConstant())) path.exit(Reason::Unsupported, "looks into an unknown record");
  const std::vector<const Field*>& fields = path.unit().fieldsOf(*type);
  if (method.name == "count") return path.ir().intConstant(std::ssize(fields));
  const Field& field = *fields.at(in[1]->value);
  return method.name == "offset" ? path.ir().longConstant(field.offset)
                                 : path.ir().intConstant(field.descriptor.front());
}

Result nothing(Path& /*path*/, const Method& /*method*/, const Values& /*in*/) { return nullptr; }

Result unchanged(Path& /*path*/, const Method& /*method*/, const Values& in) { return in[0]; }

/// The first use of sun.misc.Unsafe prints a warning.
Result hasWarned(Path& path, const Method& method, const Values& /*in*/) {
  Classes& classes = path.unit().classes;
  const Field* warned = resolveField(*method.owner, "memoryAccessWarned", "Z");
  if (!warned) return std::nullopt;
  if (classes.primitiveIn(classes.mirror(*method.owner), *warned) == 0)
    path.exit(Reason::Uninitialised, "is called for the first time");
  return path.ir().intConstant(1);
}

Result itemIndex(Path& path, const Method& /*method*/, const Values& /*in*/) {
  return path.ir().pure(Op::Item, Type::Long, {});
}

Result emit(Path& path, const Method& /*method*/, const Values& in) { returnWords(path, in[0]); }

Result watchKeys(Path& path, const Method& /*method*/, const Values& in) {
  checkNotNull(path, in[0]);
  const Class* function = knownClass(path, in[0]);
  const auto comparison = function ? keyComparisonOf(path.unit().classes, *function) : std::nullopt;
  if (!comparison) path.exit(Reason::Unsupported, "compares by an unknown function");
  path.unit().watched = {{comparison->method, comparison->bci}};
  return nullptr;
}

Result key(Path& path, const Method& /*method*/, const Values& /*in*/) {
  const auto [position, function, keys] = std::exchange(path.unit().watched, {});
  if (function != &path.function()) path.exit(Reason::Unsupported, "compares its keys in a call that is not inlined");
  ir::Builder ir = path.ir();
  const auto wordOf = [&](Node* value) {
    return isFloating(value->type) ? ir.pure(Op::Bits, Type::Long, {ir.convert(value, Type::Double)})
                                   : ir.convert(value, Type::Long);
  };
  Node* word = wordOf(keys[0]);
  path.guard(ir.test(Op::Equal, word, wordOf(keys[1])), Reason::Unsupported, "gets two keys from one value");
  return word;
}

Result deferCall(Path& path, const Method& method, const Values& in) {
  const Field& queue = *resolveField(*method.owner, "queue", "L" + method.owner->name + ";");
  store(path, fieldPlace(path, mirrorOf(path, *method.owner), queue), in[0]);
  return nullptr;
}

/// An effect: an item that went back and drew again would take a rare branch to the JVM only if it was lucky twice.
Result randomBits(Path& path, const Method& /*method*/, const Values& /*in*/) {
  path.effect(nullptr);
  return path.ir().append(Op::Random, Type::Long);
}

/// The clock and the shared counters from which a generator without a seed takes one.
Result entropy(Path& path, const Method& method, const Values& in) {
  const Method& caller = path.method();
  const bool seeds = caller.owner->name == "java/util/Random" || caller.owner->name == "java/util/SplittableRandom";
  if (!seeds || caller.name != "<init>") return std::nullopt;
  Node* bits = *randomBits(path, method, in);
  bits->value = path.unit().facts.seedsGenerators || !path.unit().copiedFields.empty() ? 0 : Node::kUnusedSeed;
  return bits;
}

/// Folds for a constant, so that a test of an exponent's bits, as in `pow(x, 2)`, does too.
Result rawBits(Path& path, const Method& method, const Values& in) {
  return in[0]->isConstant() ? path.ir().constant(resultOf(method), in[0]->value)
                             : operation<Op::Bits>(path, method, in);
}

/// This and the next three are for the methods of sunda.substitutes.Instructions.
template <Op op>
Result comparison(Path& path, const Method& /*method*/, const Values& in) {
  ir::Builder ir = path.ir();
  return ir.select(ir.test(op, in[0], in[1]), ir.intConstant(1), ir.intConstant(0));
}

Result selection(Path& path, const Method& /*method*/, const Values& in) {
  ir::Builder ir = path.ir();
  return ir.select(ir.test(Op::Equal, in[0], ir.intConstant(0)), in[2], in[1]);
}

Result tableElement(Path& path, const Method& method, const Values& in) {
  checkNotNull(path, in[0]);
  return load(path, {in[0], nullptr, in[1], resultOf(method)});
}

Result expectation(Path& path, const Method& method, const Values& in) {
  if (hasMetUnusualArguments(path)) return comparison<Op::Equal>(path, method, in);
  guardUsualArgument(path, path.ir().test(Op::Equal, in[0], in[1]));
  return path.ir().intConstant(1);
}

struct Entry {
  std::vector<std::string_view> classes;
  std::string_view name;
  Intrinsic compile;
};

const std::vector<Entry>& intrinsics() {
  static const std::vector<std::string_view> kMath{"java/lang/Math", "java/lang/StrictMath"};
  static const std::vector<std::string_view> kIntegers{"java/lang/Integer", "java/lang/Long"};
  static const std::vector<std::string_view> kSegment{"jdk/internal/foreign/AbstractMemorySegmentImpl"};
  static const std::vector<std::string_view> kAtomics{
      "java/util/concurrent/atomic/AtomicInteger", "java/util/concurrent/atomic/AtomicIntegerArray",
      "java/util/concurrent/atomic/AtomicLong", "java/util/concurrent/atomic/AtomicLongArray"};
  static const std::vector<Entry> kEntries{
      {kMath, "sqrt", operation<Op::Sqrt>},
      {kMath, "abs", operation<Op::Abs>},
      {kMath, "min", operation<Op::Min>},
      {kMath, "max", operation<Op::Max>},
      {kMath, "floor", operation<Op::Floor>},
      {kMath, "ceil", operation<Op::Ceil>},
      {kMath, "rint", operation<Op::Rint>},
      {kMath, "fma", operation<Op::Fma>},
      {kMath, "multiplyHigh", operation<Op::MulHigh>},
      {kMath, "addExact", exactly<Op::Add, Op::AddOverflows>},
      {kMath, "subtractExact", exactly<Op::Sub, Op::SubOverflows>},
      {kMath, "multiplyExact", exactly<Op::Mul, Op::MulOverflows>},
      {kIntegers, "numberOfLeadingZeros", operation<Op::LeadingZeros>},
      {kIntegers, "numberOfTrailingZeros", operation<Op::TrailingZeros>},
      {kIntegers, "bitCount", operation<Op::BitCount>},
      {kIntegers, "reverse", operation<Op::Reverse>},
      {kIntegers, "reverseBytes", operation<Op::ReverseBytes>},
      {{"java/lang/Float"}, "floatToRawIntBits", rawBits},
      {{"java/lang/Float"}, "intBitsToFloat", operation<Op::Bits>},
      {{"java/lang/Double"}, "doubleToRawLongBits", rawBits},
      {{"java/lang/Double"}, "longBitsToDouble", operation<Op::Bits>},
      {{"java/lang/Integer", "java/lang/Long", "java/lang/Short", "java/lang/Character"}, "valueOf", box},
      {{"java/lang/Object"}, "getClass", getClass},
      {{"java/lang/Object"}, "clone", clone},
      {{"java/lang/Class"}, "getComponentType", componentType},
      {{"java/lang/Class"}, "isInstance", isInstanceOf},
      {{"java/lang/reflect/Array"}, "newArray", newArrayOf},
      {{"java/lang/ref/Reference"}, "reachabilityFence", nothing},
      {{"jdk/internal/vm/vector/VectorSupport"}, "maybeRebox", unchanged},
      {{"sun/misc/Unsafe"}, "isMemoryAccessWarned", hasWarned},
      {kSegment, "get", compileSegmentAccess},
      {kSegment, "getAtIndex", compileSegmentAccess},
      {kSegment, "set", compileSegmentAccess},
      {kSegment, "setAtIndex", compileSegmentAccess},
      {kAtomics, "accumulateAndGet", compileAccumulation},
      {kAtomics, "getAndAccumulate", compileAccumulation},
      {{"java/util/concurrent/atomic/DoubleAdder"}, "add", compileAccumulation},
      {{"java/util/concurrent/atomic/LongAccumulator"}, "accumulate", compileAccumulation},
      {{"java/lang/System"}, "nanoTime", entropy},
      {{"java/util/Random"}, "seedUniquifier", entropy},
      {{"java/util/concurrent/atomic/AtomicLong"}, "getAndAdd", entropy},
      {{"java/util/stream/AbstractPipeline"}, "isParallel", compileIsParallel},
      {{"java/util/stream/AbstractTask"}, "getLeafTarget", compileLeafTarget},
      {{"java/util/stream/SundaHook", "sunda/runtime/Tally"}, "isInKernel", compileIsInKernel},
      {{"java/util/stream/SundaNested"}, "isSplitInHalves", compileIsSplitInHalves},
      {{"java/util/stream/SundaColumn"}, "isNew", compileIsNew},
      {{"java/util/stream/SundaValues"}, "mayChange", compileMayChange},
      {{"sunda/substitutes/Components"}, "alike", component},
      {{"sunda/substitutes/Components"}, "count", component},
      {{"sunda/substitutes/Components"}, "kind", component},
      {{"sunda/substitutes/Components"}, "offset", component},
      {{translation::kInstructions}, "equal", comparison<Op::Equal>},
      {{translation::kInstructions}, "less", comparison<Op::Less>},
      {{translation::kInstructions}, "below", comparison<Op::Below>},
      {{translation::kInstructions}, "select", selection},
      {{translation::kInstructions}, "element", tableElement},
      {{translation::kInstructions}, "expect", expectation},
      {{"sunda/runtime/DeferredCall"}, "make", deferCall},
      {{"sunda/runtime/Item"}, "index", itemIndex},
      {{"sunda/runtime/Item"}, "emit", emit},
      {{"sunda/runtime/Item"}, "randomBits", randomBits},
      {{"sunda/runtime/KeyComparison"}, "watch", watchKeys},
      {{"sunda/runtime/KeyComparison"}, "key", key},
  };
  return kEntries;
}

}  // namespace

Result compileIntrinsic(Path& path, const Method& method, const Values& arguments) {
  if (!isLibrary(*method.owner)) return std::nullopt;
  if (method.owner->name == "jdk/internal/misc/Unsafe") return compileUnsafe(path, method, arguments);
  for (const Entry& entry : intrinsics()) {
    if (entry.name == method.name && std::ranges::count(entry.classes, method.owner->name) > 0) {
      return entry.compile(path, method, arguments);
    }
  }
  return std::nullopt;
}

void returnWords(Path& path, Node* array) {
  checkNotNull(path, array);
  uint32_t& count = path.unit().program.info.foldWords;
  Node* length = lengthOf(path, array);
  if (count == 0 && length->isConstant()) count = length->value;
  if (count == 0 || path.function().role == ir::Function::Role::Callee) {
    path.exit(Reason::Unsupported, "gives a value that a kernel cannot fold");
  }
  std::vector<Node*> words;
  for (uint32_t i = 0; i < count; i++) {
    words.push_back(load(path, elementPlace(path, array, path.ir().intConstant(i), Type::Long)));
  }
  path.ir().append(Op::Return, Type::Void, words);
  throw PathEnded{};
}

}  // namespace sunda::frontend
