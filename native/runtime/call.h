#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/arguments.h"
#include "runtime/pipeline.h"
#include "runtime/tally.h"

namespace sunda {

/// One terminal operation, as far as devices take part in it. The JVM holds the cursor: it asks for advice, offers
/// items, and finishes what each slice leaves.
class Call {
 public:
  /// A committed slice. What its records refer to is with the Host.
  struct Slice {
    std::shared_ptr<const Variant> variant;
    int64_t end = 0;
    std::vector<Partial> partials;
    std::vector<std::pair<int64_t, int64_t>> skipped;
    /// Skipped ranges of at least this length should be offered again. The JVM is quicker with the others.
    int64_t worthRetrying = 0;
  };

  /// The JVM's own part in the call.
  struct Ending {
    std::optional<int64_t> itemsDone;  ///< Nothing after an exception.
    int64_t itemsOnJvm = 0;
    std::chrono::nanoseconds jvm{};
    std::chrono::nanoseconds resume{};
  };

  /// Several takers may share a terminal operation, each with a Call of its own.
  struct Share {
    Device* device = nullptr;  ///< Null leaves it to the pipeline and its policy.
    bool jvmOnly = false;
    bool isFirst = true;  ///< The first is opened and closed before the others.
  };

  Call(Pipeline& pipeline, int64_t items, uint32_t parallelism, Share share);

  [[nodiscard]] Advice advise(int64_t itemsDone);
  /// Runs at least one of the items [first, end) of `work`, from the first on. Nothing if it leaves them to the JVM,
  /// and then the advice changes too. Throws DeviceError only if a device has left the heap in doubt.
  [[nodiscard]] std::optional<Slice> step(Host& host, Object work, int64_t first, int64_t end);
  void close(const Ending& ending);

 private:
  struct Attempt;
  enum class Outcome : uint8_t { Mismatch, AsksForBetter, Dropped, Committed };

  [[nodiscard]] std::optional<Slice> run(Host& host, Object work, Attempt& attempt);
  [[nodiscard]] Outcome tryVariant(Host& host, Object work, Attempt& attempt);
  [[nodiscard]] Outcome launch(Host& host, const Gate::Pass& pass, const ArgumentRoots& roots, Attempt& attempt);
  void compile(Host& host, Object work, const std::shared_ptr<const Variants::List>& seen, Variant* better);
  [[nodiscard]] Slice conclude(Host& host, Attempt& attempt);
  void count(const Variant& variant, const Tally& tally, int64_t itemsBegun);
  void watchForWaste(const KernelInfo& info, const Tally& tally, int64_t itemsBegun);
  void giveBack(const std::string& reason);
  [[nodiscard]] Device& device() const;
  [[nodiscard]] std::chrono::nanoseconds now() const { return pipeline_.dispatcher().services().clock(); }

  Pipeline& pipeline_;
  uint32_t parallelism_;
  Share share_;
  std::optional<Policy::Course> course_;
  int64_t itemsDone_ = 0;
  int64_t longestSlice_ = INT64_MAX;
  bool givenBack_ = false;
  bool argumentsNoted_ = false;

  CallCosts costs_;
  std::string device_;
  int64_t begun_ = 0;
  int64_t resumed_ = 0;
  int64_t wasted_ = 0;
  std::map<std::string, int64_t> exitsForTrace_;
};

}  // namespace sunda
