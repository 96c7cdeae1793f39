#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "options/options.h"
#include "runtime/device/device.h"
#include "runtime/dispatch/function_object.h"
#include "runtime/dispatch/lessons.h"
#include "runtime/report/busy_time.h"
#include "runtime/report/events.h"
#include "runtime/report/site_statistics.h"

namespace sunda {

class Pipeline;

/// What a pipeline's shape, its annotations and the switches decide before its first call.
struct Directives {
  std::optional<std::string> refusal;  ///< Why it can never leave the JVM.
  bool always = false;                 ///< It asks to be offloaded whatever the policy.
  std::string caller;                  ///< The line of its first terminal call, if that is known.
  bool isNested = false;               ///< That call was made by an item of another parallel stream.
};

/// All pipelines and sites of the process, and what they share.
class Dispatcher {
 public:
  /// What a thread's compilations have taken so far.
  struct Effort {
    std::chrono::nanoseconds cpuTime{};
    uint64_t cacheHits = 0;
  };

  struct Services {
    /// Never empty. Asked only once a pipeline needs a device.
    std::function<std::span<Device* const>()> devices;
    /// Null if the devices are named. Otherwise the CPU, which unlike the others is known without loading a driver.
    std::function<Device*()> unnamedHost;
    /// The front end. `dump` is empty unless GPUOffloadDump is set. Throws Declined.
    std::function<std::shared_ptr<const ir::Program>(Classes&, Object work, const Profile&, const CompileOptions&,
                                                     const Device::Dump& dump)>
        compile;
    std::function<void(std::string_view)> say;
    std::function<std::chrono::nanoseconds()> clock;  ///< The age of the process.
    /// Null unless a recording wants the event.
    std::function<std::unique_ptr<Event>(Event::Kind)> beginEvent = [](Event::Kind) { return nullptr; };
    std::function<Effort()> effort = [] { return Effort(); };
    /// After so long, this thread's compilations are to take only that share of a busy core.
    std::function<void(std::chrono::nanoseconds, double share)> limitEffort = [](auto, double) {};
    bool expectsGpu = true;  ///< As far as can be told without loading a driver.
  };

  Dispatcher(const Options& options, const ObjectLayout& layout, Services services, Lessons earlier = {});
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher();

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const ObjectLayout& layout() const { return layout_; }
  [[nodiscard]] const Services& services() const { return services_; }
  [[nodiscard]] Budget& budget() { return budget_; }
  /// Whether every call is timed, for the report.
  [[nodiscard]] bool timesAll() const { return !options_.report.empty(); }

  /// Whether a device that works on a mirror may turn up. Under the adaptive policy it loads no driver.
  [[nodiscard]] bool expectsMirror() const;

  /// A new pipeline, which lives until it is forgotten.
  [[nodiscard]] Pipeline& define(Classes& classes, std::span<const FunctionObject> functions,
                                 const std::string& terminal, Directives directives);

  void forget(Pipeline& pipeline);

  /// In the order of their first calls.
  [[nodiscard]] std::vector<SiteStatistics> statistics() const;

  /// For the next run. Nothing if this one has learnt nothing.
  [[nodiscard]] std::optional<Lessons> lessons() const;

  /// Receives the forms of a new kernel of this site. Empty unless GPUOffloadDump is set.
  [[nodiscard]] Device::Dump newDump(const Site& site);

  /// Called after each compilation. Now and then frees the kernels whose classes are gone.
  void compiled(Classes& classes);

  /// Only if all calls are timed.
  BusyTime inStreams;
  BusyTime onDevices;

 private:
  const Options& options_;
  ObjectLayout layout_;
  Services services_;
  const Lessons earlier_;
  Budget budget_;
  std::atomic<uint64_t> dumps_ = 0;
  std::atomic<uint64_t> compilations_ = 0;

  mutable std::mutex mutex_;
  std::list<Site> sites_;
  std::map<std::string, Site*> sitesByName_;
  std::vector<std::shared_ptr<Pipeline>> pipelines_;
  uint64_t pipelinesDefined_ = 0;
};

}  // namespace sunda
