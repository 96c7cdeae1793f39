#include "jni/hotspot/heap_access.h"

#include <atomic>
#include <mutex>
#include <utility>

#include "jni/hotspot/heap_image.h"
#include "jni/hotspot/heap_layout.h"
#include "jni/hotspot/native_methods.h"
#include "jni/hotspot/vm_structs.h"
#include "jni/support/environment.h"
#include "runtime/gc/segment_scopes.h"

namespace sunda::jni {
namespace {

GcLock& gcLock() {
  static auto& instance = *new GcLock;
  return instance;
}

// Only the thread that runs collections writes these.
int depth = 0;
std::atomic<uint64_t> collections = 0;
std::atomic<int64_t> totalNanos = 0;
std::atomic<int64_t> longestNanos = 0;

/// Ends the slices that are running, as a collection does.
void beginEpoch() {
  gcLock().beginCollection();
  gcLock().endCollection();
}

/// Begins a new epoch if there has been a collection that sent no event. Within a critical section there can be none.
void noticeUnannouncedCollections() {
  static const vm::Address counter = vm::read<vm::Address>(vm::addressOf({"Universe::_collectedHeap"})) +
                                     vm::offsetOf({"CollectedHeap::_total_collections"});
  static std::mutex mutex;
  static uint32_t noticed = 0;
  const std::lock_guard lock(mutex);
  const auto count = vm::read<uint32_t>(counter);
  if (std::exchange(noticed, count) != count) beginEpoch();
}

/// From JDK 21 on, a handle's low bits tell its kind.
uint64_t* slotOf(jobject handle) { return &at<uint64_t>(addressOf(handle) & ~jlong{3}); }

/// In place of Runtime.gc, which would only get a young collection if it met a critical section.
void JNICALL collect(JNIEnv* /*env*/, jobject /*runtime*/) noexcept {
  static const auto inJvm = reinterpret_cast<void (*)()>(vm::function("JVM_GC"));
  const NoCriticalSections none(gcLock());
  inJvm();
}

using CloseScope = void(JNICALL*)(JNIEnv*, jobject access, jobject session, jobject error);
std::atomic<CloseScope> closeScopeInJvm = nullptr;

/// The JDK calls this between marking a shared arena as closed and freeing its memory.
void JNICALL closeScope(JNIEnv* env, jobject access, jobject session, jobject error) noexcept {
  // The mark is not in an image, so nothing tells whether its slice uses this arena.
  if (concurrentCollector()) beginEpoch();
  SegmentScopes::awaitRelease(gcLock());
  closeScopeInJvm.load()(env, access, session, error);
}

// Before JDK 22 the method is another, and no kernel uses a shared arena.
void watchArenas(JNIEnv* env) {
  if (javaVersion() < 22) return;
  constexpr const char* kOwner = "jdk/internal/misc/ScopedMemoryAccess";
  constexpr const char* kDescriptor =
      "(Ljdk/internal/foreign/MemorySessionImpl;Ljdk/internal/misc/ScopedMemoryAccess$ScopedAccessError;)V";
  closeScopeInJvm = reinterpret_cast<CloseScope>(boundFunction(env, kOwner, "closeScope0", kDescriptor));
  rebind(env, kOwner, "closeScope0", kDescriptor, reinterpret_cast<void*>(closeScope));
}

}  // namespace

struct HeapAccess::Imaged {
  explicit Imaged(JNIEnv* env) : image(env) {}

  HeapImage image;
  std::mutex mutex;
  /// Only the image's own thread can make these stores, through JNI.
  std::vector<std::pair<const Global*, Reference>> writes;
};

HeapAccess::HeapAccess(JNIEnv* env) : heapBase_(objectLayout().heapBase) {
  if (concurrentCollector()) {
    imaged_ = std::make_unique<Imaged>(env);
    beginEpoch();
  }
  while (true) {
    if (CriticalSection::areNeeded()) {
      critical_.emplace(env);
      noticeUnannouncedCollections();
    }
    held_.emplace(gcLock());
    // A collection that began before the lock was taken could not ask this thread to release it.
    if (!CriticalSection::isCollectionWaiting()) return;
    held_.reset();
    critical_.reset();
  }
}

HeapAccess::~HeapAccess() {
  if (!imaged_) return;
  const HeapImage& image = imaged_->image;
  for (const auto& [handle, reference] : imaged_->writes)
    handle->replaceObject(image.env(), image.at(reference).object);
}

uint64_t HeapAccess::load(Reference holder, uint64_t offset, Type type) const {
  if (imaged_) return imaged_->image.load(imaged_->image.at(holder), offset, type);
  return objectLayout().load(address(holder) + offset, type);
}

Reference HeapAccess::read(jobject handle) const {
  if (imaged_) return imaged_->image.add(handle);
  const uint64_t object = handle ? *slotOf(handle) : 0;
  return object == 0 ? 0 : object - heapBase_;
}

// Strong handles are roots that collectors scan in a pause, so a store into one needs no barrier.
void HeapAccess::write(const Global& handle, Reference reference) const {
  if (imaged_) {
    const std::lock_guard lock(imaged_->mutex);
    imaged_->writes.emplace_back(&handle, reference);
    return;
  }
  *slotOf(handle.get()) = heapBase_ + reference;
}

GcLockWaits gcLockWaits() {
  return {collections, std::chrono::nanoseconds(totalNanos), std::chrono::nanoseconds(longestNanos)};
}

void watchCollections(JNIEnv* env) {
  CriticalSection::setUp(env);
  if (CriticalSection::areNeeded()) rebind(env, "java/lang/Runtime", "gc", "()V", reinterpret_cast<void*>(collect));
  watchArenas(env);
  if (concurrentCollector()) return;
  for (const jvmtiEvent event : {JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_EVENT_GARBAGE_COLLECTION_START}) {
    check(jvmti()->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr), "SetEventNotificationMode");
  }
}

void JNICALL collectionStarts(jvmtiEnv* /*jvmti*/) {
  if (depth++ > 0) return;
  ++collections;
  CriticalSection::collectionStarts();
  const auto start = std::chrono::steady_clock::now();
  gcLock().beginCollection();
  const int64_t waited = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  totalNanos += waited;
  if (waited > longestNanos) longestNanos = waited;
}

void JNICALL collectionEnds(jvmtiEnv* /*jvmti*/) {
  // A collection may come between the enabling of the two events, and send only this one.
  if (depth > 0 && --depth == 0) gcLock().endCollection();
}

void blockGcLockForever() {
  CriticalSection::abandonAll();
  gcLock().beginCollection();
}

}  // namespace sunda::jni
