// How the dependence analysis sorts stores, and what its assumptions come to once the arguments are known.
#include "passes/dependence/dependence.h"

#include <catch2/catch.hpp>
#include <sstream>

#include "compiler/sketch.h"
#include "kernel/subscripts.h"
#include "passes/dependence/ordering.h"
#include "passes/transform/simplify.h"

using namespace sunda;
using namespace sunda::ir;

namespace {

struct Items : Sketch {
  Node* number(int value) { return ir.intConstant(value); }

  void separate() {
    finish();
    passes::simplify(program);
    refusals = passes::separateItems(program);
    passes::simplify(program);
  }

  /// The lines that touch memory or claim it.
  [[nodiscard]] std::string accesses() const {
    std::string text;
    std::istringstream lines(print(ir.function));
    for (std::string line; std::getline(lines, line);) {
      for (const char* word : {"Load", "Store", "Update", "Accumulate", "Claim"})
        text += line.find(word) == std::string::npos ? "" : line.substr(2) + "\n";
    }
    return text;
  }

  /// With `a` and `b` as one array.
  [[nodiscard]] bool assumptionsHold(int valueOfN, int items) const {
    const Dependences& found = program.info.dependences;
    REQUIRE_FALSE(found.unproved);
    REQUIRE_FALSE(found.assumptions.empty());
    const std::vector<uint64_t> arguments{8, 8, static_cast<uint64_t>(valueOfN)};
    const Subscripts subscripts(found, arguments, 0, items);
    return std::ranges::none_of(found.assumptions, [&](const auto& each) {
      return subscripts.mayMeet(found.places[each.written].subscripts, found.places[each.other].subscripts);
    });
  }

  Node* a = argument(Type::Reference);
  Node* b = argument(Type::Reference);
  Node* n = argument(Type::Int);
  std::vector<passes::Refusal> refusals;
};

}  // namespace

TEST_CASE_METHOD(Items, "an item's own element stays a plain store") {
  store(a, item, plus(load(a, item), n));
  separate();
  CHECK(accesses() == "v4 = int Load a0 v1\nStore a0 v1 v5\n");
  CHECK(assumptionsHold(0, 1000));
}

TEST_CASE_METHOD(Items, "a neighbour's element is apart only in another array") {
  store(a, item, load(b, plus(item, n)));
  separate();
  CHECK(assumptionsHold(0, 1000));
  CHECK_FALSE(assumptionsHold(1, 1000));
  CHECK_FALSE(assumptionsHold(-999, 1000));
  CHECK(assumptionsHold(1000, 1000));
}

TEST_CASE_METHOD(Items, "rows are apart if they are no longer than their distance") {
  loop(number(10), [&](Node* k) { store(a, plus(times(item, n), k), k); });
  separate();
  CHECK(assumptionsHold(10, 1000));
  CHECK(assumptionsHold(-10, 1000));
  CHECK_FALSE(assumptionsHold(9, 1000));
  CHECK_FALSE(assumptionsHold(1 << 30, 1000));
}

TEST_CASE_METHOD(Items, "columns are apart if there are no more than a row has") {
  loop(number(5000), [&](Node* k) { store(a, plus(times(k, n), item), k); });
  separate();
  CHECK(assumptionsHold(1000, 1000));
  CHECK_FALSE(assumptionsHold(999, 1000));
}

TEST_CASE_METHOD(Items, "a triangle is apart from its mirror image unless it crosses the diagonal") {
  const int beyond = GENERATE(0, 1, 2);
  loop(plus(item, number(beyond)), [&](Node* k) {
    store(a, plus(plus(times(item, n), k), number(7)), k);
    store(a, plus(plus(times(k, n), item), number(7)), k);
  });
  separate();
  CHECK(assumptionsHold(1001, 1000) == (beyond < 2));
  CHECK_FALSE(assumptionsHold(998, 1000));
}

TEST_CASE_METHOD(Items, "interleaved fields are apart from those that all items read") {
  store(a, plus(times(item, n), number(3)), sum(number(1000), [&](Node* k) { return load(a, times(k, n)); }));
  separate();
  CHECK(assumptionsHold(4, 1000));
  CHECK_FALSE(assumptionsHold(3, 1000));
}

TEST_CASE_METHOD(Items, "a row and a column together tell items apart") {
  store(a, plus(times(ir.binary(Op::Rem, item, n), number(10)), ir.binary(Op::Div, item, n)), item);
  separate();
  CHECK(assumptionsHold(100, 1000));
  CHECK_FALSE(assumptionsHold(100, 1001));
}

TEST_CASE_METHOD(Items, "a counter after its loop is at the row's end, unless the loop has no trips") {
  Node* start = times(item, number(10));
  store(a, ir.binary(Op::Max, start, plus(start, n)), item);
  store(a, start, item);
  separate();
  CHECK(assumptionsHold(9, 1000));
  CHECK(assumptionsHold(0, 1000));
  CHECK_FALSE(assumptionsHold(10, 1000));
  CHECK_FALSE(assumptionsHold(-1, 1000));
  CHECK_FALSE(assumptionsHold(INT32_MAX - 100, 1000));
}

TEST_CASE_METHOD(Items, "the index that a search finds lies between its first value and the loop's limit") {
  const int first = GENERATE(-1, 0, 1);
  Node* best = nullptr;
  loop(n, [&](Node* k) {
    best = Builder(ir.function, k->block).phi(Type::Int);
    best->in = {number(first), ir.select(ir.test(Op::Less, load(b, k), item), k, best)};
  });
  store(a, plus(times(item, number(10)), plus(best, number(1000))), item);
  separate();
  if (first > 0) {
    CHECK(program.info.dependences.unproved);
    return;
  }
  CHECK(assumptionsHold(9, 1000));
  CHECK(assumptionsHold(10, 1000) == (first == 0));
  CHECK_FALSE(assumptionsHold(11, 1000));
}

TEST_CASE_METHOD(Items, "a counter that items share becomes atomic") {
  Node* bin = load(b, item);
  store(a, bin, ir.binary(Op::Sub, load(a, bin), n));
  separate();
  CHECK(accesses() == "v4 = int Load a1 v1\nUpdate Add a0 v4 v7\n");
  CHECK(program.info.dependences.hasUpdates);
  CHECK_FALSE(program.info.dependences.unproved);
}

TEST_CASE_METHOD(Items, "a counter is claimed if its value is used, or if it has two operators") {
  Node* old = load(a, n);
  store(a, n, plus(old, item));
  if (GENERATE(true, false)) {
    store(b, item, old);
  } else {
    store(a, n, ir.binary(Op::Xor, load(a, n), item));
  }
  separate();
  CHECK(count(Op::Update) == 0);
  CHECK(count(Op::ClaimWrite) == 1);
  CHECK(program.info.dependences.unproved);
}

TEST_CASE_METHOD(Items, "an update hands no stale value to the JVM") {
  Node* old = load(a, n);
  Node* poll = exit(Op::Poll, Reason::Poll);
  poll->live = {old};
  store(a, n, plus(old, item));
  separate();
  CHECK(accesses() == "Update Add a0 a2 v1\n");
  CHECK(poll->live.empty());
}

TEST_CASE_METHOD(Items, "a floating sum that items share is left to the host, unless a loop adds to it") {
  const bool inLoop = GENERATE(false, true);
  const auto add = [&](Node* index) {
    Node* old = load(a, index);
    old->type = old->memory = Type::Double;
    store(a, index, plus(old, ir.convert(item, Type::Double)))->memory = Type::Double;
  };
  inLoop ? loop(n, add) : add(n);
  separate();
  CHECK(accesses() ==
        (inLoop ? "ClaimWrite a0 v2\nv6 = double Load a0 v2\nStore a0 v2 v8\n" : "Accumulate a0 a2 v4\n"));
  CHECK(program.info.dependences.addends == (inLoop ? 0 : 1));
  CHECK(program.info.dependences.unproved);
}

TEST_CASE_METHOD(Items, "a scatter claims its cells on a mirror, and keeps to its leaves in place") {
  program.capabilities.spreads = GENERATE(true, false);
  store(a, load(b, item), item);
  separate();
  CHECK(accesses() == std::string("v4 = int Load a1 v1\n") +
                          (program.capabilities.spreads ? "ClaimWrite a0 v4\n" : "") + "Store a0 v4 v1\n");
  CHECK(program.info.dependences.unproved);
}

TEST_CASE_METHOD(Items, "one constant may be scattered, but not two") {
  const int second = GENERATE(1, 2);
  store(a, load(b, item), number(1));
  store(a, n, number(second));
  separate();
  CHECK(count(Op::ClaimWrite) == (second == 1 ? 0 : 2));
}

TEST_CASE_METHOD(Items, "an assumption that was found false gives way to claims") {
  program.disproved = {{BytecodePosition{}, Reason::Alias}};
  store(a, item, load(b, plus(item, n)));
  separate();
  CHECK(accesses() == "ClaimRead a1 v2\nv5 = int Load a1 v2\nClaimWrite a0 v1\nStore a0 v1 v5\n");
}

TEST_CASE_METHOD(Items, "a reference that items may share is left to the JVM in place") {
  program.capabilities.spreads = GENERATE(true, false);
  store(a, n, element(b, item))->memory = Type::Reference;
  separate();
  CHECK(refusals.size() == (program.capabilities.spreads ? 0 : 1));
}

TEST_CASE_METHOD(Items, "a cell may be filled on first use, with a value that depends on nothing but its place") {
  const bool dependsOnItem = GENERATE(false, true);
  Node* key = load(b, item);
  Node* cached = load(a, key);
  Block* miss = ir.function.addBlock();
  Builder hit(ir.function, ir.function.addBlock());
  Block* join = ir.function.addBlock();
  ir.branch(ir.test(Op::Equal, cached, number(0)), miss, hit.block);
  hit.jump(join);
  ir.block = miss;
  Node* value = sum(n, [&](Node* k) { return times(k, dependsOnItem ? item : key); });
  store(a, key, value);
  ir.jump(join);
  ir.block = join;
  Node* either = ir.phi(Type::Int);
  either->in = {cached, value};
  store(b, item, either);
  separate();
  CHECK(program.info.dependences.unproved.has_value() == dependsOnItem);
}
