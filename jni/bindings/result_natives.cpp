// The native methods of sunda.runtime.Results.
#include "jni/bindings/result_natives.h"

#include "jni/hotspot/heap_access.h"
#include "jni/hotspot/heap_layout.h"
#include "jni/support/jni_support.h"
#include "runtime/support/thread_pool.h"

namespace sunda::jni {

ResultPages& resultPages() {
  static ResultPages one = [] {
    const HeapRange heap = readHeapRange();
    return ResultPages({heap.start, heap.start + heap.bytes});
  }();
  return one;
}

namespace {

void expect(JNIEnv* /*env*/, jclass /*type*/, jlong bytes) { resultPages().expect(bytes, 0, ThreadPool::processors()); }

void expectAfter(JNIEnv* /*env*/, jclass /*type*/, jlong bytes, jint others) { resultPages().expect(bytes, others, 1); }

void allocated(JNIEnv* env, jclass /*type*/, jobject array, jlong bytes) {
  ResultPages& known = resultPages();
  const HeapAccess heap(env);
  const auto start = reinterpret_cast<uint64_t>(heap.address(heap.read(array)));
  known.allocated({start, start + bytes});
}

const Natives kNatives("sunda/runtime/Results",
                       {native<expect>("expect", "(J)V"), native<expectAfter>("expectAfter", "(JI)V"),
                        native<allocated>("allocated", "(Ljava/lang/Object;J)V")});

}  // namespace
}  // namespace sunda::jni
