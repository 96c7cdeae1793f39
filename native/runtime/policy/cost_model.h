// What calls cost one target, from those that it has run. All times are in nanoseconds.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

namespace sunda {

inline constexpr double kMillisecond = 1e6;
/// No call on a device is quicker than this, so one on the JVM that is needs no comparison.
inline constexpr double kLeastDeviceTime = 0.03 * kMillisecond;
/// What vector lanes can gain over the JVM on the same cores.
inline constexpr double kMostGainOnTheHost = 32;

[[nodiscard]] constexpr double real(int64_t count) { return static_cast<double>(count); }

/// Calls whose sizes are within a factor of two have the same class.
[[nodiscard]] int sizeClassOf(int64_t items);

/// What some items took.
struct Sample {
  double items = 0;
  double time = 0;
  double work = 0;      ///< The part of the time that no warming up will remove: a device's kernel.
  double transfer = 0;  ///< The part that went into finding, copying and committing the bytes.
  double bytes = 0;
  double busTime = 0;  ///< What the bytes take at the measured speed of the device's bus.

  [[nodiscard]] double rate() const { return time / items; }
  Sample& operator+=(const Sample& other);
};

/// A fixed cost, a cost for each item, and a cost for each byte that the items need.
struct Costs {
  struct Line {
    double fixed = 0;
    double perItem = 0;

    [[nodiscard]] double at(double items) const { return fixed + perItem * items; }
  };

  /// Exact for `anchor`. A sample of another size tells what is fixed; without one, only a launch is.
  [[nodiscard]] static Costs fit(const Sample& anchor, const std::optional<Sample>& other);

  [[nodiscard]] double time(double items) const { return base.at(items) + perByte * bytes.at(items); }
  /// What the time could come down to, once memory is mapped and pinned and the copies overlap the kernel.
  [[nodiscard]] double lowerBound(double items) const;

  Line base;  ///< All but the transfer.
  Line work;
  Line bytes;
  double perByte = 0;
  double busTimePerByte = 0;
};

class CostModel {
 public:
  /// A whole call. The quickest of the last three counts, since noise only ever adds time.
  void addWhole(const Sample& sample);
  /// Some of the `items` of a call. They may differ in cost from the others, so they count only until a whole call of
  /// that size has been measured. `lowerBound` is for the whole call.
  void setPart(int64_t items, const Sample& sample, double lowerBound);
  /// The work of an item is now so many times what it was. What was measured becomes a guess.
  void scaleWork(int64_t items, double factor);
  void forget(int64_t items) { sizes_.erase(sizeClassOf(items)); }

  [[nodiscard]] bool knows(int64_t items) const { return sizes_.contains(sizeClassOf(items)); }
  [[nodiscard]] bool knowsWhole(int64_t items) const;
  /// For a call of this size, from the two nearest that have been measured.
  [[nodiscard]] std::optional<Costs> costs(int64_t items) const;
  /// The least that so many of the call's items might take.
  [[nodiscard]] double lowerBound(int64_t items, int64_t taken) const;

 private:
  struct Size {
    std::array<Sample, 3> wholes;
    size_t count = 0;
    Sample part;
    double lowerBoundRate = 0;

    [[nodiscard]] const Sample& best() const;
  };

  /// `besides` is null, or a size that is not wanted.
  [[nodiscard]] const Size* nearest(int64_t items, const Size* besides) const;

  std::map<int, Size> sizes_;
};

}  // namespace sunda
