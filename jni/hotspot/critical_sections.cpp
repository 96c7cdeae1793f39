#include "jni/hotspot/critical_sections.h"

#include <atomic>
#include <bit>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <new>

#include "jni/hotspot/vm_structs.h"
#include "jni/support/environment.h"
#include "jni/support/jni_support.h"

namespace sunda::jni {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kShortestPause = 500us;
constexpr uint32_t kLongestPauseFactor = 128;

struct Sections {
  jarray array = nullptr;

  std::mutex mutex;  ///< Never held around JNI: collections take it.
  std::condition_variable changed;
  int waiting = 0;
  int inside = 0;  ///< From before a section begins until after it has ended.
  bool areBarred = false;
  bool areAbandoned = false;
  std::atomic<bool> isCollectionWaiting = false;
  uint32_t pauses = 0;
  Clock::time_point pausedUntil;

  void enter() {
    std::unique_lock lock(mutex);
    waiting++;
    while (areBarred || isCollectionWaiting || Clock::now() < pausedUntil) {
      if (areBarred || isCollectionWaiting) {
        changed.wait(lock);
      } else {
        changed.wait_until(lock, Clock::time_point(pausedUntil));
      }
    }
    inside++;
    if (--waiting == 0) changed.notify_all();
  }

  // A thread for which the young collection was not enough now asks for another, and must find no section. Nothing
  // tells whether there is one, or how soon it will run. So the pauses go 1, 2, 1, 4, 1, 2, 1, 8: short on average, and
  // sooner or later long enough.
  void leave() {
    const std::lock_guard lock(mutex);
    if (--inside > 0) return;
    if (isCollectionWaiting.exchange(false)) {
      pausedUntil = Clock::now() + kShortestPause * (1 << std::countr_zero(++pauses | kLongestPauseFactor));
    }
    changed.notify_all();
  }
};

Sections& sections() {
  static auto& instance = *new Sections;
  return instance;
}

/// HotSpot throws OutOfMemoryError, however much there is to collect, once an allocation has waited for sections more
/// often than this flag says. It reads the flag each time.
void letAllocationsRetry() {
  if (const vm::Address retries = vm::flagAddress("GCLockerRetryAllocationCount")) {
    std::atomic_ref(*reinterpret_cast<uintptr_t*>(const_cast<std::byte*>(retries))) = UINTPTR_MAX;
  }
}

}  // namespace

// From JDK 25 on there is an event, and a section would make a collection wait before it, with nothing to tell a kernel
// to stop.
void CriticalSection::setUp(JNIEnv* env) {
  if (javaVersion() >= 25 || (!vm::isOn("UseSerialGC") && !vm::isOn("UseParallelGC"))) return;
  letAllocationsRetry();
  sections().array = static_cast<jarray>(env->NewGlobalRef(checked(env, env->NewByteArray(1))));
  if (!areNeeded()) throw std::bad_alloc();
}

bool CriticalSection::areNeeded() { return sections().array != nullptr; }

CriticalSection::CriticalSection(JNIEnv* env) : env_(env) {
  sections().enter();
  elements_ = env->GetPrimitiveArrayCritical(sections().array, nullptr);  // NOLINT(*-prefer-member-initializer)
  if (elements_) return;
  sections().leave();
  throw std::bad_alloc();
}

CriticalSection::~CriticalSection() {
  env_->ReleasePrimitiveArrayCritical(sections().array, elements_, JNI_ABORT);
  sections().leave();
}

void CriticalSection::collectionStarts() {
  const std::lock_guard lock(sections().mutex);
  if (sections().inside > 0) sections().isCollectionWaiting = true;
}

bool CriticalSection::isCollectionWaiting() { return sections().isCollectionWaiting; }

void CriticalSection::abandonAll() {
  const std::lock_guard lock(sections().mutex);
  sections().areAbandoned = true;
  sections().changed.notify_all();
}

NoCriticalSections::NoCriticalSections(GcLock& gcLock) {
  Sections& all = sections();
  std::unique_lock lock(all.mutex);
  // Waiting threads go first, or threads that collect in a loop would keep them out for ever.
  const auto isTurn = [&] { return all.areAbandoned || (!all.areBarred && all.waiting == 0); };
  all.changed.wait(lock, isTurn);
  all.areBarred = true;
  const auto areOver = [&] { return all.areAbandoned || all.inside == 0; };
  // Again and again, since a thread in a section may not have taken the GC lock yet.
  for (; !areOver(); all.changed.wait_for(lock, 1ms, areOver)) {
    lock.unlock();
    gcLock.beginCollection();
    gcLock.endCollection();
    lock.lock();
  }
}

NoCriticalSections::~NoCriticalSections() {
  const std::lock_guard lock(sections().mutex);
  sections().areBarred = false;
  sections().changed.notify_all();
}

}  // namespace sunda::jni
