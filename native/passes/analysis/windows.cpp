#include "passes/analysis/windows.h"

#include <algorithm>
#include <span>

namespace sunda::passes {

using namespace ir;

Expansion::Expansion(int64_t constant) { add({}, constant); }

Expansion::Expansion(const Node* node, int depth) {
  auto operand = [&](size_t i) { return Expansion(node->in[i], depth - 1); };
  const Op op = depth > 0 && !isFloating(node->type) ? node->op : Op::Phi;
  if (node->isConstant()) {
    add({}, node->value);
  } else if (op == Op::Add || op == Op::Sub || op == Op::Mul) {
    *this = op == Op::Add ? operand(0) + operand(1) : op == Op::Sub ? operand(0) - operand(1) : operand(0) * operand(1);
  } else if (op == Op::Neg) {
    *this = Expansion() - operand(0);
  } else if (op == Op::Shl && node->in[1]->isConstant() && node->in[1]->value >= 0 && node->in[1]->value < 31) {
    *this = operand(0) * Expansion(int64_t{1} << node->in[1]->value);
  } else if (op == Op::Convert && node->memory == node->type && !isFloating(node->in[0]->type)) {
    *this = operand(0);
  } else {
    add({node}, 1);
  }
  constexpr size_t kMostTerms = 16;
  if (terms_.size() > kMostTerms) terms_ = {{{node}, 1}};
}

void Expansion::add(const Factors& factors, uint32_t coefficient) {
  int32_t& sum = terms_[factors];
  sum = static_cast<int32_t>(static_cast<uint32_t>(sum) + coefficient);
  if (sum == 0) terms_.erase(factors);
}

Expansion Expansion::operator+(const Expansion& other) const {
  Expansion sum = *this;
  for (const auto& [factors, coefficient] : other.terms_) sum.add(factors, coefficient);
  return sum;
}

Expansion Expansion::operator-(const Expansion& other) const { return *this + other * Expansion(-1); }

Expansion Expansion::operator*(const Expansion& other) const {
  Expansion product;
  for (const auto& [left, a] : terms_) {
    for (const auto& [right, b] : other.terms_) {
      Factors factors;
      std::ranges::merge(left, right, std::back_inserter(factors), {}, &Node::id, &Node::id);
      product.add(factors, static_cast<uint32_t>(a) * static_cast<uint32_t>(b));
    }
  }
  return product;
}

std::optional<Expansion> Expansion::extract(const Node* factor) {
  Expansion quotient;
  for (const auto& [factors, coefficient] : std::exchange(terms_, {})) {
    Factors others = factors;
    const size_t count = std::erase(others, factor);
    if (count > 1) return std::nullopt;
    (count == 1 ? quotient : *this).add(others, coefficient);
  }
  return quotient;
}

std::optional<int64_t> Expansion::constant() const {
  if (terms_.empty()) return 0;
  return terms_.size() == 1 && terms_.begin()->first.empty() ? std::optional(terms_.begin()->second) : std::nullopt;
}

std::optional<Polynomial> Expansion::overArguments() const {
  Polynomial polynomial;
  for (const auto& [factors, coefficient] : terms_) {
    Polynomial::Term& term = polynomial.terms.emplace_back(Polynomial::Term{coefficient, {}});
    for (const Node* factor : factors) {
      if (factor->op != Op::Argument) return std::nullopt;
      term.arguments.push_back(factor->value);
    }
  }
  std::ranges::sort(polynomial.terms, {}, &Polynomial::Term::arguments);
  return polynomial;
}

const Node* Expansion::findFactor(const std::function<bool(const Node*)>& matches) const {
  for (const auto& [factors, coefficient] : terms_) {
    if (const auto found = std::ranges::find_if(factors, matches); found != factors.end()) return *found;
  }
  return nullptr;
}

std::vector<LikelyOrder> resolveMaxima(Expansion& sum) {
  constexpr size_t kMostOrders = 8;
  const auto differenceOf = [](const Node* max) {
    return (Expansion(max->in[1]) - Expansion(max->in[0])).overArguments();
  };
  const auto isResolvable = [&](const Node* node) {
    return node->op == Op::Max && node->type == Type::Int && differenceOf(node);
  };
  std::vector<LikelyOrder> orders;
  while (const Node* max = orders.size() < kMostOrders ? sum.findFactor(isResolvable) : nullptr) {
    Expansion rest = sum;
    const auto factor = rest.extract(max);
    if (!factor) break;
    LikelyOrder& order = orders.emplace_back(LikelyOrder{max, Expansion(max->in[0]), Expansion(max->in[1])});
    // Arguments are mostly sizes, and so positive.
    const Polynomial difference = differenceOf(max).value_or(Polynomial{});
    const bool hasArguments = !(order.greater - order.lesser).constant();
    if (std::ranges::all_of(difference.terms, [&](const Polynomial::Term& term) {
          return term.coefficient < 0 || (hasArguments && term.arguments.empty());
        }))
      std::swap(order.lesser, order.greater);
    sum = rest + *factor * order.greater;
  }
  return orders;
}

namespace {

/// Sums without choices, one of which has the value of this one. None if they would be too many.
std::vector<Expansion> casesOf(const Expansion& sum) {
  constexpr size_t kMostSteps = 32;
  std::vector<Expansion> cases;
  std::vector<Expansion> pending{sum};
  for (size_t steps = 0; !pending.empty(); steps++) {
    Expansion rest = std::move(pending.back());
    pending.pop_back();
    const Node* choice = rest.findFactor(
        [](const Node* each) { return each->op == Op::Min || each->op == Op::Max || each->op == Op::Select; });
    if (!choice) {
      cases.push_back(std::move(rest));
      continue;
    }
    const auto factor = rest.extract(choice);
    if (!factor || steps > kMostSteps) return {};
    for (const Node* value : std::span(choice->in).last(2)) pending.push_back(rest + *factor * Expansion(value));
  }
  return cases;
}

}  // namespace

struct Windows::Bounds {
  Expansion low;
  /// The distance to the highest index. Not an Expansion, since it must be true as it stands, not modulo 2^32.
  Polynomial reach;
  Expansion width{1};  ///< Of the indices so far, while they have no gaps.
  std::vector<Polynomial> preconditions;
  bool complete = true;
  std::optional<Window::Quotient> quotient;
};

Windows::Windows(Function& item) : flow_(item) {
  item.forEachNode([&](const Node& node) {
    if (node.op == Op::Item && !item_) item_ = &node;
    if (node.op == Op::Return) returns_.push_back(node.block);
  });
  for (const Loop& loop : flow_.loops()) counters_[&loop] = findCounter(flow_, loop);
}

/// Replaces the loop's counter by the ends of its range.
bool Windows::eliminate(const Loop& loop, const Node& access, Bounds& bounds) const {
  const auto& counted = counters_.at(&loop);
  if (!counted || counted->counter->type != Type::Int) {
    bounds.complete = false;
    return true;
  }
  const auto stride = bounds.low.extract(counted->counter);
  if (!stride) return false;
  if (stride->terms().empty()) {
    bounds.complete = false;
    return true;
  }
  // Any other counter might step over its limit, and wrap.
  const bool unitStep = counted->step->is(1) || counted->step->is(-1);
  const bool inclusive = counted->test == CountedLoop::Test::Inclusive;
  if (!unitStep || !flow_.dominates(counted->body, access.block)) return false;

  const Expansion direction(counted->down ? -1 : 1);
  const Expansion first(counted->start());
  const Expansion last = Expansion(counted->limit) - (inclusive ? Expansion() : direction);
  const Expansion count = (last - first) * direction + Expansion(1);
  const auto trips = count.overArguments();
  // An inclusive limit at the very end of int is never passed.
  const auto room = (Expansion(INT32_MAX - 1) - last * direction).overArguments();
  if (!trips || !stride->overArguments() || (inclusive && !room)) return false;
  bounds.preconditions.push_back(*trips);
  if (inclusive && !(counted->limit->isConstant() && std::abs(counted->limit->value) < INT32_MAX))
    bounds.preconditions.push_back(*room);

  const bool negative = stride->terms().begin()->second < 0;
  const Expansion distance = *stride * Expansion(negative ? -1 : 1);
  const Polynomial exactDistance = *distance.overArguments();
  bounds.preconditions.push_back(exactDistance);
  Polynomial steps = *trips;
  steps.terms.push_back({-1, {}});
  for (const Polynomial::Term& a : exactDistance.terms) {
    for (Polynomial::Term b : steps.terms) {
      b.coefficient *= a.coefficient;
      b.arguments.insert(b.arguments.end(), a.arguments.begin(), a.arguments.end());
      bounds.reach.terms.push_back(std::move(b));
    }
  }
  bounds.complete = bounds.complete && distance == bounds.width && runsToItsLimit(loop, *counted);
  bounds.width = distance * count;
  bounds.low = bounds.low + *stride * (negative == counted->down ? first : last);
  return true;
}

/// Where an index is made of x / n and x % n, writes (x / n) * n as x - x % n. Any remainder that is left has bounds.
void Windows::undoDivision(const Node& access, Bounds& bounds) {
  const Node* division = bounds.low.findFactor([](const Node* each) {
    return (each->op == Op::Div || each->op == Op::Rem) && kindOf(each->in[1]->op) == Kind::Floating &&
           (!each->in[1]->isConstant() || (each->in[1]->value > 0 && each->in[1]->value <= INT32_MAX));
  });
  if (!division) return;
  Expansion rest = bounds.low;
  auto takeOut = [&](Op op) {
    const Node* node = rest.findFactor([&](const Node* each) { return each->op == op && each->in == division->in; });
    return node ? rest.extract(node) : Expansion();
  };
  const Expansion divisor(division->in[1]);
  const auto ofQuotient = takeOut(Op::Div);
  const auto ofRemainder = takeOut(Op::Rem);
  if (!ofQuotient || !ofRemainder || ofQuotient->terms().size() > 1) return;
  const int64_t coefficient = ofQuotient->terms().empty() ? 0 : ofQuotient->terms().begin()->second;
  const int64_t times = coefficient / divisor.constant().value_or(1);
  const auto left = (*ofRemainder - Expansion(times)).constant();
  if (*ofQuotient != divisor * Expansion(times) || !left) return;

  // A tile also loads for the cells that complete the first and the last row of its slice.
  const int64_t size = std::max(std::abs(*left), access.op == Op::Load ? std::abs(*ofRemainder->constant()) : 0);
  bounds.low = rest + Expansion(division->in[0]) * Expansion(times) - (divisor - Expansion(1)) * Expansion(size);
  if (size == 0) return;
  const Polynomial exact = *divisor.overArguments();
  bounds.preconditions.push_back(exact);
  bounds.reach.terms = {{2 * size * exact.terms.front().coefficient, exact.terms.front().arguments}, {-2 * size, {}}};
  bounds.complete = false;
}

/// What the index is linear in: x / n if x is linear in the item, with x % n between its bounds; or else the item.
const Node* Windows::takeQuotient(Bounds& bounds) const {
  const Node* division = bounds.low.findFactor([](const Node* each) {
    const bool isShift = (each->op == Op::Shr || each->op == Op::Ushr) && each->in[1]->isConstant() &&
                         each->in[1]->value >= 0 && each->in[1]->value < 31;
    return each->type == Type::Int && (each->op == Op::Div || isShift);
  });
  if (!division) return item_;
  Expansion offset(division->in[0]);
  const auto scale = offset.extract(item_);
  const Expansion divisor =
      division->op == Op::Div ? Expansion(division->in[1]) : Expansion(int64_t{1} << division->in[1]->value);
  if (!scale || !scale->overArguments() || !offset.overArguments() || !divisor.overArguments()) return item_;
  const Node* remainder = bounds.low.findFactor(
      [&](const Node* each) { return division->op == Op::Div && each->op == Op::Rem && each->in == division->in; });
  if (remainder) {
    Expansion rest = bounds.low;
    const auto factor = rest.extract(remainder);
    const int64_t times = factor ? factor->constant().value_or(0) : 0;
    if (times <= 0) return item_;
    bounds.low = rest;
    bounds.reach = *divisor.overArguments();
    bounds.reach.terms.push_back({-1, {}});
    for (Polynomial::Term& term : bounds.reach.terms) term.coefficient *= times;
  }
  bounds.quotient = {*scale->overArguments(), *offset.overArguments(), *divisor.overArguments()};
  bounds.complete = false;
  return division;
}

std::vector<Windows::Result> Windows::of(const Node& access) const {
  std::vector<Result> results;
  const std::vector<Expansion> cases = casesOf(Expansion(access.index()));
  for (const Expansion& index : cases) {
    const auto result = of(access, index);
    if (!result) return {};
    results.push_back({result->window, result->complete && cases.size() == 1});
  }
  return results;
}

std::optional<Windows::Result> Windows::of(const Node& access, const Expansion& index) const {
  Bounds bounds{index};
  undoDivision(access, bounds);
  const Node* variable = bounds.reach.terms.empty() ? takeQuotient(bounds) : item_;
  const Block* always = access.block;
  for (const Loop* loop = flow_.loopOf(access.block); loop; loop = loop->parent) {
    if (!eliminate(*loop, access, bounds)) return std::nullopt;
    bounds.complete = bounds.complete && flow_.dominates(always, loop->latch());
    always = loop->header;
  }
  const auto scale = bounds.low.extract(variable);
  if (!scale) return std::nullopt;
  const auto step = scale->overArguments();
  const auto low = bounds.low.overArguments();
  if (!step || !low) return std::nullopt;
  Polynomial high = *low;
  high.terms.insert(high.terms.end(), bounds.reach.terms.begin(), bounds.reach.terms.end());
  const bool complete =
      bounds.complete && std::ranges::all_of(returns_, [&](const Block* end) { return flow_.dominates(always, end); });
  return Result{{*step, *low, high, bounds.preconditions, bounds.quotient}, complete};
}

}  // namespace sunda::passes
