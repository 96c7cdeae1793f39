#include "runtime/heapwalk/walker.h"

#include <asmjit/x86.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <map>
#include <numeric>
#include <utility>

#include "runtime/device/device.h"
#include "runtime/heapwalk/card_table.h"

// Stands for stderr in AsmJit's archive: see CMakeLists.txt.
extern "C" {
FILE* sundaAsmJitLog = stderr;
}

namespace sunda {
namespace {

namespace x86 = asmjit::x86;

/// How many slots ahead an object is fetched into the cache.
constexpr int32_t kPrefetchSlots = 48;
constexpr int32_t kPrefetchListBytes = 1024;

class ThrowingHandler : public asmjit::ErrorHandler {
  void handleError(asmjit::Error /*error*/, const char* message, asmjit::BaseEmitter* /*origin*/) override {
    throw DeviceError(std::string("AsmJit cannot generate the walker: ") + message);
  }
};

/// Writes Walker::Node::visit for one node.
class VisitWriter {
 public:
  VisitWriter(x86::Compiler& code, const ObjectLayout& layout, const Walker::Node& node)
      : code_(code), layout_(layout), node_(node) {}

  asmjit::Label write() {
    asmjit::FuncNode* function = code_.addFunc(asmjit::FuncSignatureT<uint64_t, const Walker::Batch*>());
    function->setArg(0, batch_);
    const x86::Gp input = member(offsetof(Walker::Batch, slots));
    const x86::Gp inputEnd = word();
    code_.imul(stride_, member(offsetof(Walker::Batch, count)), slotBytes_);
    code_.lea(inputEnd, x86::ptr(input, stride_));
    code_.mov(row_, member(offsetof(Walker::Batch, columns)));
    code_.mov(heapBase_, layout_.heapBase);

    const asmjit::Label next = code_.newLabel();
    const asmjit::Label done = code_.newLabel();
    code_.bind(next);
    code_.cmp(input, inputEnd);
    code_.jae(done);
    if (!node_.edges.empty() || node_.elements) prefetch(input, inputEnd);
    code_.prefetcht0(x86::ptr(input, kPrefetchListBytes));
    code_.mov(asSlot(slot_), x86::ptr(input));
    code_.add(input, slotBytes_);
    skipUnlessNew(next);
    markCards();
    writeRow();
    code_.jmp(next);

    code_.bind(done);
    code_.sub(row_, member(offsetof(Walker::Batch, columns)));
    code_.shr(row_, slotBytes_ == 4 ? 2 : 3);
    code_.ret(row_);
    code_.endFunc();
    return function->label();
  }

 private:
  x86::Gp word() { return code_.newUInt64(); }
  [[nodiscard]] x86::Gp asSlot(const x86::Gp& value) const { return slotBytes_ == 4 ? x86::Gp(value.r32()) : value; }

  x86::Gp member(size_t offset) {
    const x86::Gp value = word();
    code_.mov(value, x86::ptr(batch_, static_cast<int32_t>(offset)));
    return value;
  }

  x86::Gp decoded(const x86::Gp& slot) {
    const x86::Gp reference = word();
    code_.mov(asSlot(reference), asSlot(slot));
    if (slotBytes_ == 4) code_.shl(reference, layout_.referenceShift);
    return reference;
  }

  x86::Mem inObject(uint32_t offset) { return x86::ptr(heapBase_, reference_, 0, static_cast<int32_t>(offset)); }

  void prefetch(const x86::Gp& input, const x86::Gp& inputEnd) {
    const x86::Gp ahead = word();
    code_.lea(ahead, x86::ptr(input, kPrefetchSlots * slotBytes_));
    code_.cmp(ahead, inputEnd);
    code_.cmovae(ahead, input);
    code_.mov(asSlot(ahead), x86::ptr(ahead));
    code_.prefetcht0(x86::ptr(heapBase_, decoded(ahead), 0, static_cast<int32_t>(layout_.classWordOffset)));
  }

  /// Threads may lose each other's bits. An object is then visited twice, which does no harm.
  void skipUnlessNew(const asmjit::Label& skip) {
    code_.test(asSlot(slot_), asSlot(slot_));
    code_.jz(skip);
    reference_ = decoded(slot_);
    const x86::Gp bit = word();
    const x86::Gp index = word();
    const x86::Gp bits = word();
    code_.mov(bit, reference_);
    code_.shr(bit, 3);
    code_.mov(index, bit);
    code_.shr(index, 6);
    const x86::Mem seen = x86::ptr(member(offsetof(Walker::Batch, seen)), index, 3);
    code_.mov(bits, seen);
    code_.bts(bits, bit);
    code_.jc(skip);
    code_.mov(seen, bits);
  }

  void markCards() {
    uint64_t end = node_.elements ? layout_.lengthOffset + 4 : layout_.classWordOffset + layout_.classWordBytes;
    for (const Footprint::FieldAccess& field : node_.fields)
      end = std::max<uint64_t>(end, field.offset + layout_.sizeOf(field.type));
    markUpTo(end);
  }

  /// As CardTable::mark, unrolled.
  void markUpTo(uint64_t end) {
    const auto markAt = [&](uint64_t offset) {
      const asmjit::Label marked = code_.newLabel();
      const x86::Gp index = word();
      code_.lea(index, x86::ptr(reference_, static_cast<int32_t>(offset)));
      code_.shr(index, CardTable::kCardShift);
      setUnlessSet(x86::byte_ptr(member(offsetof(Walker::Batch, readCards)), index), marked);
      code_.shr(index, CardTable::kStretchShift - CardTable::kCardShift);
      setUnlessSet(x86::byte_ptr(member(offsetof(Walker::Batch, readStretches)), index), marked);
      code_.bind(marked);
    };
    for (uint64_t offset = 0; offset < end - 1; offset += CardTable::kCardBytes) markAt(offset);
    markAt(end - 1);
  }

  void setUnlessSet(const x86::Mem& mark, const asmjit::Label& set) {
    code_.cmp(mark, 0);
    code_.jne(set);
    code_.mov(mark, 1);
  }

  void writeRow() {
    const x86::Gp cell = word();
    code_.mov(cell, row_);
    code_.add(row_, slotBytes_);
    const auto append = [&](const x86::Gp& value) {
      code_.prefetchw(x86::ptr(cell, kPrefetchListBytes));
      code_.mov(x86::ptr(cell), asSlot(value));
      code_.add(cell, stride_);
    };
    append(slot_);
    for (const Walker::Edge& edge : node_.edges) {
      if (edge.offset == Walker::Edge::kCase) continue;
      const x86::Gp value = word();
      code_.mov(asSlot(value), inObject(edge.offset));
      append(value);
    }
    if (node_.cases.empty()) return;
    const x86::Gp classWord = word();
    code_.mov(layout_.classWordBytes == 4 ? x86::Gp(classWord.r32()) : classWord, inObject(layout_.classWordOffset));
    code_.shr(classWord, layout_.classWordShift);
    for (const Footprint::Case& match : node_.cases) {
      const x86::Gp expected = word();
      const x86::Gp value = word();
      code_.mov(expected, match.type->classWord);
      code_.xor_(value.r32(), value.r32());
      code_.cmp(classWord, expected);
      code_.cmove(asSlot(value), asSlot(slot_));
      append(value);
    }
  }

  x86::Compiler& code_;
  const ObjectLayout& layout_;
  const Walker::Node& node_;
  const int32_t slotBytes_ = static_cast<int32_t>(layout_.referenceBytes);
  x86::Gp batch_ = word();
  x86::Gp heapBase_ = word();
  x86::Gp stride_ = word();
  x86::Gp row_ = word();
  x86::Gp slot_ = word();
  x86::Gp reference_;
};

bool moves(const Window& window) { return !window.scale.terms.empty(); }

bool windowsFollowItems(const Footprint::Node& node) {
  return node.elements && std::ranges::any_of(node.elements->windows, moves);
}

/// Where one window stands still, it most often covers the others, as in a loop over all pairs.
bool allWindowsSlide(const Footprint::Node& node) {
  return windowsFollowItems(node) && std::ranges::all_of(node.elements->windows, moves);
}

bool followsElements(const Footprint::Node& node) {
  return node.elements && node.elements->target != Footprint::kNoNode;
}

std::vector<uint32_t> targetsOf(const Walker::Node& node) {
  std::vector<uint32_t> targets;
  targets.reserve(node.edges.size() + 1);
  for (const Walker::Edge& edge : node.edges) targets.push_back(edge.target);
  if (followsElements(node)) targets.push_back(node.elements->target);
  return targets;
}

}  // namespace

struct Walker::Code {
  asmjit::JitRuntime runtime;
};

Walker::Walker(const KernelInfo& info, bool everyReference)
    : layout_(info.layout), roots_(info.footprint.roots), code_(std::make_unique<Code>()) {
  for (const Footprint::Node& node : info.footprint.nodes) nodes_.push_back({node});
  if (everyReference) reachEveryReference(info);
  for (const Footprint::Region& region : info.footprint.regions) {
    regions_.push_back({region.argument, region.bytes, static_cast<uint32_t>(nodes_.size())});
    nodes_.emplace_back().elements = region.elements;
  }
  if (nodes_.empty()) return;
  findEdges();
  findCommonNodes();
  findParts();

  ThrowingHandler handler;
  asmjit::CodeHolder holder;
  holder.init(code_->runtime.environment());
  holder.setErrorHandler(&handler);
  x86::Compiler compiler(&holder);
  std::vector<asmjit::Label> entries;
  entries.reserve(nodes_.size());
  for (const Node& node : nodes_) entries.push_back(VisitWriter(compiler, layout_, node).write());
  compiler.finalize();
  std::byte* start = nullptr;
  if (const asmjit::Error error = code_->runtime.add(&start, &holder); error != asmjit::kErrorOk) {
    throw DeviceError(std::string("AsmJit cannot load the walker: ") + asmjit::DebugUtils::errorAsString(error));
  }
  for (size_t i = 0; i < nodes_.size(); i++) {
    nodes_[i].visit = reinterpret_cast<decltype(Node::visit)>(start + holder.labelOffsetFromBase(entries[i]));
  }
}

Walker::~Walker() = default;

void Walker::reachEveryReference(const KernelInfo& info) {
  const auto headers = static_cast<uint32_t>(nodes_.size());
  const auto reach = [headers](Footprint::Access& access) {
    if (access.type == Type::Reference && access.read && access.target == Footprint::kNoNode) access.target = headers;
  };
  for (Node& node : nodes_) {
    std::ranges::for_each(node.fields, reach);
    if (node.elements) reach(*node.elements);
  }
  nodes_.emplace_back();
  for (uint32_t i = 0; i < info.arguments.size(); i++) {
    if (info.arguments[i].type == Type::Reference && info.arguments[i].slot >= 0) roots_.push_back({i, headers});
  }
}

void Walker::findEdges() {
  std::map<uint32_t, int> followers;
  for (Node& node : nodes_) {
    for (const Footprint::FieldAccess& field : node.fields) {
      if (field.target == Footprint::kNoNode) continue;
      node.edges.push_back({field.offset, field.target});
      followers[field.offset]++;
    }
    for (const Footprint::Case& match : node.cases) node.edges.push_back({Edge::kCase, match.target});
  }
  const bool severalArrays = std::ranges::count_if(nodes_, followsElements) > 1;
  for (Node& node : nodes_) {
    node.elementsAliased = severalArrays && followsElements(node);
    for (Edge& edge : node.edges) edge.aliased = followers[edge.offset] > 1;
  }
}

void Walker::findCommonNodes() {
  std::vector<uint32_t> varying;
  for (Node& node : nodes_) {
    node.common = true;
    if (allWindowsSlide(node) && followsElements(node)) varying.push_back(node.elements->target);
  }
  while (!varying.empty()) {
    Node& node = nodes_[varying.back()];
    varying.pop_back();
    if (!std::exchange(node.common, false)) continue;
    std::ranges::copy(targetsOf(node), std::back_inserter(varying));
  }
  for (Node& node : nodes_) {
    const bool written = std::ranges::any_of(node.fields, &Footprint::Access::mayChange) ||
                         (node.elements && node.elements->mayChange());
    if (written || allWindowsSlide(node)) node.common = false;
  }
}

void Walker::findParts() {
  static std::atomic<uint64_t> lastNumber = 0;
  std::vector<uint32_t> labels(nodes_.size());
  std::iota(labels.begin(), labels.end(), 0);
  std::vector<bool> joined(nodes_.size());
  for (uint32_t node = 0; node < nodes_.size(); node++) {
    for (const uint32_t target : targetsOf(nodes_[node])) {
      joined[node] = joined[target] = true;
      std::ranges::replace(labels, uint32_t{labels[target]}, uint32_t{labels[node]});
    }
  }
  std::map<uint32_t, Part> byLabel;
  const auto partOf = [&](uint32_t node) -> Part& { return byLabel[joined[node] ? labels[node] : Footprint::kNoNode]; };
  for (uint32_t node = 0; node < nodes_.size(); node++) partOf(node).nodes.push_back(node);
  for (const Footprint::Root& root : roots_) partOf(root.node).roots.push_back(root);
  for (auto& [label, part] : byLabel) {
    part.number = ++lastNumber;
    part.isFlat = label == Footprint::kNoNode;
    parts_.push_back(std::move(part));
  }
}

bool Walker::hasWindows() const { return std::ranges::any_of(nodes_, windowsFollowItems); }

bool Walker::hasObjectWindows() const {
  return std::ranges::any_of(nodes_,
                             [](const Node& node) { return windowsFollowItems(node) && followsElements(node); });
}

}  // namespace sunda
