// JNI with destructors and exceptions, and the way in from Java.
#pragma once

#include <jni.h>
#include <jvmti.h>

#include <exception>
#include <initializer_list>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "bytecode/classes.h"

namespace sunda::jni {

/// The JVM refused something, or is not built as Sunda expects. No Java exception is pending.
class JvmError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A Java exception is pending. A native method that lets this escape throws that exception to its caller.
class PendingException : public std::runtime_error {
 public:
  PendingException() : std::runtime_error("a Java exception is pending") {}
};

/// Throws PendingException if there is one. -Xcheck:jni wants this after every call into Java.
void check(JNIEnv* env);

template <class T>
T checked(JNIEnv* env, T result) {
  check(env);
  return result;
}

/// Throws a JvmError that names the JVMTI function.
void check(jvmtiError error, std::string_view function);

/// Clears the pending Java exception and gives its `toString()`.
[[nodiscard]] std::string takeException(JNIEnv* env);

/// That, if an exception is pending, and otherwise the error's own text.
[[nodiscard]] std::string causeOf(JNIEnv* env, const std::exception& error);

/// Nothing on a thread that the JVM does not know. Once it has been destroyed, it knows none of those that still run.
[[nodiscard]] std::optional<JNIEnv*> currentEnv();

inline jobject handleOf(Object object) { return reinterpret_cast<jobject>(object); }
inline Object objectOf(jobject handle) { return reinterpret_cast<Object>(handle); }

/// Java holds a native object as its address, in a long.
inline jlong addressOf(const void* object) { return reinterpret_cast<jlong>(object); }
template <class T>
T& at(jlong address) {
  return *reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Standard UTF-8 both ways, not the JVM's modified form.
[[nodiscard]] std::string toUtf8(JNIEnv* env, jstring text);
[[nodiscard]] jstring toJava(JNIEnv* env, std::string_view text);

/// These two throw PendingException.
[[nodiscard]] jbyteArray byteArray(JNIEnv* env, std::span<const std::byte> bytes);
[[nodiscard]] jlongArray longArray(JNIEnv* env, const std::vector<jlong>& values);

/// These four throw PendingException. The class is the boot loader's, is initialised, and is held for ever.
[[nodiscard]] jclass bootClass(JNIEnv* env, const char* name);
[[nodiscard]] jmethodID methodId(JNIEnv* env, jclass type, const char* name, const char* descriptor);
[[nodiscard]] jmethodID staticMethodId(JNIEnv* env, jclass type, const char* name, const char* descriptor);
[[nodiscard]] jfieldID fieldId(JNIEnv* env, jclass type, const char* name, const char* descriptor);

/// Tells the JVM that the current frame may come to hold so many local handles, beside the few that any code makes.
void expectLocals(JNIEnv* env, size_t count);

/// Deletes the local handles that were made while it lived.
class LocalFrame {
 public:
  explicit LocalFrame(JNIEnv* env, jint capacity = 32);
  LocalFrame(const LocalFrame&) = delete;
  LocalFrame& operator=(const LocalFrame&) = delete;
  ~LocalFrame();

  /// Ends the frame now, and gives a handle to `result` in the frame around it.
  [[nodiscard]] jobject leaveWith(jobject result);

 private:
  JNIEnv* env_;
};

/// A global handle. It must be destroyed without the GC lock, on a thread that the JVM knows.
class Global {
 public:
  Global() = default;
  Global(JNIEnv* env, jobject object);
  Global(Global&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Global& operator=(Global&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Global();

  [[nodiscard]] jobject get() const { return handle_; }
  /// What HeapAccess::write does, for collectors that allow no store into a handle. `get` then gives another.
  void replaceObject(JNIEnv* env, jobject object) const noexcept;

 private:
  mutable jobject handle_ = nullptr;
};

/// Makes `error` a pending java.lang.InternalError (OutOfMemoryError for std::bad_alloc), unless one is pending
/// already.
void throwToJava(JNIEnv* env, const std::exception& error) noexcept;

template <auto Function>
struct Guarded;

template <class Result, class... Parameters, Result (*Function)(JNIEnv*, Parameters...)>
struct Guarded<Function> {
  static Result JNICALL call(JNIEnv* env, Parameters... parameters) noexcept {
    try {
      return Function(env, parameters...);
    } catch (const std::exception& error) {
      throwToJava(env, error);
      return Result();
    }
  }
};

/// `Function(JNIEnv*, jclass or jobject, ...)` as a native method that no C++ exception leaves.
template <auto Function>
JNINativeMethod native(const char* name, const char* descriptor) {
  return {const_cast<char*>(name), const_cast<char*>(descriptor), reinterpret_cast<void*>(&Guarded<Function>::call)};
}

/// At namespace scope, binds the native methods of an embedded class as soon as that is defined:
///
///     const Natives kNatives("sunda/runtime/Calls", {native<run>("run", "(J)V")});
class Natives {
 public:
  Natives(std::string_view className, std::initializer_list<JNINativeMethod> methods) noexcept;

  static void bind(JNIEnv* env, std::string_view className, jclass type);
};

}  // namespace sunda::jni
