#pragma once

#include <fmt/core.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "runtime/dispatcher.h"
#include "runtime/host.h"
#include "runtime/policy.h"
#include "runtime/variants.h"

namespace sunda {

/// All calls whose stream objects and functions have the same classes. A site can have several.
class Pipeline {
 public:
  Pipeline(Dispatcher& dispatcher, Site& site, uint64_t number, const Terms& terms);

  [[nodiscard]] Dispatcher& dispatcher() const { return dispatcher_; }
  [[nodiscard]] Site& site() const { return site_; }
  [[nodiscard]] Variants& variants() { return variants_; }
  /// Null if every call is to be offloaded.
  [[nodiscard]] Policy* policy() const { return policy_.get(); }
  /// The first that a fault has not retired. Throws Declined.
  [[nodiscard]] Device& device() const;

  /// Zero if a call of this size is to be a Call. Otherwise so many calls of about this size are the stock
  /// implementation's. The policy has no say in a call that the program has placed on a device.
  [[nodiscard]] int plan(int64_t items, bool isPlaced);
  void ranStock(int64_t items, bool ranAll, std::optional<std::chrono::nanoseconds> time);

  /// Compiles what calls like this one need, on a thread that no stream waits for.
  void prepare(Host& host, Object work);

  /// A call found that the device is of no use to it. The more often that happens in a row, the more calls stay on the
  /// JVM before another tries: the cause may lie in the data, and pass.
  void giveBack(const std::string& reason);
  /// A call ran on a device to its end.
  void succeeded();

  void threw(const std::string& element, const std::string& exception);

  template <class... Values>
  void trace(fmt::format_string<Values...> format, Values&&... values) const {
    if (!dispatcher_.options().trace) return;
    dispatcher_.services().say(site_.name() + ": " + fmt::format(format, std::forward<Values>(values)...));
  }

 private:
  void setDeclined(const std::optional<std::string>& reason);

  Dispatcher& dispatcher_;
  Site& site_;
  uint64_t number_;
  bool refused_;
  Variants variants_{*this};
  std::unique_ptr<Policy> policy_;
  std::atomic<int64_t> callsToRest_ = 0;
  std::atomic<int> givenBackInARow_ = 0;
};

}  // namespace sunda
