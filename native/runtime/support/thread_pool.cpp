#include "runtime/support/thread_pool.h"

#include <immintrin.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <exception>
#include <thread>

namespace sunda {
namespace {

using namespace std::chrono_literals;

/// The stages of one call follow each other within this time.
constexpr auto kWorkerSpin = 150us;
constexpr int kTurnsBeforeYielding = 200;
constexpr auto kPollSpin = 20ms;

std::atomic<uint32_t>& processorCount() {
  static std::atomic<uint32_t> count = [] {
    cpu_set_t allowed;
    const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    return std::max(1U, known ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency());
  }();
  return count;
}

void relax() {
  for (int i = 0; i < 16; i++) _mm_pause();
}

bool maySpin() { return ThreadPool::processors() >= ThreadPool::kFewestProcessorsToSpin; }

/// Copies are no quicker with more, and a thread of the JVM's that finds no idle processor would hold up one of the
/// slice's for milliseconds.
uint32_t mostSpinning() { return ThreadPool::processors() * 2 / 3; }

template <class Predicate>
void spinUntil(Predicate done) {
  for (int turn = 0; maySpin() && !done(); turn++) {
    if (turn > kTurnsBeforeYielding) std::this_thread::yield();
    relax();
  }
}

}  // namespace

void AdaptiveMutex::lock() {
  for (int attempt = 0; maySpin() && attempt < kTurnsBeforeYielding; attempt++) {
    if (mutex_.try_lock()) return;
    for (int i = 0; i <= attempt % 8; i++) _mm_pause();
  }
  mutex_.lock();
}

struct ThreadPool::Job {
  const Task& task;
  const size_t count;
  uint32_t seats;
  std::atomic<size_t> next = 0;
  std::atomic<uint32_t> helpers = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;

  void work() {
    try {
      for (size_t index = next++; index < count; index = next++) task(index);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  }
};

uint32_t ThreadPool::processors() { return processorCount(); }

void ThreadPool::setProcessors(uint32_t count) { processorCount() = count; }

void ThreadPool::forEach(size_t count, uint32_t threads, const Task& task) {
  threads = static_cast<uint32_t>(std::min<size_t>({count, threads, processors()}));
  if (threads <= 1) {
    for (size_t index = 0; index < count; index++) task(index);
    return;
  }
  Job job{task, count, threads - 1};
  instance().run(job);
  if (job.failure) std::rethrow_exception(job.failure);
}

ThreadPool::SpinWindow::SpinWindow(Clock::duration duration) {
  ThreadPool& workers = instance();
  workers.spinUntil_ = std::max(workers.spinUntil_.load(), Clock::now() + duration);
  workers.spinWindows_++;
  if (maySpin()) workers.posted_.notify_one();
}

ThreadPool::SpinWindow::~SpinWindow() {
  ThreadPool& workers = instance();
  if (--workers.spinWindows_ == 0 && workers.wanted_) workers.posted_.notify_one();
}

ThreadPool& ThreadPool::instance() {
  // Never destroyed: the threads may still be at work while the process exits.
  static auto* const workers = new ThreadPool;
  return *workers;
}

ThreadPool::ThreadPool() {
  try {
    for (uint32_t i = 1; i < processors(); i++) std::thread([this] { serve(); }).detach();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Those that have started use this object, and a caller does itself whatever no worker takes.
  }
}

void ThreadPool::run(Job& job) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(&job);
    wanted_ = true;
  }
  if (!isSpinning() || awake_ < mostSpinning()) posted_.notify_one();
  job.work();
  {
    const std::lock_guard lock(mutex_);
    std::erase(jobs_, &job);
    wanted_ = !jobs_.empty();
  }
  const auto alone = [&job] { return job.helpers == 0; };
  spinUntil([&, sleepAt = Clock::now() + kWorkerSpin] { return alone() || (Clock::now() > sleepAt && !isSpinning()); });
  if (alone()) return;
  std::unique_lock lock(mutex_);
  finished_.wait(lock, alone);
}

void ThreadPool::serve() {
  pthread_setname_np(pthread_self(), "Sunda worker");
  Clock::time_point sleepAt;
  const auto tired = [&] { return !maySpin() || (isSpinning() ? awake_ > mostSpinning() : Clock::now() > sleepAt); };
  for (awake_++;;) {
    spinUntil([&] { return wanted_ || tired(); });
    std::unique_lock lock(mutex_);
    if (jobs_.empty()) {
      if (!tired()) continue;
      awake_--;
      posted_.wait(lock);
      awake_++;
      lock.unlock();
      // Each wakes a few more, so that the caller pays for one only.
      for (int i = 0; i < 3 && (isSpinning() ? awake_ + i < mostSpinning() : wanted_.load()); i++) posted_.notify_one();
      continue;
    }
    Job& job = *jobs_.front();
    job.helpers++;
    if (--job.seats == 0 || job.next >= job.count) jobs_.erase(jobs_.begin());
    wanted_ = !jobs_.empty();
    lock.unlock();
    job.work();
    sleepAt = Clock::now() + kWorkerSpin;
    lock.lock();
    if (--job.helpers == 0) finished_.notify_all();
  }
}

void spinOrSleep(Clock::time_point start) {
  const auto waited = Clock::now() - start;
  if (waited > kPollSpin) {
    std::this_thread::sleep_for(100us);
  } else if (waited > 50us) {
    std::this_thread::yield();
  }
  relax();
}

}  // namespace sunda
