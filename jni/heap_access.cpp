#include "jni/heap_access.h"

#include <atomic>
#include <mutex>
#include <utility>

#include "jni/agent.h"
#include "jni/vm_structs.h"

namespace sunda::jni {
namespace {

Gate& gate() {
  static auto& instance = *new Gate;
  return instance;
}

/// The array of the critical sections, on a JVM that needs them.
jarray pinned = nullptr;

// Only the thread that runs collections writes these.
int depth = 0;
std::atomic<uint64_t> collections = 0;
std::atomic<int64_t> totalNanos = 0;
std::atomic<int64_t> longestNanos = 0;

/// Begins a new epoch if there has been a collection that sent no event. Within a critical section there can be none.
void noticeQuietCollections() {
  static const vm::Address counter = vm::read<vm::Address>(vm::addressOf({"Universe::_collectedHeap"})) +
                                     vm::offsetOf({"CollectedHeap::_total_collections"});
  static std::mutex mutex;
  static uint32_t noticed = 0;
  const std::lock_guard lock(mutex);
  const auto count = vm::read<uint32_t>(counter);
  if (std::exchange(noticed, count) == count) return;
  gate().close();
  gate().open();
}

/// From JDK 21 on, a handle's low bits tell its kind.
uint64_t* slotOf(jobject handle) {
  return reinterpret_cast<uint64_t*>(reinterpret_cast<uintptr_t>(handle) &
                                     ~uintptr_t{3});  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

HeapAccess::CriticalSection::CriticalSection(JNIEnv* env)
    : env_(env), elements_(env->GetPrimitiveArrayCritical(pinned, nullptr)) {
  if (!elements_) throw std::bad_alloc();
}

HeapAccess::CriticalSection::~CriticalSection() { env_->ReleasePrimitiveArrayCritical(pinned, elements_, JNI_ABORT); }

HeapAccess::HeapAccess(JNIEnv* env) : heapBase_(objectLayout().heapBase) {
  while (true) {
    const uint64_t before = collections;
    if (pinned) {
      critical_.emplace(env);
      noticeQuietCollections();
    }
    pass_.emplace(gate());
    if (!pinned || collections == before) return;
    // A collection met the critical section and was put off until its end. It will not knock again, so let it run.
    pass_.reset();
    critical_.reset();
  }
}

Reference HeapAccess::read(jobject handle) const {
  const uint64_t object = handle ? *slotOf(handle) : 0;
  return object == 0 ? 0 : object - heapBase_;
}

// Strong handles are roots that collectors scan in a pause, so a store into one needs no barrier.
void HeapAccess::write(const Global& handle, Reference reference) const {
  *slotOf(handle.get()) = heapBase_ + reference;
}

GateWaits gateWaits() {
  return {collections, std::chrono::nanoseconds(totalNanos), std::chrono::nanoseconds(longestNanos)};
}

void watchCollections(JNIEnv* env) {
  // Before JDK 25, these two collect for a heap dump or a class histogram without an event. From 25 on, a critical
  // section would make them wait before the event, with nothing to tell a kernel to leave.
  if (javaVersion() < 25 && (vm::isOn("UseSerialGC") || vm::isOn("UseParallelGC"))) {
    pinned = static_cast<jarray>(env->NewGlobalRef(checked(env, env->NewByteArray(1))));
  }
  for (const jvmtiEvent event : {JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_EVENT_GARBAGE_COLLECTION_START}) {
    check(jvmti()->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr), "SetEventNotificationMode");
  }
}

void JNICALL collectionStarts(jvmtiEnv* /*jvmti*/) {
  if (depth++ > 0) return;
  ++collections;
  const auto start = std::chrono::steady_clock::now();
  gate().close();
  const int64_t waited = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  totalNanos += waited;
  if (waited > longestNanos) longestNanos = waited;
}

void JNICALL collectionEnds(jvmtiEnv* /*jvmti*/) {
  // A collection may come between the enabling of the two events, and send only this one.
  if (depth > 0 && --depth == 0) gate().open();
}

void closeGateForGood() { gate().close(); }

}  // namespace sunda::jni
