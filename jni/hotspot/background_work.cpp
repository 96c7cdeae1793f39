#include "jni/hotspot/background_work.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <set>
#include <thread>

#include "jni/hotspot/vm_structs.h"
#include "jni/support/environment.h"
#include "jni/support/jni_support.h"

namespace sunda::jni {
namespace {

struct Threads {
  std::mutex mutex;
  std::set<int32_t*> states;
};

Threads& threads() {
  static auto& all = *new Threads;
  return all;
}

/// Whether there are any. To a safepoint, a blocked thread is the same as one in native code: its next JNI call or its
/// return sets its state anew, and stops there.
bool countAsBlocked() {
  const std::lock_guard lock(threads().mutex);
  for (int32_t* state : threads().states) {
    static const int32_t inNative = vm::intConstant({"_thread_in_native"});
    static const int32_t blocked = vm::intConstant({"_thread_blocked"});
    int32_t expected = inNative;
    std::atomic_ref(*state).compare_exchange_strong(expected, blocked);
  }
  return !threads().states.empty();
}

// A JNI call before the exit's safepoint undoes it, so it is repeated for as long as HotSpot would wait.
const AtVmDeath kCountAsBlocked([](JNIEnv* /*env*/) {
  if (!countAsBlocked()) return;
  std::thread([] {
    for (int round = 0; round < 300 && countAsBlocked(); round++)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }).detach();
});

}  // namespace

BackgroundWork::BackgroundWork(JNIEnv* env) {
  jthread thread = nullptr;
  try {
    static const size_t offset = vm::offsetOf({"JavaThread::_thread_state"});
    static jfieldID address = fieldId(env, bootClass(env, "java/lang/Thread"), "eetop", "J");
    check(jvmti()->GetCurrentThread(&thread), "GetCurrentThread");
    // A virtual thread has none, and prepares only if no thread could be started.
    if (const jlong own = env->GetLongField(thread, address)) state_ = &at<int32_t>(own + static_cast<jlong>(offset));
  } catch (const JvmError&) {
    env->ExceptionClear();
  }
  const std::lock_guard lock(threads().mutex);
  if (state_ != nullptr) threads().states.insert(state_);
}

BackgroundWork::~BackgroundWork() {
  const std::lock_guard lock(threads().mutex);
  threads().states.erase(state_);
}

}  // namespace sunda::jni
