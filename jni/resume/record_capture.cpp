#include "jni/resume/record_capture.h"

#include <algorithm>
#include <utility>

#include "jni/classes/jvm_classes.h"
#include "jni/resume/handle_pool.h"
#include "resume/script.h"
#include "runtime/device/record_words.h"
#include "runtime/support/thread_pool.h"

namespace sunda::jni {

/// What a RecordCapture has captured, and then a SliceRecords owns.
struct Captured {
  struct Part {
    resume::Script script;
    size_t firstHandle = 0;
  };

  explicit Captured(JNIEnv* env) : handles(env) {}

  void forget() {
    parts.clear();
    recordWords = 0;
    references = 0;
  }

  Handles handles;
  std::vector<Part> parts;
  size_t recordWords = 0;
  size_t references = 0;
};

namespace {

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

/// Items that resume, or make deferred calls, must be in order. Others only have stores, which any thread may make.
std::vector<Captured::Part> writeScripts(const KernelInfo& info, std::span<const uint64_t> arguments,
                                         std::span<const uint64_t> records) {
  const size_t words = info.callQueue ? 0 : wordsOfEachArena(records);
  const size_t count = words > 0 ? records.size() / words : 0;
  std::vector<resume::RecordGroup> groups =
      words > 0 ? std::vector<resume::RecordGroup>(resume::groupsFor(count, records.size())) : resume::divide(records);
  std::vector<Captured::Part> parts(groups.size());
  const auto startOf = [&](size_t group) { return count * group / groups.size() * words; };
  ThreadPool::forEach(parts.size(), ThreadPool::processors(), [&](size_t i) {
    if (words > 0) groups[i] = resume::groupOf(records.subspan(startOf(i), startOf(i + 1) - startOf(i)));
    parts[i].script = resume::writeScript(info, arguments, std::move(groups[i]));
  });
  return parts;
}

jobject open(JNIEnv* env, jclass /*type*/, jlong address, jint number) {
  static jclass const type = bootClass(env, "sunda/runtime/ResumeScript");
  static jmethodID const make =
      methodId(env, type, "<init>", "(JIJ[Ljava/lang/Object;[Ljava/lang/Class;[Ljava/lang/Class;[J[I)V");
  static_assert(sizeof(resume::Script::Resumed) == 16 && offsetof(resume::Script::Resumed, start) == 8);

  const Captured& captured = at<Captured>(address);
  const Captured::Part& part = captured.parts.at(number);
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

void release(JNIEnv* /*env*/, jclass /*type*/, jlong address) { delete &at<Captured>(address); }

const Natives kNatives("sunda/runtime/SliceRecords",
                       {native<open>("open", "(JI)Lsunda/runtime/ResumeScript;"), native<release>("release", "(J)V")});

}  // namespace

RecordCapture::RecordCapture(JNIEnv* env, const KernelInfo& info)
    : env_(env), info_(info), captured_(std::make_unique<Captured>(env)) {}

RecordCapture::~RecordCapture() = default;

void RecordCapture::reserve(uint64_t references) {
  // Most slices that can be dropped need few handles, and the next try of a refused one may take more items.
  constexpr size_t kUsuallyEnough = 1024;
  const size_t forArguments = resume::RecordGroup::kMost * info_.arguments.size();
  captured_->handles.reserve(std::max({references + forArguments, needed_ + needed_ / 4, kUsuallyEnough}));
  captured_->forget();
}

bool RecordCapture::capture(std::span<const uint64_t> arguments, std::span<const uint64_t> records,
                            const HeapAccess& heap) {
  Captured& captured = *captured_;
  if (records.size() < captured.recordWords) captured.forget();
  std::vector<Captured::Part> parts = writeScripts(info_, arguments, records.subspan(captured.recordWords));

  size_t references = captured.references;
  for (Captured::Part& part : parts) {
    part.firstHandle = references;
    references += part.script.references.size();
  }
  if (!captured.handles.claim(references)) {
    needed_ = references;
    return false;
  }
  ThreadPool::forEach(parts.size(), ThreadPool::processors(), [&](size_t i) {
    captured.handles.write(parts[i].firstHandle, parts[i].script.references, heap);
  });
  captured.recordWords = records.size();
  captured.references = references;
  std::ranges::move(parts, std::back_inserter(captured.parts));
  return true;
}

size_t RecordCapture::references() const { return captured_->references; }

std::vector<RecordCapture::Receiver> RecordCapture::receivers(Classes& classes) const {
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

jobject RecordCapture::toJava() {
  if (captured_->parts.empty()) return nullptr;
  static jclass const type = bootClass(env_, "sunda/runtime/SliceRecords");
  static jmethodID const make = methodId(env_, type, "<init>", "(J[IZZ)V");
  std::vector<jint> firstItems{0};
  bool hasStores = false;
  for (const Captured::Part& part : captured_->parts) {
    firstItems.push_back(firstItems.back() + static_cast<jint>(part.script.resumed.size()));
    hasStores = hasStores || part.script.finishedEnd > 0;
  }
  jobject records =
      checked(env_, env_->NewObject(type, make, addressOf(captured_.get()), intArray(env_, firstItems),
                                    static_cast<jboolean>(hasStores), static_cast<jboolean>(info_.usesThreadLocals)));
  std::ignore = captured_.release();
  return records;
}

}  // namespace sunda::jni
