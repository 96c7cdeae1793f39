#include "runtime/support/idle_reaper.h"

#include <pthread.h>

#include <condition_variable>
#include <mutex>

namespace sunda {
namespace {

std::mutex atWork;
bool areStopped = false;

void work(const std::stop_token& stop, const std::function<void()>& round, std::chrono::milliseconds pause) {
  pthread_setname_np(pthread_self(), "Sunda idle reaper");
  std::condition_variable_any stopped;
  std::unique_lock lock(atWork);
  while (!stopped.wait_for(lock, stop, pause, [&] { return stop.stop_requested() || areStopped; })) round();
}

}  // namespace

IdleReaper::IdleReaper(std::function<void()> round, std::chrono::milliseconds pause)
    : thread_(work, std::move(round), pause) {}

void IdleReaper::stopAll() {
  const std::lock_guard lock(atWork);
  areStopped = true;
}

}  // namespace sunda
