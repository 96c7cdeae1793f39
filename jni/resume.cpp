#include "jni/resume.h"

#include <algorithm>
#include <mutex>

#include "jni/jvm_classes.h"
#include "resume/script.h"

namespace sunda::jni {
namespace {

/// Global handles through which references leave the gate, where none can be made. Between uses they all hold one
/// object that nobody minds keeping. They are pooled, since one costs far more to make than to use.
class Handles {
 public:
  explicit Handles(JNIEnv* env) : env_(env) {
    const std::scoped_lock lock(pool().mutex);
    if (pool().idle.empty()) return;
    handles_ = std::move(pool().idle.back());
    pool().idle.pop_back();
  }

  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;

  ~Handles() {
    if (used_ > 0) {
      const HeapAccess heap(env_);
      const Reference filler = heap.read(filler_);
      for (size_t i = 0; i < used_; i++) heap.write(handles_[i], filler);
    }
    if (handles_.size() > kMostKept) handles_.resize(kMostKept);
    const std::scoped_lock lock(pool().mutex);
    if (pool().idle.size() < kMostIdleSets) pool().idle.push_back(std::move(handles_));
  }

  void reserve(size_t count) {
    while (handles_.size() < count) handles_.emplace_back(env_, filler_);
  }

  /// The references before `first` are held already.
  [[nodiscard]] bool hold(std::span<const Reference> references, size_t first, const HeapAccess& heap) {
    if (references.size() > handles_.size()) return false;
    for (size_t i = first; i < references.size(); i++) heap.write(handles_[i], references[i]);
    used_ = std::max(used_, references.size());
    return true;
  }

  [[nodiscard]] jobject operator[](size_t index) const { return handles_[index].get(); }

 private:
  /// Every collection visits every handle, at a few milliseconds a million.
  static constexpr size_t kMostKept = 1 << 19;
  static constexpr size_t kMostIdleSets = 4;

  struct Pool {
    std::mutex mutex;
    std::vector<std::vector<Global>> idle;
  };

  /// Never destroyed: the JVM is gone by then.
  static Pool& pool() {
    static Pool& pool = *new Pool;
    return pool;
  }

  static jobject filler(JNIEnv* env) {
    static jclass filler = bootClass(env, "java/lang/Object");
    return filler;
  }

  JNIEnv* env_;
  jobject filler_ = filler(env_);
  std::vector<Global> handles_;
  size_t used_ = 0;
};

jintArray intArray(JNIEnv* env, const std::vector<jint>& values) {
  jintArray array = checked(env, env->NewIntArray(static_cast<jsize>(values.size())));
  env->SetIntArrayRegion(array, 0, static_cast<jsize>(values.size()), values.data());
  return array;
}

jobjectArray classArray(JNIEnv* env, const std::vector<const Class*>& classes) {
  static jclass type = bootClass(env, "java/lang/Class");
  jobjectArray array = checked(env, env->NewObjectArray(static_cast<jsize>(classes.size()), type, nullptr));
  for (jsize i = 0; i < std::ssize(classes); i++) {
    const LocalFrame frame(env);
    env->SetObjectArrayElement(array, i, JvmClasses(env).mirrorEvenIfRedefined(*classes[i]));
  }
  return array;
}

jlong addressOf(const void* pointer) { return reinterpret_cast<jlong>(pointer); }

void release(JNIEnv* /*env*/, jclass /*type*/, jlong script) {
  delete reinterpret_cast<resume::Script*>(script);  // NOLINT(performance-no-int-to-ptr)
}

const Natives kNatives("sunda/runtime/ResumeBatch", {native<release>("release", "(J)V")});

}  // namespace

struct Handover::Parts {
  JNIEnv* env;
  const KernelInfo& info;
  Handles handles{env};
  size_t needed = 0;
  resume::Script script;
  size_t recordWords = 0;  ///< Of the records that `script` was made from.

  void forget() {
    script = {};
    recordWords = 0;
  }

  [[nodiscard]] jobjectArray references() const {
    static jclass type = bootClass(env, "java/lang/Object");
    const auto count = static_cast<jsize>(script.references.size());
    jobjectArray array = checked(env, env->NewObjectArray(count + 1, type, nullptr));
    for (jsize i = 0; i < count; i++) env->SetObjectArrayElement(array, i + 1, handles[i]);
    return array;
  }

  [[nodiscard]] jobject javaScript() const {
    static jclass type = bootClass(env, "sunda/runtime/ResumeScript");
    static jmethodID make =
        methodId(env, type, "<init>", "(J[Ljava/lang/Object;[Ljava/lang/Class;[Ljava/lang/Class;[J[I)V");
    std::vector<const Class*> owners;
    std::vector<jlong> methods;
    std::vector<jint> positions;
    for (const auto& [position, calling] : script.points) {
      owners.push_back(position.method->owner);
      methods.push_back(addressOf(position.method));
      positions.push_back(static_cast<jint>(calling ? ~position.bci : position.bci));
    }
    return checked(
        env, env->NewObject(type, make, addressOf(script.steps.data()), references(), classArray(env, script.classes),
                            classArray(env, owners), longArray(env, methods), intArray(env, positions)));
  }
};

Handover::Handover(JNIEnv* env, const KernelInfo& info) : parts_(new Parts{env, info}) {}

Handover::~Handover() = default;

void Handover::reserve(uint64_t referencesAtRisk) {
  // A state may name any argument, and most slices that can be dropped need few handles. The next try of a refused
  // one may take more items.
  constexpr size_t kUsuallyEnough = 1024;
  const size_t wanted = std::max({referencesAtRisk, parts_->needed + parts_->needed / 4, kUsuallyEnough});
  parts_->handles.reserve(wanted + parts_->info.arguments.size());
  parts_->forget();
}

bool Handover::capture(std::span<const uint64_t> arguments, std::span<const uint64_t> records, const HeapAccess& heap) {
  if (records.size() < parts_->recordWords) parts_->forget();
  std::vector<Reference>& references = parts_->script.references;
  const size_t held = references.size();
  resume::extend(parts_->script, parts_->info, arguments, records.subspan(parts_->recordWords));
  parts_->recordWords = records.size();
  parts_->needed = std::max(parts_->needed, references.size());
  if (parts_->handles.hold(references, held, heap)) return true;
  parts_->forget();
  return false;
}

std::vector<Handover::Receiver> Handover::receivers() const {
  std::vector<Receiver> distinct;
  for (const auto& [exit, object, known] : parts_->script.receivers) {
    const LocalFrame frame(parts_->env);
    const Class* type = known ? known : &JvmClasses(parts_->env).classOf(objectOf(parts_->handles[object - 1]));
    auto same = [&](const Receiver& other) { return other.exit == exit && other.type == type; };
    if (std::ranges::none_of(distinct, same)) distinct.push_back({exit, type});
  }
  return distinct;
}

jobject Handover::toJava() {
  JNIEnv* env = parts_->env;
  if (parts_->script.stretches.empty() && parts_->script.resumed.empty()) return nullptr;
  static jclass type = bootClass(env, "sunda/runtime/ResumeBatch");
  static jmethodID make = methodId(env, type, "<init>", "(JLsunda/runtime/ResumeScript;[IJI)V");
  static_assert(sizeof(resume::Script::Resumed) == 16 && offsetof(resume::Script::Resumed, start) == 8);

  LocalFrame frame(env);
  jobject steps = parts_->javaScript();
  auto script = std::make_unique<resume::Script>(std::move(parts_->script));  // Its vectors' elements stay in place.
  parts_->forget();
  jobject batch = env->NewObject(type, make, addressOf(script.get()), steps, intArray(env, script->stretches),
                                 addressOf(script->resumed.data()), static_cast<jint>(script->resumed.size()));
  check(env);
  std::ignore = script.release();
  return frame.leaveWith(batch);
}

}  // namespace sunda::jni
