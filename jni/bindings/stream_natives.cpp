// The native methods of sunda.runtime.Pipeline, Call, CallScheduler, TargetRunner, Operator and KeyComparison. Their
// handles are the addresses of a Pipeline, a CallScheduler and a Call.
#include <memory>
#include <optional>
#include <vector>

#include "bytecode/key_comparison.h"
#include "bytecode/reduction_operator.h"
#include "jni/bindings/api_natives.h"
#include "jni/bindings/wiring.h"
#include "jni/classes/class_registry.h"
#include "jni/classes/jvm_classes.h"
#include "jni/hotspot/background_work.h"
#include "jni/hotspot/heap_access.h"
#include "jni/hotspot/huge_pages.h"
#include "jni/resume/record_capture.h"
#include "jni/support/environment.h"
#include "runtime/dispatch/call.h"

namespace sunda::jni {
namespace {

using std::chrono::nanoseconds;

class LiveJvm final : public Jvm {
 public:
  LiveJvm(JNIEnv* env, Pipeline& pipeline)
      : env_(env), classes_(env, [&pipeline](auto type) { pipeline.keep(std::move(type)); }) {}

  Classes& classes() override { return classes_; }

  // Debuggers keep breakpoints of their own in the JDK's classes.
  bool hasBreakpoint(const Class& type) override {
    static const size_t list = vm::offsetOf({"InstanceKlass::_breakpoints"});
    return type.loader && !type.name.starts_with('[') && vm::read<vm::Address>(live(type).klass, list) != nullptr;
  }

  void withGcLock(const std::function<void(const GcLock::Held&)>& task) override {
    const HeapAccess heap(env_);
    heap_ = &heap;
    task(heap.held());
  }

  Reference read(Object object, const GcLock::Held& /*held*/) override { return heap_->read(object); }

  uint64_t load(const ObjectLayout& /*layout*/, Reference holder, uint64_t offset, Type type) override {
    return heap_->load(holder, offset, type);
  }

  void expectRecords(const KernelInfo& info, uint64_t references) override {
    if (std::exchange(info_, &info) != &info) capture_ = std::make_unique<RecordCapture>(env_, info);
    capture_->reserve(references);
  }

  bool keep(std::span<const uint64_t> arguments, std::span<const uint64_t> records,
            const GcLock::Held& /*held*/) override {
    return capture_->capture(arguments, records, *heap_);
  }

  uint64_t keptReferences() const override { return capture_->references(); }

  std::vector<Receiver> receivers() override {
    std::vector<Receiver> receivers;
    for (const auto& [exit, type] : capture_->receivers(classes_)) receivers.push_back({exit, type});
    return receivers;
  }

  [[nodiscard]] jobject sliceRecords() const { return capture_ ? capture_->toJava() : nullptr; }

 private:
  JNIEnv* env_;
  JvmClasses classes_;
  const HeapAccess* heap_ = nullptr;  ///< Valid while the GC lock is held.
  const KernelInfo* info_ = nullptr;
  std::unique_ptr<RecordCapture> capture_;
};

jobject toJava(JNIEnv* env, const Call::Slice& slice, jobject records) {
  static jclass type = bootClass(env, "sunda/runtime/Slice");
  static jmethodID make = methodId(env, type, "<init>", "(J[JJI[JLsunda/runtime/SliceRecords;JZ)V");
  std::vector<jlong> skipped;
  for (const auto& [from, to] : slice.skipped) skipped.insert(skipped.end(), {from, to});
  std::vector<jlong> partials;
  for (const Partial& partial : slice.partials) {
    partials.insert(partials.end(), {partial.first, partial.before});
    partials.insert(partials.end(), partial.words.begin(), partial.words.end());
  }
  const KernelInfo& info = slice.version->info();
  return checked(env, env->NewObject(type, make, jlong{slice.end}, longArray(env, skipped), jlong{slice.worthRetrying},
                                     static_cast<jint>(info.foldWords), longArray(env, partials), records,
                                     static_cast<jlong>(slice.recordBytes), static_cast<jboolean>(info.hasEffects)));
}

jlong define(JNIEnv* env, jclass /*type*/, jobjectArray interfacesAndClasses, jstring terminal, jstring refusal,
             jstring caller, jboolean isNested) {
  JvmClasses classes(env);
  const auto classAt = [&](jsize index) -> const Class& {
    const LocalFrame frame(env);
    return classes.classFor(static_cast<jclass>(env->GetObjectArrayElement(interfacesAndClasses, index)));
  };
  Directives directives{.caller = toUtf8(env, caller), .isNested = isNested != 0};
  if (refusal != nullptr) directives.refusal = toUtf8(env, refusal);
  const std::string name = toUtf8(env, terminal);
  try {
    std::vector<FunctionObject> functions;
    for (jsize i = 0; i < env->GetArrayLength(interfacesAndClasses); i += 2) {
      const FunctionObject& function = functions.emplace_back(classes, classAt(i), classAt(i + 1));
      if (function.body != nullptr) applyAnnotation(env, *function.body, directives);
    }
    return addressOf(&dispatcher().define(classes, functions, name, directives));
  } catch (const JvmError& error) {
    return addressOf(&dispatcher().define(classes, {}, name, {.refusal = error.what()}));
  }
}

void forget(JNIEnv* /*env*/, jclass /*type*/, jlong pipeline) { dispatcher().forget(at<Pipeline>(pipeline)); }

jint plan(JNIEnv* /*env*/, jclass /*type*/, jlong pipeline, jlong items, jboolean isPlaced) {
  return at<Pipeline>(pipeline).plan(items, isPlaced != 0);
}

void ranOnJvm(JNIEnv* /*env*/, jclass /*type*/, jlong pipeline, jlong items, jboolean ranAll, jlong nanos) {
  at<Pipeline>(pipeline).ranStock(items, ranAll != 0, nanos < 0 ? std::nullopt : std::optional(nanoseconds(nanos)));
}

jboolean hasReport(JNIEnv* /*env*/, jclass /*type*/) { return options().report.empty() ? JNI_FALSE : JNI_TRUE; }

jboolean expectsMirror(JNIEnv* /*env*/, jclass /*type*/) { return dispatcher().expectsMirror() ? JNI_TRUE : JNI_FALSE; }

jboolean isPreparing(JNIEnv* /*env*/, jclass /*type*/) {
  const Budget& budget = dispatcher().budget();
  return budget.now() < budget.fullSpeedUntil ? JNI_TRUE : JNI_FALSE;
}

jlong openScheduler(JNIEnv* /*env*/, jclass /*type*/, jlong pipeline, jlong items, jboolean mayShare,
                    jlong nanosSoFar) {
  Policy* policy = at<Pipeline>(pipeline).policy();
  return policy == nullptr
             ? 0
             : addressOf(std::make_unique<CallScheduler>(*policy, items, mayShare != 0, real(nanosSoFar)).release());
}

jlongArray toJava(JNIEnv* env, const Advice& advice) {
  std::vector<jlong> words{advice.prepare, advice.beside.target, advice.beside.items};
  for (const Partition& partition : advice.partitions) words.insert(words.end(), {partition.target, partition.items});
  return longArray(env, words);
}

jlongArray advise(JNIEnv* env, jclass /*type*/, jlong scheduler, jlong itemsDone, jlong offered) {
  return toJava(env, at<CallScheduler>(scheduler).advise(itemsDone, offered));
}

jlongArray supervise(JNIEnv* env, jclass /*type*/, jlong scheduler, jlong itemsDone) {
  return toJava(env, at<CallScheduler>(scheduler).supervise(itemsDone));
}

void ranShare(JNIEnv* /*env*/, jclass /*type*/, jlong scheduler, jint target, jlong items, jlong nanos) {
  at<CallScheduler>(scheduler).ranPartition({static_cast<Target>(target), items}, real(nanos));
}

void closeScheduler(JNIEnv* /*env*/, jclass /*type*/, jlong scheduler, jlong itemsDone) {
  const std::unique_ptr<CallScheduler> owned(&at<CallScheduler>(scheduler));
  owned->finish(itemsDone);
}

jlong open(JNIEnv* /*env*/, jclass /*type*/, jlong pipeline, jint parallelism, jlong scheduler, jlong target,
           jboolean isFirst) {
  Call::Role role{.isFirst = isFirst != 0};
  if (scheduler != 0) {
    role.scheduler = &at<CallScheduler>(scheduler);
    role.target = static_cast<Target>(target);
  } else if (target > 0) {
    role.device = &at<Device>(target);
  }
  return addressOf(std::make_unique<Call>(at<Pipeline>(pipeline), parallelism, role).release());
}

std::vector<jlong> longsOf(JNIEnv* env, jlongArray array) {
  std::vector<jlong> longs(env->GetArrayLength(array));
  if (!longs.empty()) env->GetLongArrayRegion(array, 0, static_cast<jsize>(longs.size()), longs.data());
  return longs;
}

jobject step(JNIEnv* env, jclass /*type*/, jlong call, jobject work, jlong from, jlong to, jlongArray leafStarts,
             jlongArray gaps, jboolean mayEndEarly, jlong mostObjectBytes, jboolean foldsByLeaf) {
  const std::vector<jlong> starts = longsOf(env, leafStarts);
  const std::vector<jlong> bounds = longsOf(env, gaps);
  LiveJvm jvm(env, at<Call>(call).pipeline());
  const auto slice = at<Call>(call).step(
      jvm, objectOf(work),
      {from, to, starts, {bounds}, mayEndEarly != 0, static_cast<uint64_t>(mostObjectBytes), foldsByLeaf != 0});
  if (slice) return toJava(env, *slice, jvm.sliceRecords());
  // Whatever the JVM refused us, it may still be able to run the items.
  env->ExceptionClear();
  return nullptr;
}

void close(JNIEnv* /*env*/, jclass /*type*/, jlong call, jlong itemsOnJvm, jlong jvmNanos, jlong resumeNanos) {
  const std::unique_ptr<Call> owned(&at<Call>(call));
  owned->close({.itemsOnJvm = itemsOnJvm, .jvm = nanoseconds(jvmNanos), .resume = nanoseconds(resumeNanos)});
}

void prepare(JNIEnv* env, jclass /*type*/, jlong pipeline, jobject work, jint target) {
  const BackgroundWork background(env);
  LiveJvm jvm(env, at<Pipeline>(pipeline));
  at<Pipeline>(pipeline).prepare(jvm, objectOf(work), target);
}

void threw(JNIEnv* env, jclass /*type*/, jlong pipeline, jstring element, jstring exception) {
  at<Pipeline>(pipeline).threw(toUtf8(env, element), toUtf8(env, exception));
}

jlongArray readOperator(JNIEnv* env, jclass /*type*/, jclass function) {
  try {
    JvmClasses classes(env);
    const auto found = reductionOperatorOf(classes, classes.classFor(function));
    if (!found) return nullptr;
    const jlong type = found->type == Type::Int ? 'I' : found->type == Type::Long ? 'J' : 'D';
    return longArray(env, {static_cast<jlong>(found->kind), type, found->isPlain ? 1 : 0});
  } catch (const JvmError&) {
    // The stock grouping is right for any operator.
    return nullptr;
  }
}

jlongArray readKeyComparison(JNIEnv* env, jclass /*type*/, jclass function) {
  try {
    JvmClasses classes(env);
    const auto found = keyComparisonOf(classes, classes.classFor(function));
    if (!found) return nullptr;
    const auto [less, equal, greater] = found->outcomes;
    return longArray(env, {static_cast<jlong>(found->kind), less, equal, greater});
  } catch (const JvmError&) {
    return nullptr;
  }
}

jboolean exactMath(JNIEnv* /*env*/, jclass /*type*/) { return options().exactMath ? JNI_TRUE : JNI_FALSE; }

jlong forcedHandOver(JNIEnv* /*env*/, jclass /*type*/) { return options().forcedHandOver; }

jobject allocateLarge(JNIEnv* env, jclass /*type*/, jchar descriptor, jint length) {
  const HugePages huge;
  if (descriptor == 'I') return env->NewIntArray(length);
  return descriptor == 'J' ? static_cast<jobject>(env->NewLongArray(length)) : env->NewDoubleArray(length);
}

const Natives kArrayNatives("sunda/runtime/LargeArrays", {native<allocateLarge>("allocate", "(CI)Ljava/lang/Object;")});

const Natives kOperatorNatives("sunda/runtime/Operator", {native<readOperator>("read", "(Ljava/lang/Class;)[J"),
                                                          native<exactMath>("exactMath", "()Z")});

const Natives kKeyNatives("sunda/runtime/KeyComparison", {native<readKeyComparison>("read", "(Ljava/lang/Class;)[J")});

const Natives kCallNatives("sunda/runtime/Call", {native<forcedHandOver>("forcedHandOver", "()J")});

const Natives kPipelineNatives(
    "sunda/runtime/Pipeline",
    {native<define>("define", "([Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Z)J"),
     native<forget>("forget", "(J)V"), native<hasReport>("hasReport", "()Z"),
     native<expectsMirror>("expectsMirror", "()Z"), native<plan>("plan", "(JJZ)I"),
     native<ranOnJvm>("ranOnJvm", "(JJZJ)V")});

const Natives kSchedulerNatives("sunda/runtime/CallScheduler",
                                {native<isPreparing>("isPreparing", "()Z"), native<openScheduler>("open", "(JJZJ)J"),
                                 native<advise>("advise", "(JJJ)[J"), native<supervise>("supervise", "(JJ)[J"),
                                 native<ranShare>("ranShare", "(JIJJ)V"), native<closeScheduler>("close", "(JJ)V"),
                                 native<prepare>("prepare", "(JLsunda/runtime/Work;I)V")});

const Natives kRunnerNatives("sunda/runtime/TargetRunner",
                             {native<open>("open", "(JIJJZ)J"),
                              native<step>("step", "(JLsunda/runtime/Work;JJ[J[JZJZ)Lsunda/runtime/Slice;"),
                              native<close>("close", "(JJJJ)V"),
                              native<threw>("threw", "(JLjava/lang/String;Ljava/lang/String;)V")});

}  // namespace
}  // namespace sunda::jni
