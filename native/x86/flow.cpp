// Steps are interpreted in reverse post-order, so all ways into one are known before it, but for a loop's back edges.
// A loop is taken to change nothing, until a back edge shows otherwise; then everything is interpreted again.
#include "x86/flow.h"

#include <algorithm>
#include <map>

namespace sunda::x86 {
namespace {

bool isSame(const Value* a, const Value* b) { return a == b || (a->isConstant() && b->is(a->ones)); }

/// What outlasts a pass.
struct Plan {
  const Image& image;
  const std::vector<Step>& steps;
  const Edges* only;
  std::vector<size_t> order;
  std::map<size_t, std::set<size_t>> changedInLoop;  ///< The variables, for each step that a back edge leads to.
  bool hasFrame = false;

  [[nodiscard]] bool includes(size_t from, size_t to) const { return !only || only->contains({from, to}); }
};

void orderSteps(Plan& plan) {
  enum class Visit : uint8_t { Before, During, After };
  std::vector<Visit> visits(plan.steps.size());
  std::vector<std::pair<size_t, size_t>> path{{0, 0}};
  visits[0] = Visit::During;
  while (!path.empty()) {
    const size_t step = path.back().first;
    const std::vector<size_t>& next = plan.steps[step].next;
    if (path.back().second == next.size()) {
      visits[step] = Visit::After;
      plan.order.push_back(step);
      path.pop_back();
    } else if (const size_t to = next[path.back().second++]; plan.includes(step, to)) {
      if (visits[to] == Visit::During) plan.changedInLoop.try_emplace(to);
      if (visits[to] != Visit::Before) continue;
      visits[to] = Visit::During;
      path.emplace_back(to, 0);
    }
  }
  std::ranges::reverse(plan.order);
}

class Pass {
 public:
  Pass(Plan& plan, Flow& flow) : plan_(plan), flow_(flow), machine_(flow.values, plan.image, plan.hasFrame) {}

  /// Gives whether what it assumed of the loops was true.
  bool run(size_t arity) {
    begin();
    std::vector<Value*> parameters;
    for (size_t i = 0; i < arity; i++)
      parameters.emplace_back(flow_.values.add(Op::Parameter, Type::Double))->first = i;
    machine_.enter(parameters);
    leadTo(0, true);
    for (size_t i = 0; i < plan_.order.size(); i++) {
      const size_t step = plan_.order[i];
      if (block_ || enter(step)) interpret(step, i + 1 < plan_.order.size() ? plan_.order[i + 1] : SIZE_MAX);
    }
    flow_.frameLength = machine_.frameLength();
    return settled_;
  }

 private:
  struct Arrival {
    Block* from;
    size_t successor;
    State state;
  };

  struct Header {
    Block* block;
    State state;
  };

  void begin() {
    block_ = &flow_.blocks.emplace_back(flow_.blocks.size());
    flow_.values.appendTo(&block_->values);
  }

  static void link(const Arrival& arrival, Block& block) {
    arrival.from->successors[arrival.successor] = &block;
    block.predecessors.push_back(arrival.from);
  }

  void addInput(Value& phi, const Arrival& arrival, size_t variable) {
    Values& values = flow_.values;
    values.appendTo(&arrival.from->values);
    Value* input = arrival.state.variables[variable];
    phi.in.push_back(phi.type == Type::Int && input->type != Type::Int ? values.low(input)
                                                                       : values.as(phi.type, input));
    values.appendTo(block_ ? &block_->values : nullptr);
  }

  Value* join(const std::vector<Arrival>& arrivals, size_t variable, bool isLoop) {
    uint64_t zeros = isLoop ? 0 : UINT64_MAX;
    Type type = arrivals.front().state.variables[variable]->type;
    for (const Arrival& arrival : arrivals) {
      zeros &= arrival.state.variables[variable]->zeros;
      if (arrival.state.variables[variable]->type == Type::Double) type = Type::Double;
    }
    const bool isNarrow = type == Type::Long && zeros >> 32 == UINT32_MAX;
    flow_.values.appendTo(&block_->phis);
    Value* phi = flow_.values.add(Op::Phi, isNarrow ? Type::Int : type);
    phi->zeros |= zeros;
    phi->first = variable;
    for (const Arrival& arrival : arrivals) addInput(*phi, arrival, variable);
    return isNarrow ? flow_.values.zeroExtend(phi) : phi;
  }

  /// Begins the step's block, if anything leads to it.
  bool enter(size_t step) {
    const auto waiting = arrivals_.extract(step);
    if (!waiting) return false;
    const std::vector<Arrival>& arrivals = waiting.mapped();
    const auto loop = plan_.changedInLoop.find(step);
    begin();
    for (const Arrival& arrival : arrivals) link(arrival, *block_);
    machine_.state = arrivals.front().state;
    for (size_t i = 0; i < machine_.state.variables.size(); i++) {
      Value*& value = machine_.state.variables[i];
      const bool changes = loop != plan_.changedInLoop.end() && loop->second.contains(i);
      auto agrees = [&](const Arrival& arrival) { return isSame(value, arrival.state.variables[i]); };
      if (changes || !std::ranges::all_of(arrivals, agrees))
        value = join(arrivals, i, loop != plan_.changedInLoop.end());
    }
    if (loop != plan_.changedInLoop.end()) headers_.emplace(step, Header{block_, machine_.state});
    return true;
  }

  void closeLoop(size_t step, const Header& header, const Arrival& arrival) {
    link(arrival, *header.block);
    std::set<size_t> joined;
    for (Value* phi : header.block->phis) {
      addInput(*phi, arrival, phi->first);
      joined.insert(phi->first);
    }
    for (size_t i = 0; i < header.state.variables.size(); i++) {
      if (joined.contains(i) || isSame(header.state.variables[i], arrival.state.variables[i])) continue;
      plan_.changedInLoop[step].insert(i);
      settled_ = false;
    }
  }

  /// Adds a successor to the block, and with `isLast` ends it.
  void leadTo(std::optional<size_t> step, bool isLast) {
    block_->successors.push_back(nullptr);
    if (step) {
      const Arrival arrival{block_, block_->successors.size() - 1, machine_.state};
      if (const auto header = headers_.find(*step); header != headers_.end()) {
        closeLoop(*step, header->second, arrival);
      } else {
        // Stays here for good if it is a jump back to a step that nothing before has led to: it is then left out.
        arrivals_[*step].push_back(arrival);
      }
    }
    if (isLast) block_ = nullptr;
  }

  void interpret(size_t number, size_t following) {
    const Step& step = plan_.steps[number];
    Value* condition = nullptr;
    try {
      condition = step.execute(machine_);
    } catch (const Untranslatable& error) {
      if (flow_.failure.empty()) flow_.failure = error.what();
      return leadTo(std::nullopt, true);
    }
    auto included = [&](size_t to) { return plan_.includes(number, to) ? std::optional(to) : std::nullopt; };
    if (step.next.empty()) {
      block_->operand = flow_.values.as(Type::Double, machine_.vector(0, 0));
      block_ = nullptr;
    } else if (condition && !condition->isConstant()) {
      block_->operand = condition;
      leadTo(included(step.next[0]), false);
      leadTo(included(step.next[1]), true);
    } else {
      const std::optional<size_t> to = included(step.next[condition && condition->is(0) ? 1 : 0]);
      if (to != following || arrivals_.contains(following) || plan_.changedInLoop.contains(following)) leadTo(to, true);
    }
  }

  Plan& plan_;
  Flow& flow_;
  Machine machine_;
  Block* block_ = nullptr;
  std::map<size_t, std::vector<Arrival>> arrivals_;
  std::map<size_t, Header> headers_;
  bool settled_ = true;
};

/// Whether the entry leads to `block` other than through `avoided`.
bool isReachedWithout(const Block* block, const Block* avoided) {
  std::set<const Block*> seen{avoided};
  for (std::vector pending{block}; !pending.empty();) {
    const Block* next = pending.back();
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    if (next->number == 0) return true;
    pending.insert(pending.end(), next->predecessors.begin(), next->predecessors.end());
  }
  return false;
}

}  // namespace

bool Flow::isReducible() const {
  return std::ranges::none_of(blocks, [](const Block& block) {
    return std::ranges::any_of(block.predecessors, [&](const Block* from) {
      return from->number >= block.number && isReachedWithout(from, &block);
    });
  });
}

std::unique_ptr<Flow> followSteps(const Image& image, const std::vector<Step>& steps, size_t arity, const Edges* only) {
  Plan plan{image, steps, only};
  orderSteps(plan);
  // This ends, since each further pass has one more variable that changes, or the frame.
  for (;;) {
    auto flow = std::make_unique<Flow>();
    try {
      if (Pass(plan, *flow).run(arity)) return flow;
    } catch (const NeedsFrame&) {
      plan.hasFrame = true;
    }
  }
}

}  // namespace sunda::x86
