// How targets that run at the same time divide a call's items.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "runtime/policy/compile_policy.h"
#include "runtime/policy/cost_model.h"

namespace sunda {

/// So many neighbouring items for one target.
struct Partition {
  Target target = kJvm;
  int64_t items = 0;
};

/// The members of a target set, each with its fraction of the items.
class Split {
 public:
  struct Offer {
    Target target = kJvm;
    bool onHost = false;
    Costs costs;
  };

  /// The target set that should be quickest, if that has several members, split so that they end together.
  [[nodiscard]] static std::optional<Split> best(std::span<const Offer> offers, double items);

  [[nodiscard]] TargetSet targets() const;
  /// Of the items that it was made for.
  [[nodiscard]] double expectedTime() const { return time_; }
  /// They add up to `items`, and none is empty. Devices come first, so that they start first.
  [[nodiscard]] std::vector<Partition> partitions(int64_t items) const;

  /// Members slow each other down, and their items may differ in cost. So the fractions follow what each took for
  /// its partition. Returns the time in which they would have ended together.
  double rebalance(const std::map<Target, Sample>& ran);

 private:
  struct Member {
    Target target = kJvm;
    double fraction = 0;
  };

  [[nodiscard]] static std::optional<Split> among(std::span<const Offer> offers, double items);

  std::vector<Member> members_;
  double time_ = 0;
};

}  // namespace sunda
