// Control flow. Blocks are compiled in reverse post-order, each loop as a whole when its header is reached, so every
// path into a block but a loop's back edge is known before the block is.
#include "frontend/parser.h"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>

#include "bytecode/linking.h"
#include "frontend/intrinsics/intrinsics.h"
#include "frontend/join.h"
#include "frontend/state/constant_objects.h"
#include "frontend/state/library.h"
#include "frontend/state/likely_values.h"
#include "frontend/state/memory.h"
#include "frontend/state/short_arrays.h"
#include "frontend/state/temporaries.h"
#include "frontend/state/unusual_arguments.h"
#include "ir/time_limit.h"
#include "kernel/declined_for_now.h"

namespace sunda::frontend {
namespace {

using enum Opcode;

/// Bounds on compile time: the bytecodes in a kernel, and the nodes made on the way there.
constexpr uint32_t kLargestKernel = 150'000;
constexpr uint32_t kMostNodes = 1'500'000;
constexpr int kMostStages = 32;
/// In bytecodes. Beside more, making an object takes little time.
constexpr uint32_t kLargestShortIteration = 1000;

/// Inlining recurses on the stack of the program's thread, which may be small or deep in calls of its own.
bool stackIsShort() {
  constexpr uintptr_t kReserve = 160 * 1024;
  thread_local const uintptr_t end = [] {
    pthread_attr_t attributes;
    void* lowest = nullptr;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) throw Declined("the thread's stack cannot be measured");
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return reinterpret_cast<uintptr_t>(lowest);
  }();
  return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) < end + kReserve;
}

Node* conditionOf(Path& path, Opcode opcode) {
  ir::Builder ir = path.ir();
  if (opcode == Ifnull || opcode == Ifnonnull) {
    Node* null = isNull(path, path.pop());
    return opcode == Ifnull ? null : ir.negate(null);
  }
  Node* b = opcode <= Ifle ? ir.intConstant(0) : path.pop();
  Node* a = path.pop();
  // The conditions come in pairs, each the negation of the other: eq and ne, lt and ge, gt and le.
  const int step = (opcode - Ifeq) % 6;
  Node* holds = opcode >= IfAcmpeq ? isSame(path, a, b)
                : step < 2         ? ir.test(Op::Equal, a, b)
                : step < 4         ? ir.test(Op::Less, a, b)
                                   : ir.test(Op::Less, b, a);
  return step % 2 == 0 ? holds : ir.negate(holds);
}

/// Of a comparison of ints.
void guessOperands(Path& path, Opcode opcode) {
  std::vector<Node*> operands = path.peek(opcode <= Ifle ? 1 : 2);
  for (Node*& operand : operands) operand = guessLength(path, operand);
  path.replace(operands.size(), nullptr);
  for (Node* operand : operands) path.push(operand);
}

/// One call, perhaps on a cold path, must not cost the whole kernel. Of the program's calls that are being compiled,
/// the innermost that has brought in much of it becomes an exit.
void leaveLargestCall(Compilation& unit) {
  for (auto each = unit.activations.rbegin(); each != unit.activations.rend(); ++each) {
    const Method* caller = each->call.method;
    if (!caller || isLibrary(*caller->owner) || caller->owner->hidden || unit.size - each->sizeBefore < unit.size / 4)
      continue;
    unit.facts.exits[each->call] = {Reason::Unsupported,
                                    "calls " + displayName(*each->method) + ", which is too large to compile"};
    throw Retry{};
  }
}

std::vector<BytecodePosition> contextOf(const Path& path) {
  std::vector<BytecodePosition> context;
  for (const Frame& frame : path.frames) context.push_back(frame.position());
  return context;
}

class MethodParser {
 public:
  explicit MethodParser(Path entry) : unit_(entry.unit()), flow_(*entry.frame().flow) {
    pending_[0].push_back(std::move(entry));
  }

  std::vector<Path> run() {
    parseBlocks(nullptr, 0);
    return std::move(pending_[kReturned]);
  }

 private:
  static constexpr uint32_t kReturned = UINT32_MAX;

  /// What has been parsed ahead of a loop.
  enum class Copied : uint8_t { Nothing, FirstIteration, Iterations };

  /// Of a loop's body, to replace the loop.
  struct Copies {
    int count = 0;
    uint32_t test = 0;  ///< The branch that ends them.
  };

  /// The blocks of the method, or those of a loop but for its header.
  void parseBlocks(const MethodFlow::Loop* loop, uint32_t header) {
    for (const uint32_t block : flow_.blocks) {
      if (loop && (block == header || !loop->contains[block])) continue;
      const auto waiting = pending_.find(block);
      if (waiting == pending_.end() || waiting->second.empty()) continue;
      Path path = merge(std::exchange(waiting->second, {}));
      if (flow_.loopAt(block)) {
        parseLoop(std::move(path), block);
      } else {
        parseBlock(std::move(path));
      }
    }
  }

  /// Gives the path back to the header, if there is one.
  std::optional<Path> parseIteration(Path path, uint32_t header) {
    parseBlock(std::move(path));
    parseBlocks(flow_.loopAt(header), header);
    if (pending_[header].empty()) return std::nullopt;
    return merge(std::exchange(pending_[header], {}));
  }

  Differences& differencesAt(const Path& entry, uint32_t header) {
    const std::vector<BytecodePosition> context = contextOf(entry);
    Differences& differences = unit_.facts.loops[context];
    differences.isLoop = true;
    const std::vector<bool>& stored = flow_.loopAt(header)->storesLocal;
    for (uint32_t local = 0; local < stored.size(); local++) {
      if (stored[local]) differences.values[{static_cast<uint32_t>(context.size() - 1), local}].varies = true;
    }
    return differences;
  }

  void parseLoop(Path entry, uint32_t header) {
    const bool isOverLanes = isInVectorApi(entry);
    for (int round = 0;
         isOverLanes ? round <= kMostLanes : round < kMostStages && walksStages(entry, *flow_.loopAt(header));
         round++) {
      auto again = parseIteration(std::move(entry), header);
      if (!again) return;
      entry = std::move(*again);
    }
    Differences& differences = differencesAt(entry, header);
    for (Copied copied = Copied::Nothing;;) {
      if (differences.peel && copied == Copied::Nothing) {
        auto again = parseIteration(std::move(entry), header);
        if (!again) return;
        entry = std::move(*again);
        copied = Copied::FirstIteration;
      }
      Join join(entry, differences);
      if (join.fits(entry) && tryLoop(join, entry, header, copied)) return;
    }
  }

  /// Says whether the loop has been parsed. If not, it has learnt differences, or `entry` has gone round it.
  bool tryLoop(Join& join, Path& entry, uint32_t header, Copied& copied) {
    const Compilation::Mark mark = unit_.mark(entry.function(), entry.block);
    std::map<uint32_t, size_t> waiting;
    for (const auto& [block, paths] : pending_) waiting[block] = paths.size();
    const size_t indices = unit_.variableIndices.size();

    join.link(entry);
    Path path = join.path();
    path.looped = true;
    path.exitHere(path.ir().append(Op::Poll, Type::Void), Reason::Poll, "was asked to leave a loop");
    auto back = parseIteration(std::move(path), header);
    if (!back) return true;
    const ParsedLoop loop{join.path(), *back, unit_.size - mark.size,
                          std::span(unit_.variableIndices).subspan(indices)};
    const Copies copies = copied == Copied::Iterations ? Copies{} : copiesFor(entry, header, loop);
    using enum Join::Peeling;
    const auto peeling = copied != Copied::Nothing                 ? Never
                         : loop.bytecodes > kLargestShortIteration ? ToPart
                                                                   : ToReplace;
    if (copies.count == 0 && join.fits(*back, peeling)) {
      join.link(*back);
      return true;
    }
    unit_.rollBack(mark);
    for (auto& [block, paths] : pending_)
      paths.erase(paths.begin() + static_cast<ptrdiff_t>(waiting[block]), paths.end());
    if (copies.count == 0) return false;
    copied = Copied::Iterations;
    return writeOut(entry, header, copies);
  }

  Copies copiesFor(Path& entry, uint32_t header, const ParsedLoop& loop) {
    const std::vector<bool>& contains = flow_.loopAt(header)->contains;
    for (const auto& [at, test] : tests_) {
      if (contains[flow_.indexOf(flow_.bytecodes[at].target)] == contains[at + 1]) continue;
      if (const int count = copiesToWriteOut(entry, loop, test)) return {count, at};
    }
    return {};
  }

  /// Says whether the copies were all that the loop needs. If not, `entry` goes on after them.
  bool writeOut(Path& entry, uint32_t header, const Copies& copies) {
    // What the loops inside have learnt came of indices that are now constants.
    const std::vector<BytecodePosition> context = contextOf(entry);
    std::erase_if(unit_.facts.loops, [&](const auto& known) {
      const std::vector<BytecodePosition>& other = known.first;
      return other != context && other.size() >= context.size() &&
             std::equal(context.begin(), context.end() - 1, other.begin()) &&
             other[context.size() - 1].method == &flow_.method &&
             flow_.loopAt(header)->contains[flow_.blockOf(flow_.indexOf(other[context.size() - 1].bci))];
    });
    guessedTests_.insert(copies.test);
    std::optional<Path> again = std::move(entry);
    for (int round = 0; again && round < copies.count; round++) again = parseIteration(std::move(*again), header);
    guessedTests_.erase(copies.test);
    if (again) entry = std::move(*again);
    return !again;
  }

  void parseBlock(Path path) {
    ir::TimeLimit::check();
    try {
      // What leads up to a throw (its message, mostly) is not worth compiling.
      if (flow_.isDoomed(path.frame().at) && path.frame().at != 0) path.exit(Reason::Throw, "throws");
      for (uint32_t at = path.frame().at;; at++) {
        const Bytecode& bytecode = flow_.bytecodes[at];
        path.frame().at = at;
        begin(path);
        if (auto& watched = path.unit().watched; watched.position == path.frame().position())
          watched = {watched.position, &path.function(), path.peek(2)};
        if (bytecode.hasTarget() || !bytecode.fallsThrough()) return transfer(std::move(path), bytecode);
        interpret(path, bytecode);
        if (flow_.startsBlock(at + 1)) return goTo(std::move(path), at + 1);
      }
    } catch (const PathEnded&) {
      return;
    }
  }

  void begin(Path& path) {
    if (stackIsShort())
      throw DeclinedForNow("the thread has too little stack left to compile " + displayName(flow_.method));
    if (unit_.size > kLargestKernel || unit_.program.pool->nextId() > kMostNodes) {
      leaveLargestCall(unit_);
      throw Declined(fmt::format("{} at {}: the kernel grows too large, with all that it calls",
                                 displayName(flow_.method),
                                 sourceLine(flow_.method, flow_.code, path.frame().position().bci)));
    }
    if (unit_.size++ == unit_.options.forcedExit) {
      ir::Builder ir = path.ir();
      Node* rest = ir.binary(Op::Rem, ir.pure(Op::Item, Type::Long, {}), ir.longConstant(3));
      Node* stays = ir.negate(ir.test(Op::Equal, rest, ir.longConstant(0)));
      path.exitHere(ir.append(Op::Guard, Type::Void, {stays}), Reason::Forced, "is made to exit");
    }
    const auto fact = unit_.facts.exits.find(path.frame().position());
    if (fact != unit_.facts.exits.end()) path.exit(fact->second.first, fact->second.second);
  }

  void goTo(Path path, uint32_t block) {
    path.frame().moveTo(block);
    pending_[block].push_back(std::move(path));
  }

  /// Where the arguments choose the way for all items, the other way is compiled only once it has been needed. That is
  /// how libraries skip logging, other algorithms, and the refilling of their caches.
  Node* decide(Path& path, Opcode opcode, uint32_t target, uint32_t next) {
    constexpr size_t kCallsWorthAGuard = 4;
    const std::vector<Node*> stack = path.frame().stack;
    Node* taken = conditionOf(path, opcode);
    if (skipsNothing(path, opcode, *taken) || (opcode == IfIcmplt && makesAnyRange(path))) return path.ir().truth(true);
    Node* now = taken->isConstant() || isLibrary(*flow_.method.owner) ? nullptr : presentValue(path, taken);
    if (!now || hasMetUnusualArguments(path)) return taken;
    const auto [way, other] = now->is(1) ? std::pair(target, next) : std::pair(next, target);
    if (flow_.isDoomed(other) || flow_.callsOnlyAfter(other, way) < kCallsWorthAGuard) return taken;
    const std::vector<Node*> rest = std::exchange(path.frame().stack, stack);
    guardUsualArgument(path, now->is(1) ? taken : path.ir().negate(taken));
    path.frame().stack = rest;
    return now;
  }

  void transfer(Path path, const Bytecode& bytecode) {
    const Opcode opcode = bytecode.opcode;
    if (opcode == Athrow) path.exit(Reason::Throw, "throws");
    if (opcode == Jsr || opcode == Ret) path.exit(Reason::Unsupported, "uses a subroutine");
    if (isBetween(opcode, Ireturn, Return)) return leave(std::move(path), opcode != Return);
    if (opcode == Lookupswitch) return parseSwitch(std::move(path), bytecode);

    const uint32_t target = flow_.indexOf(bytecode.target);
    const uint32_t next = path.frame().at + 1;
    if (guessedTests_.contains(path.frame().at)) guessOperands(path, opcode);
    Node* taken = opcode == Goto ? path.ir().truth(true) : decide(path, opcode, target, next);
    if (taken->isConstant()) return goTo(std::move(path), taken->is(1) ? target : next);
    tests_[path.frame().at] = taken;
    path.ir().append(Op::Branch, Type::Void, {taken});
    goTo(path.fork(), target);
    goTo(path.fork(), next);
  }

  void parseSwitch(Path path, const Bytecode& bytecode) {
    Node* key = path.pop();
    if (key->isConstant()) {
      const auto found = std::ranges::find(bytecode.cases, key->value, &Bytecode::Case::key);
      return goTo(std::move(path), flow_.indexOf(found == bytecode.cases.end() ? bytecode.target : found->target));
    }
    Node* choice = path.ir().append(Op::Switch, Type::Void, {key});
    for (const Bytecode::Case& each : bytecode.cases) {
      if (each.target == bytecode.target) continue;
      choice->in.push_back(path.ir().intConstant(each.key));
      goTo(path.fork(), flow_.indexOf(each.target));
    }
    goTo(path.fork(), flow_.indexOf(bytecode.target));
  }

  void leave(Path path, bool withResult) {
    Node* result = withResult ? path.peek(1).front() : nullptr;
    if (path.frames.size() > 1) {
      path.leave(result);
      pending_[kReturned].push_back(std::move(path));
    } else if (path.function().role == ir::Function::Role::Combine) {
      returnWords(path, result);
    } else {
      std::vector<Node*> results;
      if (result) results.push_back(materialise(path, result));
      path.ir().append(Op::Return, Type::Void, results);
    }
  }

  Compilation& unit_;
  const MethodFlow& flow_;
  std::map<uint32_t, std::vector<Path>> pending_;  ///< By block.
  std::map<uint32_t, Node*> tests_;  ///< The condition that each branch had when it was last parsed, if not a constant.
  std::set<uint32_t> guessedTests_;  ///< The branches that end loops which are being written out.
};

}  // namespace

std::vector<Path> parseMethod(Path path) { return MethodParser(std::move(path)).run(); }

}  // namespace sunda::frontend
