// The adaptive policy: who is to run a pipeline's items, decided from the times of earlier ones. It reads no clock and
// knows no device, so tests can drive it with simulated ones.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

namespace sunda {

struct Advice {
  enum class Taker : uint8_t {
    Device,
    Jvm,  ///< Until further advice.
    JvmToTheEnd,
  };

  Taker taker = Taker::Device;
  int64_t items = INT64_MAX;  ///< The most for the device's next slice.
  bool prepare = false;       ///< Compile in the background now, and then call Policy::prepared.
};

class Policy {
 public:
  using Time = std::chrono::nanoseconds;
  /// Told when the choice for a size of call changes, with the numbers behind it.
  using Observer = std::function<void(bool onDevice, const std::string& why)>;

  explicit Policy(Observer observer) : observer_(std::move(observer)) {}

  /// Zero if the call is to run under a Course. Otherwise so many calls of about this size, this one first, are for the
  /// stock implementation.
  [[nodiscard]] int plan(int64_t items);
  /// The time of the first of those calls.
  void ranStock(int64_t items, Time time);
  /// A call found no kernel for its objects, or one that asks for a better. `hasKernel` tells which.
  void needsPreparing(bool hasKernel);
  void prepared();

  /// The policy within one call.
  class Course {
   public:
    Course(Policy& policy, int64_t items, Time now);

    /// Asked before each slice, and now and then while the JVM has the items, until it is told to hand over.
    [[nodiscard]] Advice advise(int64_t itemsDone, Time now);
    /// The device could not take its slice, so the time since the last advice was not its.
    void deviceRefused(int64_t itemsDone, Time now);
    /// Not after an exception. A short circuit leaves `itemsDone` below the call's items.
    void finish(int64_t itemsDone, Time now);

   private:
    /// One slice of a trial of the device.
    struct Probe {
      Time start{};
      int64_t first = 0;
      int64_t end = INT64_MAX;
      int number = 0;
      double previousTime = 0;
    };

    [[nodiscard]] Advice whileOnJvm(int64_t itemsDone, Time now);
    [[nodiscard]] Advice whileOnDevice(int64_t itemsDone, Time now);
    [[nodiscard]] Advice startOnDevice(int64_t itemsDone, Time now, bool isProbe);
    void endStint(int64_t itemsDone, Time now);

    Policy& policy_;
    int64_t items_;
    Advice::Taker taker_ = Advice::Taker::Jvm;
    bool begun_ = false;
    bool handingOver_ = false;
    bool isProbe_ = false;
    // A stint is a stretch of the call with one taker.
    Time stintStart_;
    int64_t stintFirst_ = 0;
    Probe probe_;
  };

 private:
  /// Nanoseconds an item: the least of the last three measurements, since noise only ever adds time.
  class Rate {
   public:
    /// Items may differ in weight, so a part of a call counts only until a whole one has been measured.
    void add(double sample, bool isWhole);
    [[nodiscard]] std::optional<double> get() const;

   private:
    std::array<double, 3> samples_{};
    size_t count_ = 0;
    std::optional<double> partial_;
  };

  /// Calls whose sizes are within a factor of two.
  struct SizeClass {
    Rate jvm;
    Rate device;
    /// The faster one's rate when the slower was last measured, and the calls since.
    double winnerAtProbe = 0;
    int64_t callsSinceProbe = 0;
    int stockCalls = 1;
    std::optional<bool> announced;
  };

  struct Measurement {
    bool onDevice = false;
    bool isWhole = false;
    double rate = 0;
    double time = 0;
  };

  enum class Choice : uint8_t { Jvm, ProbeJvm, ProbeDevice, Device };
  enum class Readiness : uint8_t { Cold, Preparing, Ready };

  [[nodiscard]] SizeClass& classOf(int64_t items);
  [[nodiscard]] std::optional<double> jvmTime(int64_t items) const;
  [[nodiscard]] std::optional<double> deviceTime(int64_t items) const;
  [[nodiscard]] double leastDeviceTime(int64_t items) const;
  [[nodiscard]] Choice choose(int64_t items);
  [[nodiscard]] bool mayProbe(int64_t items, double winner, double loser, double loss);
  [[nodiscard]] bool takePreparing(double callTime, double unrecorded);
  void record(int64_t items, const Measurement& measured);
  void announce(int64_t items);

  Observer observer_;
  std::mutex mutex_;
  std::array<SizeClass, 64> classes_;
  Readiness readiness_ = Readiness::Cold;
  bool wantsBetter_ = false;
  bool preparingBetter_ = false;
  bool deviceIsWarm_ = false;
  double jvmTimeSpent_ = 0;
  /// The time that probes may still lose. It grows by a fixed share of all time.
  double credit_ = 0;
};

}  // namespace sunda
