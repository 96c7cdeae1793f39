#include "jni/resume.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "jni/calls_results.h"
#include "jni/jvm_classes.h"
#include "jni/resume_handles.h"
#include "resume/script.h"
#include "runtime/workers.h"

namespace sunda::jni {

/// What a Handover has captured, and then a ResumeBatch owns.
struct Captured {
  struct Part {
    resume::Script script;
    size_t firstHandle = 0;
    size_t recordsEnd = 0;  ///< The slice had so many words of records when this was captured.
  };

  explicit Captured(JNIEnv* env) : handles(env) {}

  void forget() {
    parts.clear();
    recordWords = 0;
    references = 0;
  }

  [[nodiscard]] const Part& part(size_t number) {
    const std::lock_guard lock(mutex);
    return parts.at(number);
  }

  Handles handles;
  BriefMutex mutex;  ///< For `parts`, which a relay's thread reads while more are added.
  std::deque<Part> parts;
  size_t recordWords = 0;
  size_t references = 0;
};

namespace {

jlong addressOf(const void* pointer) { return reinterpret_cast<jlong>(pointer); }

template <class T>
T* at(jlong address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// What a ResumeBatch's handle is the address of.
using Owner = std::shared_ptr<Captured>;

jintArray intArray(JNIEnv* env, const std::vector<jint>& values) {
  jintArray array = checked(env, env->NewIntArray(static_cast<jsize>(values.size())));
  env->SetIntArrayRegion(array, 0, static_cast<jsize>(values.size()), values.data());
  return array;
}

jobjectArray classArray(JNIEnv* env, const std::vector<const Class*>& classes) {
  static jclass const type = bootClass(env, "java/lang/Class");
  jobjectArray array = checked(env, env->NewObjectArray(static_cast<jsize>(classes.size()), type, nullptr));
  for (jsize i = 0; i < std::ssize(classes); i++) {
    const LocalFrame frame(env);
    env->SetObjectArrayElement(array, i, JvmClasses(env).mirrorEvenIfRedefined(*classes[i]));
  }
  return array;
}

/// Indexed by the script's names, so the first is null.
jobjectArray referenceArray(JNIEnv* env, const Handles& handles, const Captured::Part& part) {
  static jclass const type = bootClass(env, "java/lang/Object");
  const auto count = static_cast<jsize>(part.script.references.size());
  jobjectArray array = checked(env, env->NewObjectArray(count + 1, type, nullptr));
  for (jsize i = 0; i < count; i++) env->SetObjectArrayElement(array, i + 1, handles[part.firstHandle + i]);
  return array;
}

jobject open(JNIEnv* env, jclass /*type*/, jlong address, jint number) {
  static jclass const type = bootClass(env, "sunda/runtime/ResumeScript");
  static jmethodID const make =
      methodId(env, type, "<init>", "(JIJ[Ljava/lang/Object;[Ljava/lang/Class;[Ljava/lang/Class;[J[I)V");
  static_assert(sizeof(resume::Script::Resumed) == 16 && offsetof(resume::Script::Resumed, start) == 8);

  Captured& captured = **at<Owner>(address);
  const Captured::Part& part = captured.part(number);
  const resume::Script& script = part.script;
  std::vector<const Class*> owners;
  std::vector<jlong> methods;
  std::vector<jint> positions;
  for (const auto& [position, calling] : script.points) {
    owners.push_back(position.method->owner);
    methods.push_back(addressOf(position.method));
    positions.push_back(static_cast<jint>(calling ? ~position.bci : position.bci));
  }
  return checked(env, env->NewObject(type, make, addressOf(script.steps.data()), script.finishedEnd,
                                     addressOf(script.resumed.data()), referenceArray(env, captured.handles, part),
                                     classArray(env, script.classes), classArray(env, owners), longArray(env, methods),
                                     intArray(env, positions)));
}

void release(JNIEnv* /*env*/, jclass /*type*/, jlong address) { delete at<Owner>(address); }

jobject newBatch(JNIEnv* env, const Owner& owner, size_t scripts, bool cameInParts) {
  static jclass const type = bootClass(env, "sunda/runtime/ResumeBatch");
  static jmethodID const make = methodId(env, type, "<init>", "(J[IZZ)V");
  std::vector<jint> firstItems{0};
  bool hasStores = false;
  for (size_t number = 0; number < scripts; number++) {
    const resume::Script& script = owner->part(number).script;
    firstItems.push_back(firstItems.back() + static_cast<jint>(script.resumed.size()));
    hasStores = hasStores || script.finishedEnd > 0;
  }
  return checked(env, env->NewObject(type, make, addressOf(&owner), intArray(env, firstItems),
                                     static_cast<jboolean>(hasStores), static_cast<jboolean>(cameInParts)));
}

jlong createRelay(JNIEnv* /*env*/, jclass /*type*/) { return addressOf(new Relay); }

/// Where this thread allocates.
uint64_t newestAddress(JNIEnv* env) {
  jbyteArray newest = checked(env, env->NewByteArray(0));
  const HeapAccess heap(env);
  return reinterpret_cast<uint64_t>(heap.address(heap.read(newest)));
}

jobject await(JNIEnv* env, jclass /*type*/, jlong address, jint seen) {
  const Relay& relay = *at<Relay>(address);
  // Until the first collections, a quarter of a light item's time goes to faults on the pages that it allocates in.
  constexpr uint64_t kStepBytes = 64 << 10;
  constexpr uint64_t kMostBytes = 1 << 20;
  const uint64_t newest = newestAddress(env);
  Range ahead{newest, newest + kMostBytes};
  for (const auto start = Clock::now();; backOff(start)) {
    const bool ended = relay.ended;
    if (const size_t scripts = relay.scripts; std::cmp_greater(scripts, seen)) {
      return newBatch(env, relay.captured, scripts, true);
    }
    if (ended) return nullptr;
    if (ahead.empty()) continue;
    resultPages().expectAt({ahead.start, ahead.start + kStepBytes});
    ahead.start += kStepBytes;
  }
}

void endRelay(JNIEnv* /*env*/, jclass /*type*/, jlong address) { at<Relay>(address)->ended = true; }

void releaseRelay(JNIEnv* /*env*/, jclass /*type*/, jlong address) { delete at<Relay>(address); }

const Natives kRelayNatives("sunda/runtime/ResumeRelay",
                            {native<createRelay>("create", "()J"),
                             native<await>("await", "(JI)Lsunda/runtime/ResumeBatch;"), native<endRelay>("end", "(J)V"),
                             native<releaseRelay>("release", "(J)V")});

const Natives kNatives("sunda/runtime/ResumeBatch",
                       {native<open>("open", "(JI)Lsunda/runtime/ResumeScript;"), native<release>("release", "(J)V")});

}  // namespace

Handover::Handover(JNIEnv* env, const KernelInfo& info)
    : env_(env), info_(info), captured_(std::make_shared<Captured>(env)) {}

Handover::~Handover() = default;

void Handover::reserve(uint64_t referencesAtRisk) {
  // Most slices that can be dropped need few handles, and the next try of a refused one may take more items.
  constexpr size_t kUsuallyEnough = 1024;
  const size_t forArguments = resume::Share::kMost * info_.arguments.size();
  captured_->handles.reserve(std::max({referencesAtRisk + forArguments, needed_ + needed_ / 4, kUsuallyEnough}));
  captured_->forget();
}

bool Handover::capture(std::span<const uint64_t> arguments, std::span<const uint64_t> records, const HeapAccess& heap) {
  Captured& captured = *captured_;
  if (records.size() < captured.recordWords) captured.forget();
  std::vector<resume::Share> shares = resume::divide(records.subspan(captured.recordWords));
  std::vector<Captured::Part> parts(shares.size(), {.recordsEnd = records.size()});
  Workers::forEach(parts.size(), Workers::processors(),
                   [&](size_t i) { parts[i].script = resume::writeScript(info_, arguments, std::move(shares[i])); });

  size_t references = captured.references;
  for (Captured::Part& part : parts) {
    part.firstHandle = references;
    references += part.script.references.size();
  }
  if (!captured.handles.claim(references)) {
    needed_ = references;
    return false;
  }
  Workers::forEach(parts.size(), Workers::processors(),
                   [&](size_t i) { captured.handles.write(parts[i].firstHandle, parts[i].script.references, heap); });
  captured.recordWords = records.size();
  captured.references = references;
  const std::lock_guard lock(captured.mutex);
  std::ranges::move(parts, std::back_inserter(captured.parts));
  return true;
}

void Handover::committed(size_t recordWords, Relay* relay) {
  // A resumed item must not see another's effects without the stores of references that came before them.
  if (info_.usesArena) return;
  commits_++;
  if (relay == nullptr) return;
  if (!relay->captured) relay->captured = captured_;
  const std::lock_guard lock(captured_->mutex);
  relay->scripts = std::ranges::count_if(captured_->parts,
                                         [&](const Captured::Part& part) { return part.recordsEnd <= recordWords; });
}

std::vector<Handover::Receiver> Handover::receivers(Classes& classes) const {
  std::vector<Receiver> distinct;
  for (const Captured::Part& part : captured_->parts) {
    for (const auto& [exit, object, known] : part.script.receivers) {
      const LocalFrame frame(env_);
      const Class* type = known ? known : &classes.classOf(objectOf(captured_->handles[part.firstHandle + object - 1]));
      auto same = [&](const Receiver& other) { return other.exit == exit && other.type == type; };
      if (std::ranges::none_of(distinct, same)) distinct.push_back({exit, type});
    }
  }
  return distinct;
}

jobject Handover::toJava() {
  if (captured_->parts.empty()) return nullptr;
  auto owner = std::make_unique<Owner>(captured_);
  jobject batch = newBatch(env_, *owner, captured_->parts.size(), commits_ > 1);
  std::ignore = owner.release();
  return batch;
}

}  // namespace sunda::jni
