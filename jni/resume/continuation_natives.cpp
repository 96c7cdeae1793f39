// Defines continuations in the JVM, so that stack traces show them as their original methods.
//
// Only a hidden class can join a nest, and stack traces leave hidden classes out. So the method that holds the copied
// code has its hidden flag cleared, and its class is given the original's name; it has the method's name, file and
// lines already. A trace is then right from the moment it is taken, whoever takes it.
#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "bytecode/linking.h"
#include "jni/classes/class_table.h"
#include "jni/classes/embedded_classes.h"
#include "jni/classes/jvm_classes.h"
#include "jni/hotspot/method_flags.h"
#include "jni/support/environment.h"
#include "jni/support/jni_support.h"
#include "resume/continuation.h"

namespace sunda::jni {
namespace {

constexpr const char* kLinking = "sunda/runtime/ResumeLinking";
constexpr const char* kLookup = "java/lang/invoke/MethodHandles$Lookup";

/// From the JVM's modified UTF-8.
jstring javaName(JNIEnv* env, const std::string& name) { return checked(env, env->NewStringUTF(name.c_str())); }

void setStatic(JNIEnv* env, jclass type, const std::string& name, const char* descriptor, jobject value) {
  env->SetStaticObjectField(type, checked(env, env->GetStaticFieldID(type, name.c_str(), descriptor)), value);
}

/// An item that resumes in one substitute goes on to call others, and their helpers.
void hideSubstitutes(JNIEnv* env) {
  for (const EmbeddedClass& embedded : classTable()) {
    if (!embedded.name.starts_with(kSubstitutesPackage)) continue;
    const Class* type = JvmClasses(env).find(nullptr, embedded.name);
    if (!type) continue;
    for (const Method& method : type->methods) HiddenFlag::get(env).set(JvmClasses::idOf(method), true);
  }
}

class PointMaker {
 public:
  PointMaker(JNIEnv* env, const Method& method)
      : env_(env),
        classes_(env),
        method_(method),
        source_{method, *classes_.code(method), classes_.constants(*method.owner)},
        owner_(classes_.mirrorEvenIfRedefined(*method.owner)),
        isCurrent_(classes_.mirror(*method.owner) != nullptr) {}

  jobject make(uint32_t bci, bool calling) {
    if (method_.owner->name.starts_with(kSubstitutesPackage)) {
      static std::once_flag once;
      std::call_once(once, hideSubstitutes, env_);
    }
    const bool shown =
        !method_.owner->hidden && !(isCurrent_ && HiddenFlag::get(env_).isSet(JvmClasses::idOf(method_)));
    const bool isOurs = !method_.owner->loader && method_.owner->name.starts_with("sunda/");
    if (calling && (!shown || isOurs) && resume::onlyPassesOn(source_.body, bci)) return nullptr;

    const resume::Continuation continuation = resume::makeContinuation(classes_, source_, bci, calling);
    jclass type = define(continuation);
    if (shown) show(type, continuation);
    for (size_t number = 0; number < continuation.bridges.size(); number++) {
      const LocalFrame frame(env_);
      setStatic(env_, type, fmt::format("handle{}", number), "Ljava/lang/invoke/MethodHandle;",
                handleFor(continuation.bridges[number]));
    }
    jobject point = describe(type, continuation, calling);
    setStatic(env_, type, "caught", "Ljava/util/function/Consumer;", point);
    return point;
  }

 private:
  jclass define(const resume::Continuation& continuation) {
    static jclass const linking = bootClass(env_, kLinking);
    static jmethodID const define =
        staticMethodId(env_, linking, "define", "(Ljava/lang/Class;Ljava/lang/String;[B)Ljava/lang/Class;");
    jobject type = env_->CallStaticObjectMethod(linking, define, owner_, javaName(env_, continuation.name),
                                                byteArray(env_, std::as_bytes(std::span(continuation.classFile))));
    return static_cast<jclass>(checked(env_, type));
  }

  void show(jclass type, const resume::Continuation& continuation) {
    static jclass const classes = bootClass(env_, "java/lang/Class");
    static jmethodID const getName = methodId(env_, classes, "getName", "()Ljava/lang/String;");
    static jfieldID const cachedName = fieldId(env_, classes, "name", "Ljava/lang/String;");
    env_->SetObjectField(type, cachedName, checked(env_, env_->CallObjectMethod(owner_, getName)));
    HiddenFlag::get(env_).set(staticMethodId(env_, type, method_.name.c_str(), continuation.descriptor.c_str()), false);
  }

  jobject handleFor(const resume::Bridge& bridge) {
    static jclass const lookups = bootClass(env_, kLookup);
    static jmethodID const newLookup = methodId(env_, lookups, "<init>", "(Ljava/lang/Class;)V");
    static jfieldID const trusted =
        checked(env_, env_->GetStaticFieldID(lookups, "IMPL_LOOKUP", fmt::format("L{};", kLookup).c_str()));
    static jclass const linking = bootClass(env_, kLinking);
    static jmethodID const handle = staticMethodId(
        env_, linking, "handle",
        fmt::format(
            "(L{0};L{0};ILjava/lang/String;Ljava/lang/String;Ljava/lang/String;)Ljava/lang/invoke/MethodHandle;",
            kLookup)
            .c_str());
    jobject original = checked(env_, env_->NewObject(lookups, newLookup, owner_));
    return checked(env_,
                   env_->CallStaticObjectMethod(linking, handle, original, env_->GetStaticObjectField(lookups, trusted),
                                                static_cast<jint>(bridge.access), javaName(env_, bridge.className),
                                                javaName(env_, bridge.name), javaName(env_, bridge.descriptor)));
  }

  jobject origin(const std::vector<uint16_t>& positions) {
    static jclass const origins = bootClass(env_, "sunda/runtime/ResumeOrigin");
    static jmethodID const make = methodId(env_, origins, "<init>", "(Ljava/lang/Class;I[CLjava/lang/String;)V");
    jcharArray array = checked(env_, env_->NewCharArray(static_cast<jsize>(positions.size())));
    env_->SetCharArrayRegion(array, 0, static_cast<jsize>(positions.size()), positions.data());
    const jint number = isCurrent_ ? methodNumber(JvmClasses::idOf(method_)) : -1;
    return checked(env_, env_->NewObject(origins, make, owner_, number, array, javaName(env_, displayName(method_))));
  }

  jobject describe(jclass type, const resume::Continuation& continuation, bool calling) {
    static jclass const points = bootClass(env_, "sunda/runtime/ResumePoint");
    static jmethodID const make =
        methodId(env_, points, "<init>", "(Ljava/lang/Class;Lsunda/runtime/ResumeOrigin;[BIZII)V");
    const jint calleeSlot = continuation.calleeSlot ? static_cast<jint>(*continuation.calleeSlot) : -1;
    return checked(env_, env_->NewObject(points, make, type, origin(continuation.origins),
                                         byteArray(env_, std::as_bytes(std::span(continuation.slots))),
                                         jint{source_.body.maxLocals}, calling, calleeSlot,
                                         static_cast<jint>(continuation.result)));
  }

  JNIEnv* env_;
  JvmClasses classes_;
  const Method& method_;
  MethodSource source_;
  jclass owner_;
  bool isCurrent_;  ///< If not, HotSpot may have freed the method.
};

jobject define(JNIEnv* env, jclass /*type*/, jlong address, jint bci, jboolean calling) {
  const Method& method = at<const Method>(address);
  try {
    LocalFrame frame(env, 64);
    return frame.leaveWith(PointMaker(env, method).make(bci, calling));
  } catch (const std::exception& error) {
    throw JvmError(fmt::format("cannot resume {}{} at bytecode {}: {}", displayName(method), method.descriptor, bci,
                               causeOf(env, error)));
  }
}

jlong find(JNIEnv* env, jclass /*type*/, jclass owner, jstring name, jstring descriptor) {
  JvmClasses classes(env);
  const Method* method = resolveMethod(classes.classFor(owner), toUtf8(env, name), toUtf8(env, descriptor));
  return method && classes.canResume(*method) ? addressOf(method) : 0;
}

jint numberOf(JNIEnv* /*env*/, jclass /*type*/, jlong address) {
  return methodNumber(JvmClasses::idOf(at<const Method>(address)));
}

jboolean hasMessage(JNIEnv* env, jclass /*type*/, jobject thrown) {
  static jmethodID const analyse =
      methodId(env, bootClass(env, "java/lang/NullPointerException"), "getExtendedNPEMessage", "()Ljava/lang/String;");
  return checked(env, env->CallObjectMethod(thrown, analyse)) != nullptr;
}

const Natives kPoint("sunda/runtime/ResumePoint",
                     {native<define>("define", "(JIZ)Lsunda/runtime/ResumePoint;"),
                      native<find>("find", "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J")});
const Natives kOrigin("sunda/runtime/ResumeOrigin", {native<numberOf>("numberOf", "(J)I"),
                                                     native<hasMessage>("hasMessage", "(Ljava/lang/Throwable;)Z")});

}  // namespace

bool JvmClasses::canResume(const Method& method) {
  try {
    (void)HiddenFlag::get(env_);  // Its self-test must fail now, not when an item is half done.
  } catch (const PendingException&) {
    throw JvmError(takeException(env_));
  }
  const MethodBody* body = code(method);
  return body && resume::canContinue(*this, {method, *body, constants(*method.owner)});
}

}  // namespace sunda::jni
