#include "codegen/effort.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmath>
#include <ctime>

namespace sunda::codegen {

struct EffortScope::Account {
  Effort effort;
  std::chrono::steady_clock::time_point fullSpeedUntil;
  int niceness = 0;
};

namespace {

/// Linux gives a thread this many times less weight for each step of niceness.
constexpr double kWeightStep = 1.25;

std::chrono::nanoseconds cpuTimeOfThisThread() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

Effort effortOfThisThread() {
  const Effort& delegated = EffortScope::account().effort;
  return {delegated.cpuTime + cpuTimeOfThisThread(), delegated.cacheHits};
}

void limitEffortOfThisThread(std::chrono::nanoseconds fullSpeed, double share) {
  EffortScope::Account& account = EffortScope::account();
  account.fullSpeedUntil = std::chrono::steady_clock::now() + fullSpeed;
  account.niceness = share < 0.5 ? static_cast<int>(std::log((1 - share) / share) / std::log(kWeightStep)) : 0;
}

EffortScope::Account& EffortScope::account() {
  thread_local Account account;
  return account;
}

void EffortScope::countCacheHit(Account& account) { account.effort.cacheHits++; }

EffortScope::EffortScope(Account& account) : account_(account), started_(cpuTimeOfThisThread()) {
  if (account.niceness == 0) return;
  throttle_ = std::thread([&account, thread = static_cast<id_t>(syscall(SYS_gettid)), ended = ended_.get_future()] {
    if (ended.wait_until(account.fullSpeedUntil) == std::future_status::timeout)
      setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + account.niceness);
  });
}

EffortScope::~EffortScope() {
  ended_.set_value();
  if (throttle_.joinable()) throttle_.join();
  account_.effort.cpuTime += cpuTimeOfThisThread() - started_;
}

}  // namespace sunda::codegen
