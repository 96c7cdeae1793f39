#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "kernel/footprint.h"
#include "passes/analysis/loops.h"

namespace sunda::passes {

/// An integer value as a sum of products of other values, true modulo 2^32. Those others are whatever is no sum or
/// product: arguments, the item's number, loop counters, loads.
class Expansion {
 public:
  using Factors = std::vector<const ir::Node*>;

  Expansion() = default;
  explicit Expansion(int64_t constant);
  /// `depth` keeps the expansion of a hash function, say, from growing without end.
  explicit Expansion(const ir::Node* node, int depth = 10);

  /// Takes the terms with `factor` out, and gives their sum divided by it. Nothing if it occurs squared.
  std::optional<Expansion> extract(const ir::Node* factor);
  /// Null if none matches.
  [[nodiscard]] const ir::Node* findFactor(const std::function<bool(const ir::Node*)>& matches) const;
  /// Nothing unless all factors are arguments.
  [[nodiscard]] std::optional<Polynomial> overArguments() const;
  [[nodiscard]] std::optional<int64_t> constant() const;
  [[nodiscard]] const std::map<Factors, int32_t>& terms() const { return terms_; }

  Expansion operator+(const Expansion& other) const;
  Expansion operator-(const Expansion& other) const;
  Expansion operator*(const Expansion& other) const;
  bool operator==(const Expansion&) const = default;

 private:
  void add(const Factors& factors, uint32_t coefficient);

  std::map<Factors, int32_t> terms_;
};

/// That one operand of a Max is at least the other, from which it differs by the same in all items.
struct LikelyOrder {
  const ir::Node* max = nullptr;
  Expansion lesser;
  Expansion greater;
};

/// Replaces each such Max, as of a counter after its loop, by the operand that is greater if the loop runs.
std::vector<LikelyOrder> resolveMaxima(Expansion& sum);

/// Which elements of an array an item's access can touch, where its index is linear in the item or its quotient and in
/// loop counters, or is chosen among such, as by a clamp.
class Windows {
 public:
  struct Result {
    Window window;
    bool complete = false;  ///< Every item that finishes makes the access at every index of the window.
  };

  explicit Windows(ir::Function& item);

  /// The access is within one of these. None if that is not known.
  [[nodiscard]] std::vector<Result> of(const ir::Node& access) const;

 private:
  struct Bounds;

  [[nodiscard]] std::optional<Result> of(const ir::Node& access, const Expansion& index) const;
  static void undoDivision(const ir::Node& access, Bounds& bounds);
  [[nodiscard]] const ir::Node* takeQuotient(Bounds& bounds) const;
  [[nodiscard]] bool eliminate(const ir::Loop& loop, const ir::Node& access, Bounds& bounds) const;

  ir::ControlFlow flow_;
  const ir::Node* item_ = nullptr;
  std::vector<const ir::Block*> returns_;
  std::map<const ir::Loop*, std::optional<CountedLoop>> counters_;
};

}  // namespace sunda::passes
