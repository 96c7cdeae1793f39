#include "x86/steps.h"

#include <bit>
#include <cmath>
#include <map>

namespace sunda::x86 {
namespace {

constexpr size_t kMostSteps = 10'000;
constexpr size_t kDeepestCalls = 8;
constexpr size_t kLongestRun = 10'000;

class Reader {
 public:
  Reader(const Image& image, uint64_t squareRoot) : disassembler_(image), squareRoot_(pastJumps(squareRoot)) {}

  std::vector<Step> read(uint64_t entry) {
    numberOf({entry});
    std::vector<Step> steps;
    while (steps.size() < places_.size()) {
      if (steps.size() == kMostSteps) throw Untranslatable("too many instructions");
      try {
        steps.push_back(stepAt(places_[steps.size()]));
      } catch (const Untranslatable& error) {
        steps.push_back({.failure = error.what()});
      }
    }
    return steps;
  }

 private:
  /// The addresses to return to, and then the instruction's.
  using Place = std::vector<uint64_t>;

  [[nodiscard]] uint64_t pastJumps(uint64_t address) const {
    for (size_t i = 0; address != 0 && i < kDeepestCalls; i++) {
      Instruction instruction = disassembler_.at(address);
      if (instruction.mnemonic == "endbr64") instruction = disassembler_.at(instruction.next);
      const auto target = instruction.mnemonic == "jmp" ? disassembler_.targetOf(instruction) : std::nullopt;
      if (!target) break;
      address = *target;
    }
    return address;
  }

  [[nodiscard]] uint64_t targetOf(const Instruction& jump) const {
    const std::optional<uint64_t> target = disassembler_.targetOf(jump);
    if (!target) throw Untranslatable("a computed " + jump.mnemonic);
    return *target;
  }

  size_t numberOf(const Place& place) {
    const auto [known, isNew] = numbers_.try_emplace(place, places_.size());
    if (isNew) places_.push_back(place);
    return known->second;
  }

  Step stepAt(Place place) {
    const uint64_t address = place.back();
    place.pop_back();
    Step step{.isSquareRoot = address == squareRoot_};
    step.instruction = step.isSquareRoot ? Instruction{"ret"} : disassembler_.at(address);
    const std::string& name = step.instruction.mnemonic;
    auto goOnAt = [&](uint64_t next) {
      place.push_back(next);
      step.next.push_back(numberOf(place));
      place.pop_back();
    };
    if (name == "ret") {
      if (!place.empty()) step.next.push_back(numberOf(place));
    } else if (name == "call") {
      if (place.size() == kDeepestCalls) throw Untranslatable("recursion");
      place.push_back(step.instruction.next);
      goOnAt(targetOf(step.instruction));
    } else {
      const bool jumps = name.starts_with('j') && targetOf(step.instruction) != step.instruction.next;
      if (jumps) goOnAt(targetOf(step.instruction));
      if (!jumps || name != "jmp") goOnAt(step.instruction.next);
    }
    return step;
  }

  Disassembler disassembler_;
  uint64_t squareRoot_;
  std::vector<Place> places_;
  std::map<Place, size_t> numbers_;
};

/// The steps in the order in which they ran. Empty unless they end in a finite result.
std::vector<size_t> run(const Image& image, const std::vector<Step>& steps, const std::vector<double>& sample) {
  Values values;
  Machine machine(values, image, false);
  std::vector<Value*> arguments;
  arguments.reserve(sample.size());
  for (const double argument : sample) arguments.push_back(values.longOf(std::bit_cast<uint64_t>(argument)));
  machine.enter(arguments);
  for (std::vector<size_t> trace{0}; trace.size() < kLongestRun;) {
    const Step& step = steps[trace.back()];
    const Value* jumps = step.execute(machine);
    if (jumps && !jumps->isConstant()) break;
    if (step.next.empty())
      return std::isfinite(std::bit_cast<double>(machine.vector(0, 0)->ones)) ? trace : std::vector<size_t>{};
    trace.push_back(step.next[jumps && jumps->is(0) ? 1 : 0]);
  }
  return {};
}

}  // namespace

Value* Step::execute(Machine& machine) const {
  if (!failure.empty()) throw Untranslatable(failure);
  if (isSquareRoot) {
    Value*& argument = machine.vector(0, 0);
    argument = machine.values.pure(Op::Sqrt, Type::Double, {machine.values.as(Type::Double, argument)});
  }
  machine.execute(instruction);
  if (next.size() < 2) return nullptr;
  Value* condition = machine.holds(std::string_view(instruction.mnemonic).substr(1));
  if (!condition) throw Untranslatable("the instruction " + instruction.mnemonic);
  return condition;
}

std::vector<Step> readSteps(const Image& image, uint64_t entry, uint64_t squareRoot) {
  return Reader(image, squareRoot).read(entry);
}

Edges edgesTaken(const Image& image, const std::vector<Step>& steps, const std::vector<std::vector<double>>& samples) {
  Edges edges;
  for (const std::vector<double>& sample : samples) {
    const std::vector<size_t> trace = run(image, steps, sample);
    for (size_t i = 1; i < trace.size(); i++) edges.emplace(trace[i - 1], trace[i]);
  }
  return edges;
}

}  // namespace sunda::x86
