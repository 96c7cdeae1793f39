// What the report says about a place in the program.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "kernel/exit.h"
#include "runtime/device/device.h"
#include "runtime/policy/comparison.h"

namespace sunda {

[[nodiscard]] inline double millisOf(std::chrono::nanoseconds time) { return static_cast<double>(time.count()) / 1e6; }

struct CallCosts : SliceCosts {
  std::chrono::nanoseconds compile{};
  std::chrono::nanoseconds resume{};
  std::chrono::nanoseconds jvm{};

  CallCosts& operator+=(const CallCosts& other) {
    walk += other.walk;
    copy += other.copy;
    kernel += other.kernel;
    commit += other.commit;
    bytesCopied += other.bytesCopied;
    compile += other.compile;
    resume += other.resume;
    jvm += other.jvm;
    return *this;
  }
};

struct SiteStatistics {
  struct Thrown {
    std::string element;
    std::string exception;
  };

  std::string name;
  uint64_t calls = 0;
  uint64_t finishedOnDevice = 0;
  uint64_t resumed = 0;
  uint64_t onJvm = 0;
  std::map<std::string, uint64_t> begunByDevice;
  /// Why a pipeline of this site is on the JVM at present, by the pipeline's number.
  std::map<uint64_t, std::string> declined;
  uint64_t compilations = 0;
  uint64_t cacheHits = 0;     ///< Those of them whose code was in the cache.
  uint64_t preparations = 0;  ///< That are under way.
  /// Of all calls from start to end, if all are timed. A nested site's calls overlap, so theirs is divided by the
  /// cores.
  std::chrono::nanoseconds elapsed{};
  bool isNested = false;
  /// What an item would move over a bus, as far as its code shows. Unknown unless the front end has accepted the code.
  std::optional<double> leastBytesPerItem;
  CallCosts total;
  CallCosts lastCall;
  std::map<std::tuple<std::string, Reason, std::string>, uint64_t> exits;  ///< By line, reason and detail.
  std::vector<Thrown> thrown;                                              ///< The first few.
  std::vector<Comparison> comparisons;

  /// Whether a comparison's gain is one of a device over a warm JVM. Any loss is real.
  [[nodiscard]] bool showsGain(const Comparison& comparison) const {
    return comparison.chosen == 0 ? comparison.saved <= 0 : comparison.isJvmWarm && finishedOnDevice > 0;
  }
};

class Site {
 public:
  explicit Site(std::string name) : name_(std::move(name)) { statistics_.name = name_; }

  [[nodiscard]] const std::string& name() const { return name_; }

  template <class Change>
  void update(const Change& change) {
    const std::lock_guard lock(mutex_);
    change(statistics_);
  }

  [[nodiscard]] SiteStatistics statistics() const {
    const std::lock_guard lock(mutex_);
    return statistics_;
  }

 private:
  std::string name_;
  mutable std::mutex mutex_;
  SiteStatistics statistics_;
};

}  // namespace sunda
