#include "jni/bindings/flight_recorder.h"

#include <atomic>
#include <string>
#include <utility>

#include "jni/classes/embedded_classes.h"
#include "jni/hotspot/vm_structs.h"
#include "jni/support/environment.h"
#include "jni/support/jni_support.h"

namespace sunda::jni {
namespace {

std::atomic<bool> hasFailed = false;

/// A stream must not fail for the sake of its events.
void giveUp(JNIEnv* env, const std::exception& error) {
  const std::string cause = causeOf(env, error);
  if (!hasFailed.exchange(true)) say("No more JFR events are recorded: " + cause);
}

/// Every way of starting a recording goes through this class. JNI and JVMTI could only ask for it by loading it, or by
/// listing all classes.
bool isRecorderLoaded(JNIEnv* env) {
  using FindLoadedClass = jclass (*)(JNIEnv*, jobject loader, jstring name);
  static const auto find = reinterpret_cast<FindLoadedClass>(vm::function("JVM_FindLoadedClass"));
  static auto* const name = static_cast<jstring>(env->NewGlobalRef(toJava(env, "jdk.jfr.FlightRecorder")));
  return checked(env, find(env, nullptr, name)) != nullptr;
}

jobject beginInJava(JNIEnv* env, Event::Kind kind) {
  static jclass events = [&] {
    defineEventClasses(env);
    return bootClass(env, "sunda/events/Events");
  }();
  static jmethodID begin = staticMethodId(env, events, "begin", "(I)Ljdk/jfr/Event;");
  return checked(env, env->CallStaticObjectMethod(events, begin, static_cast<jint>(kind)));
}

class JfrEvent final : public Event {
 public:
  JfrEvent(JNIEnv* env, jobject event) : event_(env, event) {}

  void commit(std::initializer_list<Field> fields) override {
    if (const auto env = currentEnv()) commit(*env, fields);
  }

 private:
  void commit(JNIEnv* env, std::initializer_list<Field> fields) {
    try {
      const LocalFrame frame(env);
      jobject event = event_.get();
      jclass type = env->GetObjectClass(event);
      for (const auto& [name, value] : fields) {
        if (const auto* text = std::get_if<std::string_view>(&value)) {
          env->SetObjectField(event, fieldId(env, type, name, "Ljava/lang/String;"), toJava(env, *text));
        } else {
          env->SetLongField(event, fieldId(env, type, name, "J"), std::get<int64_t>(value));
        }
      }
      env->CallVoidMethod(event, methodId(env, type, "commit", "()V"));
      check(env);
    } catch (const std::exception& error) {
      giveUp(env, error);
    }
  }

  Global event_;
};

}  // namespace

std::unique_ptr<Event> beginEvent(Event::Kind kind) {
  // Another agent's transformer may run a stream while the event classes are defined.
  static thread_local bool isBeginning = false;
  const auto current = currentEnv();
  if (hasFailed || !current || std::exchange(isBeginning, true)) return nullptr;
  JNIEnv* env = *current;
  std::unique_ptr<Event> begun;
  try {
    const LocalFrame frame(env);
    jobject event = isRecorderLoaded(env) ? beginInJava(env, kind) : nullptr;
    if (event != nullptr) begun = std::make_unique<JfrEvent>(env, event);
  } catch (const std::exception& error) {
    giveUp(env, error);
  }
  isBeginning = false;
  return begun;
}

}  // namespace sunda::jni
