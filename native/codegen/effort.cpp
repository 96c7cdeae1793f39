#include "codegen/effort.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmath>
#include <ctime>
#include <optional>

#include "kernel/declined_for_now.h"

namespace sunda::codegen {
namespace {

/// Linux gives a thread this many times less weight for each step of niceness.
constexpr double kWeightStep = 1.25;

clockid_t clockOfThisThread() {
  clockid_t clock = CLOCK_THREAD_CPUTIME_ID;
  pthread_getcpuclockid(pthread_self(), &clock);
  return clock;
}

std::chrono::nanoseconds timeOn(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// Only its differences mean anything.
std::chrono::nanoseconds timeOffTheCore() { return timeOn(CLOCK_MONOTONIC) - timeOn(CLOCK_THREAD_CPUTIME_ID); }

}  // namespace

struct EffortScope::Account {
  [[nodiscard]] std::chrono::nanoseconds cpuTime() const { return delegated.cpuTime + timeOn(owner); }

  clockid_t owner = clockOfThisThread();
  Effort delegated;
  std::chrono::nanoseconds limit{};
  std::optional<int> niceness;  ///< Beyond the limit.
};

Effort effortOfThisThread() { return {EffortScope::account().cpuTime(), EffortScope::account().delegated.cacheHits}; }

void limitEffortOfThisThread(std::chrono::nanoseconds fullSpeed, double share) {
  EffortScope::Account& account = EffortScope::account();
  account.limit = account.cpuTime() + fullSpeed;
  const int steps = share < 0.5 ? static_cast<int>(std::log((1 - share) / share) / std::log(kWeightStep)) : 0;
  if (steps > 0) account.niceness = getpriority(PRIO_PROCESS, 0) + steps;
}

HelpersEffort::HelpersEffort(uint32_t helpers) : helpers_(helpers), waited_(timeOffTheCore()) {}

HelpersEffort::~HelpersEffort() { EffortScope::account().delegated.cpuTime += helpers_ * (timeOffTheCore() - waited_); }

EffortScope::Account& EffortScope::account() {
  thread_local Account account;
  return account;
}

void EffortScope::countCacheHit(Account& account) { account.delegated.cacheHits++; }

// Where cores are few, even a thread of low priority delays the short calls of a pool that needs them all.
void EffortScope::requireTime(const Account& account, std::chrono::nanoseconds expected) {
  if (account.niceness && 2 * expected > 3 * (account.limit - account.cpuTime())) throw TooLongForNow(expected);
}

EffortScope::EffortScope(Account& account) : account_(account), started_(timeOn(clockOfThisThread())) {
  if (!account.niceness) return;
  throttle_ = std::thread([thread = static_cast<id_t>(syscall(SYS_gettid)), clock = clockOfThisThread(),
                           limit = started_ + account.limit - account.cpuTime(), niceness = *account.niceness,
                           ended = ended_.get_future()] {
    while (timeOn(clock) < limit) {
      if (ended.wait_for(limit - timeOn(clock) + std::chrono::milliseconds(1)) == std::future_status::ready) return;
    }
    setpriority(PRIO_PROCESS, thread, niceness);
  });
}

EffortScope::~EffortScope() {
  ended_.set_value();
  if (throttle_.joinable()) throttle_.join();
  if (account_.owner != clockOfThisThread()) account_.delegated.cpuTime += timeOn(clockOfThisThread()) - started_;
}

}  // namespace sunda::codegen
