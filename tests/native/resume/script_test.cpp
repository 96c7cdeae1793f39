#include "resume/script.h"

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "kernel/launch.h"

using namespace sunda;
using namespace sunda::resume;
using Kind = Operand::Kind;

namespace {

constexpr Reference kArena = 0x7000'0000'0000;
constexpr Reference kHolder = 0x1000;
constexpr Reference kOther = 0x2000;

/// One item's steps as text, with heap objects by address and new ones as #n.
std::string listing(const Script& script, size_t at) {
  auto name = [&](int32_t n) {
    return n == 0 ? "null" : n < 0 ? fmt::format("#{}", ~n) : fmt::format("{:#x}", script.references.at(n - 1));
  };
  auto next = [&] { return script.steps.at(at++); };
  auto wide = [&] {
    const auto low = static_cast<uint32_t>(next());
    return int64_t{next()} << 32 | low;
  };
  std::string text;
  for (int32_t instruction = next(); instruction != 0; instruction = next()) {
    const int32_t operand = instruction >> kStepBits;
    switch (static_cast<Step>(instruction & ((1 << kStepBits) - 1))) {
      case Step::New: text += "new " + script.classes.at(operand)->name; break;
      case Step::NewArray: text += fmt::format("new {} {}", script.classes.at(operand)->name, next()); break;
      case Step::Select: text += "in " + name(operand); break;
      case Step::Put: {
        const int32_t offset = next();
        text += fmt::format("{}={}", offset, operand == 8 ? wide() : next());
        break;
      }
      case Step::PutReference: text += fmt::format("{}={}", wide(), name(operand)); break;
      case Step::Copy:
        text += fmt::format("{}=", operand);
        for (int32_t bytes = next(); bytes > 0; bytes -= 4) text += fmt::format("[{}]", next());
        break;
      case Step::Frame: {
        const Script::Point& point = script.points.at(operand);
        text += fmt::format("{} {}", point.calling ? "calling" : "at", point.position.bci);
        break;
      }
      default: {
        const bool isReference = static_cast<Type>(next()) == Type::Reference;
        const int64_t value = wide();
        text += fmt::format("{}{}:{}", operand < 0 ? 's' : 'l', operand < 0 ? ~operand : operand,
                            isReference ? name(static_cast<int32_t>(value)) : std::to_string(value));
      }
    }
    text += "; ";
  }
  return text;
}

Operand word(uint64_t index, Type type = Type::Reference) { return {Kind::Word, type, index}; }
Operand virtualObject(uint64_t index) { return {Kind::Virtual, Type::Reference, index}; }

struct Slice {
  Class node{.name = "Node", .classWord = 77};
  Class ints{.name = "[I", .elementType = Type::Int, .classWord = 78};
  Method method;
  KernelInfo info;
  std::vector<uint64_t> arguments{kOther};
  std::vector<uint64_t> records;
  std::vector<uint64_t> arena;
  Reference lastStore = 0;

  Slice() {
    node.fields = {{.owner = &node, .type = Type::Reference, .offset = 12},
                   {.owner = &node, .type = Type::Long, .offset = 16}};
    info.classes = {&node, &ints};
  }

  uint32_t addExit(State state) {
    info.exits.push_back({.state = static_cast<uint32_t>(info.states.size())});
    info.states.push_back(std::move(state));
    return info.exits.size() - 1;
  }

  void record(uint32_t kind, int64_t item, const std::vector<uint64_t>& payload) {
    records.insert(records.end(), {kind | payload.size() << 32, static_cast<uint64_t>(item)});
    records.insert(records.end(), payload.begin(), payload.end());
  }

  Reference allocate(size_t cells, std::initializer_list<uint64_t> words) {
    arena.resize(arena.size() + cells);
    const Reference object = kArena + 8 * arena.size();
    arena.insert(arena.end(), words);
    return object;
  }

  Reference newNode(uint64_t value) { return allocate(3, {1, node.classWord, value}); }
  void link(Reference from, Reference to) { arena.at((from + arenaCell(12) - kArena) / 8) = to; }
  void store(Reference holder, uint64_t offset, Reference value) {
    lastStore = allocate(0, {lastStore, holder, offset, value});
  }

  void recordArena(int64_t item) {
    arena.insert(arena.begin(), {kArena, std::exchange(lastStore, 0)});
    record(RecordHeader::kArena, item, std::exchange(arena, {}));
  }

  [[nodiscard]] Script script() const { return writeScript(info, arguments, divide(records).at(0)); }
};

}  // namespace

TEST_CASE_METHOD(Slice, "stores come in program order, after the objects that they publish, and garbage is left out") {
  const Reference first = newNode(5);
  newNode(99);
  const Reference numbers = allocate(0, {1, ints.classWord | 2ULL << 32, 3 | 4ULL << 32});
  link(first, numbers);
  store(kHolder, 1ULL << 33, first);
  store(kHolder, 16, 0);
  recordArena(0);

  const Script result = script();
  CHECK(result.resumed.empty());
  CHECK(listing(result, 0) ==
        "new Node; new [I 2; in #0; 12=#1; 16=5; in #1; 16=[3][4]; in 0x1000; 8589934592=#0; 16=null; ");
}

TEST_CASE_METHOD(Slice, "an object is one object in all frames and stores of its item") {
  const uint32_t inner = addExit({{{{&method, 3}, {word(0)}}, {{&method, 4}, {{}, word(1, Type::Byte)}, {word(0)}}}});
  const uint32_t unwind = addExit({{{{&method, 9}, {{Kind::Argument, Type::Reference, 0}}, {word(0)}}}});
  const Reference cyclic = newNode(0);
  link(cyclic, cyclic);
  store(kHolder, 16, cyclic);
  record(inner, 8, {cyclic, static_cast<uint64_t>(-2)});
  record(RecordHeader::kSkipped, 20, {5});
  record(unwind, 8, {cyclic});
  recordArena(8);

  const Script result = script();
  REQUIRE(result.resumed.size() == 1);
  CHECK(result.finishedEnd == 0);
  CHECK(listing(result, result.resumed[0].start) ==
        "new Node; in #0; 12=#0; in 0x1000; 16=#0; "
        "calling 9; l0:0x2000; s0:#0; calling 3; l0:#0; at 4; l1:-2; s0:#0; ");
}

TEST_CASE_METHOD(Slice, "a virtual object is built unless it has an alias") {
  const VirtualObject a{&node, 0, {}, {{12, virtualObject(1)}, {16, {Kind::Constant, Type::Long, 1ULL << 40}}}};
  const VirtualObject b{&node, 0, word(0), {{12, virtualObject(0)}}};
  const uint32_t exit = addExit({{{{&method, 0}, {virtualObject(0), virtualObject(1)}}}, {a, b}});
  record(exit, 2, {0});
  record(exit, 0, {kFresh});
  record(exit, 1, {kOther});

  const Script result = script();
  REQUIRE(result.resumed.size() == 3);
  CHECK(listing(result, result.resumed[0].start) ==
        "new Node; new Node; in #1; 12=#0; in #0; 12=#1; 16=1099511627776; at 0; l0:#0; l1:#1; ");
  CHECK(listing(result, result.resumed[1].start) ==
        "new Node; in #0; 12=0x2000; 16=1099511627776; at 0; l0:#0; l1:0x2000; ");
  CHECK(listing(result, result.resumed[2].start) == "new Node; in #0; 16=1099511627776; at 0; l0:#0; l1:null; ");
}

TEST_CASE_METHOD(Slice, "virtual objects with one token are built once for each record") {
  const uint32_t exit = addExit(
      {{{{&method, 0}, {virtualObject(0), virtualObject(1)}}}, {{&node, 0, word(0), {}}, {&node, 0, word(1), {}}}});
  record(exit, 0, {kLastToken, kLastToken});
  record(exit, 1, {kLastToken, kFresh + 1});
  record(exit, 2, {kFresh, kFresh});

  const Script result = script();
  REQUIRE(result.resumed.size() == 3);
  CHECK(listing(result, result.resumed[0].start) == "new Node; at 0; l0:#0; l1:#0; ");
  CHECK(listing(result, result.resumed[1].start) == "new Node; new Node; at 0; l0:#0; l1:#1; ");
  CHECK(listing(result, result.resumed[2].start) == "new Node; new Node; at 0; l0:#0; l1:#1; ");
}

TEST_CASE_METHOD(Slice, "an item without frames starts again, and still tells its receiver") {
  const uint32_t exit = addExit({});
  info.exits[exit].receiverWord = 0;
  record(exit, 4, {kOther});
  record(exit, 5, {newNode(1)});
  recordArena(5);

  const Script result = script();
  CHECK(result.steps.empty());
  CHECK(result.resumed.at(0).start == Script::kRestart);
  REQUIRE(result.receivers.size() == 2);
  const bool heapFirst = result.receivers[0].type == nullptr;
  CHECK(result.references.at(result.receivers[heapFirst ? 0 : 1].object - 1) == kOther);
  CHECK(result.receivers[heapFirst ? 1 : 0].type == &node);
}

TEST_CASE_METHOD(Slice, "many items are divided in order, each whole, and share handles") {
  constexpr int64_t kItems = 20'011;
  const uint32_t exit = addExit({{{{&method, 0}, {{Kind::Argument, Type::Reference, 0}}}}});
  for (int64_t k = 0; k < kItems; k += 2) record(exit, k * 7919 % kItems, {});
  for (int64_t k = 0; k < kItems; k++) {
    store(kHolder, 16, newNode(0));
    recordArena(k * 7919 % kItems);
  }

  const std::vector<RecordGroup> groups = divide(records);
  CHECK(groups.size() > 4);
  std::vector<int64_t> resumed;
  for (const RecordGroup& group : groups) {
    const Script result = writeScript(info, arguments, group);
    CHECK(result.references.size() == 2);
    CHECK(listing(result, 0) == "new Node; in 0x1000; 16=#0; ");
    CHECK(listing(result, result.finishedEnd) == "new Node; in 0x1000; 16=#0; at 0; l0:0x2000; ");
    for (const Script::Resumed& each : result.resumed) resumed.push_back(each.item);
  }
  CHECK(std::ssize(resumed) == (kItems + 1) / 2);
  CHECK(std::ranges::is_sorted(resumed));
}

TEST_CASE_METHOD(Slice, "a few items that make many objects each are divided too") {
  constexpr int64_t kItems = 16;
  for (int64_t item = 0; item < kItems; item++) {
    for (int k = 0; k < 4000; k++) store(kHolder, 16, newNode(0));
    recordArena(item);
  }
  CHECK(divide(records).size() >= kItems / 2);
}

TEST_CASE_METHOD(Slice, "damaged records are refused") {
  SECTION("cut short") { records = {3ULL << 32, 0, 1}; }
  SECTION("unknown exit") { record(0, 0, {}); }
  SECTION("missing word") { record(addExit({{{{&method, 0}, {word(1)}}}}), 0, {0}); }
  SECTION("unknown class") {
    store(kHolder, 16, allocate(0, {1, 12345}));
    recordArena(0);
  }
  SECTION("array beyond the arena") {
    store(kHolder, 16, allocate(0, {1, ints.classWord | 1000ULL << 32}));
    recordArena(0);
  }
  SECTION("stores in a cycle") {
    lastStore = kArena;
    store(kHolder, 16, 0);
    recordArena(0);
  }
  CHECK_THROWS_AS(script(), MalformedRecord);
}
