#include "frontend/deferred_calls.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "bytecode/linking.h"
#include "frontend/effects.h"
#include "frontend/intrinsics/mutability.h"
#include "frontend/state/library.h"
#include "frontend/state/memory.h"
#include "frontend/state/type_tests.h"
#include "passes/dependence/dependence.h"
#include "passes/dependence/places.h"

namespace sunda::frontend {
namespace {

struct Receiver {
  std::string_view name;
  /// How many of a call's arguments it looks at, and does not just keep. Those must not change meanwhile.
  size_t inspected = 0;
  bool takesNull = false;

  [[nodiscard]] bool prints() const { return name == "java/io/PrintStream"; }
};

constexpr std::array kReceivers{Receiver{"java/io/PrintStream", 2, true},
                                Receiver{"java/util/Collections$SynchronizedList", 0, true},
                                Receiver{"java/util/Collections$SynchronizedRandomAccessList", 0, true},
                                Receiver{"java/util/Collections$SynchronizedSet", 1},
                                Receiver{"java/util/Collections$SynchronizedMap", 1},
                                Receiver{"java/util/Hashtable", 1},
                                Receiver{"java/util/Vector", 0, true},
                                Receiver{"java/util/concurrent/ConcurrentHashMap", 1},
                                Receiver{"java/util/concurrent/ConcurrentHashMap$KeySetView", 1},
                                Receiver{"java/util/concurrent/ConcurrentLinkedDeque"},
                                Receiver{"java/util/concurrent/ConcurrentLinkedQueue"},
                                Receiver{"java/util/concurrent/ConcurrentSkipListMap", 1},
                                Receiver{"java/util/concurrent/ConcurrentSkipListSet", 1},
                                Receiver{"java/util/concurrent/CopyOnWriteArrayList", 0, true}};

struct Wrapper {
  std::string_view name;
  std::string_view field;
  std::string_view descriptor;
};

constexpr std::array kWrappers{
    Wrapper{"java/io/BufferedOutputStream", "out", "Ljava/io/OutputStream;"},
    Wrapper{"java/io/PrintStream", "out", "Ljava/io/OutputStream;"},
    Wrapper{"java/util/Collections$SynchronizedList", "c", "Ljava/util/Collection;"},
    Wrapper{"java/util/Collections$SynchronizedRandomAccessList", "c", "Ljava/util/Collection;"},
    Wrapper{"java/util/Collections$SynchronizedSet", "c", "Ljava/util/Collection;"},
    Wrapper{"java/util/Collections$SynchronizedMap", "m", "Ljava/util/Map;"},
    // A map's own keySet has no value, and refuses to add.
    Wrapper{"java/util/concurrent/ConcurrentHashMap$KeySetView", "value", "Ljava/lang/Object;"}};

constexpr auto kPlainClasses = std::to_array<std::string_view>(
    {"java/io/ByteArrayOutputStream", "java/io/FileOutputStream", "java/lang/Boolean", "java/lang/System$Out",
     "java/util/ArrayList", "java/util/HashMap", "java/util/HashSet", "java/util/Hashtable", "java/util/LinkedHashMap",
     "java/util/LinkedHashSet", "java/util/LinkedList", "java/util/Vector", "java/util/concurrent/ConcurrentHashMap",
     "java/util/concurrent/ConcurrentLinkedDeque", "java/util/concurrent/ConcurrentLinkedQueue",
     "java/util/concurrent/CopyOnWriteArrayList"});

/// Whether it is sure to take what it is given, and to run no code of the program that it holds.
bool isPlain(Path& path, Node* receiver) {
  const Class* type = receiver->op == Op::Argument ? knownClass(path, receiver) : nullptr;
  if (!type || !isLibrary(*type)) return false;
  const auto* const wrapper = std::ranges::find(kWrappers, type->name, &Wrapper::name);
  if (wrapper == kWrappers.end()) return std::ranges::count(kPlainClasses, type->name) > 0;
  const Field* inner = resolveField(*type, wrapper->field, wrapper->descriptor);
  return inner && isPlain(path, loadField(path, receiver, *inner));
}

bool isInLoop(const Frame& frame) { return frame.flow->isInLoop(frame.at); }

bool mayWorkLater(const Frame& frame) {
  const auto works = [](const Bytecode& each) {
    return isBetween(each.opcode, Opcode::Invokevirtual, Opcode::Invokeinterface) ||
           (each.hasTarget() && each.target <= each.bci);
  };
  return !isLibrary(*frame.method().owner) &&
         std::ranges::any_of(std::span(frame.flow->bytecodes).subspan(frame.at + 1), works);
}

/// Whether calls such as the one at `at` are deferred, although only some items may make them, or each only once.
bool defersAnyCall(const Path& path, uint32_t at) {
  std::vector<Frame> frames = path.frames;
  frames.back().at = at;
  if (std::ranges::none_of(frames, isInLoop) && std::ranges::none_of(frames, mayWorkLater)) return false;
  path.unit().mayDeferMoreCalls = true;
  return path.unit().facts.defersAllCalls;
}

bool ignoresResult(const Frame& frame, const Constant& reference) {
  return reference.descriptor.ends_with('V') || frame.flow->bytecodes.at(frame.at + 1).opcode == Opcode::Pop;
}

/// A handler would have to see what the call throws.
bool hasHandler(const Frame& frame) {
  const uint32_t bci = frame.position().bci;
  return std::ranges::any_of(frame.flow->code.handlers, [&](const ExceptionHandler& each) { return each.covers(bci); });
}

const Method* standInFor(Classes& classes, const Constant& reference) {
  const Class* type = classes.find(nullptr, passes::kDeferredCallClass);
  const auto found = std::ranges::find_if(type->methods, [&](const Method& each) {
    return each.name == reference.name && each.flags.isPublic() &&
           each.descriptor.substr(each.descriptor.find(';') + 1) == reference.descriptor.substr(1);
  });
  return found == type->methods.end() ? nullptr : &*found;
}

/// The array of a call with any number of arguments is the call's alone.
bool staysAsItIs(Path& path, const Receiver& receiver, Node* argument) {
  const Virtual* array = path.virtualOf(argument);
  if (!receiver.prints() || !array || !array->type->elementClass) return isValue(path, argument);
  const auto holds = [&](const Frame& frame) { return std::ranges::count(frame.locals, argument) > 0; };
  return std::ranges::none_of(path.frames, holds) &&
         std::ranges::all_of(std::span(array->members).subspan(1), [&](Node* each) { return isValue(path, each); });
}

/// The concurrent collections change their fields through Unsafe, which findWriteByCall does not follow.
bool isConcurrent(const Class& type) { return type.name.starts_with("java/util/concurrent/Co"); }

bool readsConcurrentCollection(const Compilation& unit) {
  const auto isOfOne = [](const Field* field) {
    return field && !field->flags.isFinal() && isConcurrent(*field->owner);
  };
  bool reads = std::ranges::any_of(unit.fieldsInArguments, isOfOne);
  unit.program.forEachNode([&](const Node& node) { reads = reads || (node.op == Op::Load && isOfOne(node.field)); });
  return reads;
}

}  // namespace

const Method* deferralOf(Path& path, const Constant& reference) {
  Compilation& unit = path.unit();
  const Frame& frame = path.frame();
  if (isLibrary(*path.method().owner) || !ignoresResult(frame, reference) || path.inRegion() ||
      unit.facts.promptCalls.contains(frame.position())) {
    return nullptr;
  }
  const Method* standIn = standInFor(unit.classes, reference);
  Object work = unit.arguments.sample(size_t{0});
  if (!standIn || std::ranges::any_of(path.frames, hasHandler) || path.function().role != ir::Function::Role::Item ||
      asks(unit.classes, work, "runsItemsAgain") || asks(unit.classes, work, "keepsOrder")) {
    return nullptr;
  }
  const std::vector<Node*> in = path.peek(Signature(standIn->descriptor).parameters.size());
  Object sample = in[0]->op == Op::Argument ? unit.arguments.sample(in[0]) : nullptr;
  if (!sample) return nullptr;
  const Class& type = unit.classes.classOf(sample);
  const auto* const receiver = std::ranges::find(kReceivers, type.name, &Receiver::name);
  if (receiver == kReceivers.end() || !isLibrary(type)) return nullptr;

  // Printing in a loop is mostly for a rare case, which is best left to the JVM.
  const bool gathers = !receiver->prints() && std::ranges::any_of(path.frames, isInLoop);
  if (!gathers && !defersAnyCall(path, frame.at)) return nullptr;
  // A format may not suit its values.
  const bool seesStores = !isPlain(path, in[0]) || reference.name == "printf";
  for (size_t i = 1; i < in.size() && (seesStores || i <= receiver->inspected); i++) {
    if (!staysAsItIs(path, *receiver, in[i])) return nullptr;
  }
  for (Node* argument : in) {
    if (argument->type == Type::Reference && !receiver->takesNull) checkNotNull(path, argument);
  }
  const Method* target = resolveMethod(type, reference.name, reference.descriptor);
  const MethodFlow* flow = target ? unit.flowOf(*target) : nullptr;
  if (!flow) return nullptr;
  unit.deferredCalls.push_back({frame.position(), &type, continuationOf(unit, *flow, in[0]), seesStores});
  unit.classes.initialise(*standIn->owner);
  return standIn;
}

bool mayDeferNextCall(const Path& path) { return defersAnyCall(path, path.frames.back().at + 1); }

void checkDeferredCalls(Compilation& unit) {
  if (unit.mayDeferMoreCalls && !unit.program.functions.front()->returns() &&
      !std::exchange(unit.facts.defersAllCalls, true))
    throw Retry{};
  if (unit.deferredCalls.empty()) return;
  // Another thread could find out through these that a call should have been made.
  bool signals = false;
  bool stores = false;
  const passes::Places places(unit.program);
  unit.program.forEachNode([&](const Node& node) {
    signals = signals || (node.isVolatile && node.writesMemory());
    stores = stores || writesProgramsMemory(unit.program, places, node);
    if (passes::defersCall(node)) unit.program.info.callQueue = node.holder()->value;
  });
  const size_t known = unit.facts.promptCalls.size();
  for (const auto& [position, receiver, callee, seesStores] : unit.deferredCalls) {
    if (signals || (seesStores && stores) || (isConcurrent(*receiver) && readsConcurrentCollection(unit)) ||
        findWriteByCall(unit, callee))
      unit.facts.promptCalls.insert(position);
  }
  if (unit.facts.promptCalls.size() > known) throw Retry{};
}

}  // namespace sunda::frontend
