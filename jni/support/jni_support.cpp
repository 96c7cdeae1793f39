#include "jni/support/jni_support.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "jni/support/environment.h"

namespace sunda::jni {
namespace {

std::multimap<std::string_view, JNINativeMethod>& nativeMethods() {
  static auto& methods = *new std::multimap<std::string_view, JNINativeMethod>;
  return methods;
}

jobject utf8Charset(JNIEnv* env) {
  static jobject const charset = [&] {
    jclass owner = bootClass(env, "sun/nio/cs/UTF_8");
    jfieldID field = checked(env, env->GetStaticFieldID(owner, "INSTANCE", "Lsun/nio/cs/UTF_8;"));
    return env->NewGlobalRef(env->GetStaticObjectField(owner, field));
  }();
  return charset;
}

jclass stringClass(JNIEnv* env) {
  static jclass const type = bootClass(env, "java/lang/String");
  return type;
}

}  // namespace

void check(JNIEnv* env) {
  if (env->ExceptionCheck() != JNI_FALSE) throw PendingException();
}

void check(jvmtiError error, std::string_view function) {
  if (error != JVMTI_ERROR_NONE) {
    throw JvmError(fmt::format("{} failed with JVMTI error {}", function, static_cast<int>(error)));
  }
}

std::string takeException(JNIEnv* env) {
  jthrowable exception = env->ExceptionOccurred();
  if (!exception) return "no exception";
  env->ExceptionClear();
  try {
    static jmethodID const toString =
        methodId(env, bootClass(env, "java/lang/Object"), "toString", "()Ljava/lang/String;");
    const LocalFrame frame(env);
    std::string text = toUtf8(env, static_cast<jstring>(checked(env, env->CallObjectMethod(exception, toString))));
    env->DeleteLocalRef(exception);
    return text;
  } catch (const PendingException&) {
    env->ExceptionClear();
    return "an exception that left no memory or stack to describe it";
  }
}

std::string causeOf(JNIEnv* env, const std::exception& error) {
  return env->ExceptionCheck() != JNI_FALSE ? takeException(env) : error.what();
}

std::optional<JNIEnv*> currentEnv() {
  void* env = nullptr;
  if (javaVm()->GetEnv(&env, JNI_VERSION_10) != JNI_OK) return std::nullopt;
  return static_cast<JNIEnv*>(env);
}

std::string toUtf8(JNIEnv* env, jstring text) {
  if (!text) return "null";
  const LocalFrame frame(env);
  static jmethodID const getBytes = methodId(env, stringClass(env), "getBytes", "(Ljava/nio/charset/Charset;)[B");
  auto* bytes = static_cast<jbyteArray>(checked(env, env->CallObjectMethod(text, getBytes, utf8Charset(env))));
  std::string result(env->GetArrayLength(bytes), '\0');
  env->GetByteArrayRegion(bytes, 0, static_cast<jsize>(result.size()), reinterpret_cast<jbyte*>(result.data()));
  return checked(env, result);
}

jstring toJava(JNIEnv* env, std::string_view text) {
  LocalFrame frame(env);
  static jmethodID const make = methodId(env, stringClass(env), "<init>", "([BLjava/nio/charset/Charset;)V");
  jbyteArray bytes = checked(env, byteArray(env, std::as_bytes(std::span(text))));
  return static_cast<jstring>(
      frame.leaveWith(checked(env, env->NewObject(stringClass(env), make, bytes, utf8Charset(env)))));
}

jbyteArray byteArray(JNIEnv* env, std::span<const std::byte> bytes) {
  jbyteArray array = checked(env, env->NewByteArray(static_cast<jsize>(bytes.size())));
  env->SetByteArrayRegion(array, 0, static_cast<jsize>(bytes.size()), reinterpret_cast<const jbyte*>(bytes.data()));
  return array;
}

jlongArray longArray(JNIEnv* env, const std::vector<jlong>& values) {
  jlongArray array = checked(env, env->NewLongArray(static_cast<jsize>(values.size())));
  env->SetLongArrayRegion(array, 0, static_cast<jsize>(values.size()), values.data());
  return array;
}

jclass bootClass(JNIEnv* env, const char* name) {
  const LocalFrame frame(env);
  return static_cast<jclass>(env->NewGlobalRef(checked(env, env->FindClass(name))));
}

jmethodID methodId(JNIEnv* env, jclass type, const char* name, const char* descriptor) {
  return checked(env, env->GetMethodID(type, name, descriptor));
}

jmethodID staticMethodId(JNIEnv* env, jclass type, const char* name, const char* descriptor) {
  return checked(env, env->GetStaticMethodID(type, name, descriptor));
}

jfieldID fieldId(JNIEnv* env, jclass type, const char* name, const char* descriptor) {
  return checked(env, env->GetFieldID(type, name, descriptor));
}

// HotSpot always has room, so this is for -Xcheck:jni. That takes the number as the frame's total, not as so many more,
// and refuses one above MaxJNILocalCapacity without an exception.
void expectLocals(JNIEnv* env, size_t count) {
  constexpr size_t kOthers = 64;
  constexpr size_t kMost = 1 << 16;
  (void)env->EnsureLocalCapacity(static_cast<jint>(std::min(count + kOthers, kMost)));
}

LocalFrame::LocalFrame(JNIEnv* env, jint capacity) : env_(env) {
  if (env->PushLocalFrame(capacity) != JNI_OK) throw std::bad_alloc();
}

LocalFrame::~LocalFrame() {
  if (env_) env_->PopLocalFrame(nullptr);
}

jobject LocalFrame::leaveWith(jobject result) { return std::exchange(env_, nullptr)->PopLocalFrame(result); }

Global::Global(JNIEnv* env, jobject object) : handle_(env->NewGlobalRef(object)) {
  if (object && !handle_) throw std::bad_alloc();
}

Global::~Global() {
  if (const auto env = handle_ ? currentEnv() : std::nullopt) (*env)->DeleteGlobalRef(handle_);
}

void Global::replaceObject(JNIEnv* env, jobject object) const noexcept {
  env->DeleteGlobalRef(handle_);
  handle_ = env->NewGlobalRef(object);
  // A slice has been committed, and its items cannot be finished without this.
  if (!handle_) env->FatalError("Sunda: no native memory is left for a global handle");
}

void throwToJava(JNIEnv* env, const std::exception& error) noexcept {
  if (env->ExceptionCheck() != JNI_FALSE) return;
  const bool memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  if (jclass type = env->FindClass(memory ? "java/lang/OutOfMemoryError" : "java/lang/InternalError")) {
    env->ThrowNew(type, error.what());
  }
}

Natives::Natives(std::string_view className, std::initializer_list<JNINativeMethod> methods) noexcept {
  for (const JNINativeMethod& method : methods) nativeMethods().emplace(className, method);
}

void Natives::bind(JNIEnv* env, std::string_view className, jclass type) {
  for (auto [entry, end] = nativeMethods().equal_range(className); entry != end; ++entry) {
    if (env->RegisterNatives(type, &entry->second, 1) != JNI_OK) {
      throw JvmError(fmt::format("cannot bind a native method of {}: {}", className, takeException(env)));
    }
  }
}

}  // namespace sunda::jni
