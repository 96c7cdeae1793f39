#include "x86/locals.h"

#include <algorithm>

namespace sunda::x86 {
namespace {

/// Positions count the values and the ends of the blocks.
struct Life {
  const Block* block = nullptr;
  size_t first = 0;
  size_t last = 0;
  uint32_t uses = 0;
  bool needsLocal = false;
};

class Lives {
 public:
  explicit Lives(const Flow& flow) : flow_(flow) {
    number();
    findUses();
    for (auto block = flow.blocks.rbegin(); block != flow.blocks.rend(); ++block) extendToUses(*block);
    extendOverLoops();
  }

  std::unordered_map<const Value*, Life> of;
  std::vector<const Value*> needed;

 private:
  void number() {
    size_t position = 0;
    for (const Block& block : flow_.blocks) {
      starts_[&block] = position++;
      for (const Value* phi : block.phis) of[phi] = {&block, position - 1, position - 1};
      for (const Value* value : block.values) {
        of[value] = {&block, position, position};
        position++;
      }
      ends_[&block] = position++;
    }
  }

  void use(const Value* value, const Block* block) {
    if (value->op == Op::Unknown) throw Untranslatable("a flag or an approximation that it has no rule for");
    if (value->isConstant() || value->op == Op::Parameter) return;
    Life& life = of.at(value);
    if (life.uses++ == 0) needed.push_back(value);
    life.needsLocal = life.uses > 1 || life.block != block || value->op == Op::Phi || value->op == Op::LoadFrame;
  }

  void findUses() {
    for (const Block& block : flow_.blocks) {
      if (block.operand) use(block.operand, &block);
      for (const Value* value : block.values) {
        if (value->op == Op::StoreFrame) use(value, &block);
      }
    }
    for (size_t next = 0; next < needed.size();) {
      const Value* value = needed[next++];
      const Block* block = of.at(value).block;
      for (size_t i = 0; i < value->in.size(); i++)
        use(value->in[i], value->op == Op::Phi ? block->predecessors[i] : block);
    }
  }

  void readAt(const Value* value, size_t position) {
    if (value->isConstant() || value->op == Op::Parameter) return;
    Life& life = of.at(value);
    life.last = std::max(life.last, position);
    if (life.needsLocal) return;
    for (const Value* operand : value->in) readAt(operand, position);
  }

  void extendToUses(const Block& block) {
    if (block.operand) readAt(block.operand, ends_.at(&block));
    for (const Value* value : block.values) {
      const Life& life = of.at(value);
      if (!life.needsLocal && value->op != Op::StoreFrame) continue;
      for (const Value* operand : value->in) readAt(operand, life.first);
    }
    for (const Value* phi : block.phis) {
      Life& life = of.at(phi);
      for (size_t i = 0; life.needsLocal && i < phi->in.size(); i++) {
        const size_t end = ends_.at(block.predecessors[i]);
        readAt(phi->in[i], end);
        life.first = std::min(life.first, end);
        life.last = std::max(life.last, end);
      }
    }
  }

  /// What is alive where a jump back arrives must stay so until that jump.
  void extendOverLoops() {
    for (const Block& block : flow_.blocks) {
      const size_t start = starts_.at(&block);
      size_t end = 0;
      for (const Block* predecessor : block.predecessors) end = std::max(end, ends_.at(predecessor));
      if (end < start) continue;
      for (const Value* value : needed) {
        Life& life = of.at(value);
        if (life.first < start && life.last >= start) life.last = std::max(life.last, end);
      }
    }
  }

  const Flow& flow_;
  std::unordered_map<const Block*, size_t> starts_;
  std::unordered_map<const Block*, size_t> ends_;
};

}  // namespace

Locals::Locals(const Flow& flow, uint32_t firstSlot) {
  struct Local {
    Type type;
    uint32_t slot;
    size_t busyUntil;
  };
  const Lives lives(flow);
  needed = lives.needed;
  std::ranges::sort(needed, {}, [&](const Value* value) { return lives.of.at(value).first; });
  std::vector<Local> locals;
  for (const Value* value : needed) {
    const Life& life = lives.of.at(value);
    if (!life.needsLocal) continue;
    auto local = std::ranges::find_if(
        locals, [&](const Local& each) { return each.type == value->type && each.busyUntil < life.first; });
    if (local == locals.end()) {
      local = locals.insert(local, {value->type, firstSlot, 0});
      firstSlot += takesTwoSlots(value->type) ? 2 : 1;
      types.push_back(value->type);
    }
    local->busyUntil = life.last;
    slots[value] = local->slot;
  }
}

}  // namespace sunda::x86
