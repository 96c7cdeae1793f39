// The native methods of sunda.runtime.Api and Placement.
#include "jni/bindings/api_natives.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <string>
#include <vector>

#include "bytecode/linking.h"
#include "jni/bindings/device_choice.h"
#include "jni/bindings/wiring.h"
#include "jni/classes/jvm_classes.h"
#include "jni/support/environment.h"
#include "jni/support/jni_support.h"

namespace sunda::jni {
namespace {

using Texts = std::vector<std::optional<std::string>>;

jobjectArray stringArray(JNIEnv* env, const Texts& texts) {
  static jclass type = bootClass(env, "java/lang/String");
  jobjectArray array = checked(env, env->NewObjectArray(static_cast<jsize>(texts.size()), type, nullptr));
  for (jsize i = 0; i < std::ssize(texts); i++) {
    const LocalFrame frame(env);
    if (const auto& text = texts[i]) env->SetObjectArrayElement(array, i, toJava(env, *text));
  }
  return array;
}

/// A program can always ask for the CPU.
const std::vector<Device*>& placeable() {
  static const auto& all = *[] {
    auto* list = new std::vector(devices().begin(), devices().end());
    if (std::ranges::count(*list, &cpuDevice()) == 0) list->push_back(&cpuDevice());
    return list;
  }();
  return all;
}

jobjectArray listDevices(JNIEnv* env, jclass /*type*/) {
  Texts texts;
  for (const Device* device : placeable()) texts.insert(texts.end(), {device->name(), device->description()});
  return stringArray(env, texts);
}

/// As in GPUOffloadDevice, a kind alone stands for its first device, and case does not matter.
jlong deviceNamed(JNIEnv* env, jclass /*type*/, jstring text) {
  std::string name = toUtf8(env, text);
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  auto found = std::ranges::find(placeable(), name, &Device::name);
  if (found == placeable().end()) {
    found =
        std::ranges::find_if(placeable(), [&](const Device* device) { return device->name().starts_with(name + ":"); });
  }
  return found == placeable().end() ? 0 : addressOf(*found);
}

jobjectArray sites(JNIEnv* env, jclass /*type*/) {
  Texts texts;
  for (const SiteStatistics& site : dispatcher().statistics()) {
    texts.emplace_back(site.name);
    for (const uint64_t count : {site.calls, site.finishedOnDevice, site.resumed, site.onJvm}) {
      texts.emplace_back(std::to_string(count));
    }
    texts.push_back(site.declined.empty() ? std::nullopt : std::optional(site.declined.begin()->second));
  }
  return stringArray(env, texts);
}

jlongArray sharingDevices(JNIEnv* env, jclass /*type*/) {
  std::vector<jlong> addresses;
  if (options().policy == Options::Policy::Always && options().devices.size() > 1) {
    for (const Device* device : devices()) addresses.push_back(addressOf(device));
  }
  return longArray(env, addresses);
}

/// Reflection loads classes that the program might never need, so it is kept for those that have the annotation.
bool mentionsAnnotation(const ConstantPool& pool) {
  for (uint16_t index = 1; index < pool.count(); index++) {
    if (pool.tag(index) == ConstantPool::Tag::Utf8 && pool.utf8(index) == "Lsunda/Offload;") return true;
  }
  return false;
}

const Natives kApiNatives("sunda/runtime/Api", {native<listDevices>("devices", "()[Ljava/lang/String;"),
                                                native<deviceNamed>("deviceNamed", "(Ljava/lang/String;)J"),
                                                native<sites>("sites", "()[Ljava/lang/String;")});

const Natives kPlacementNatives("sunda/runtime/Placement", {native<sharingDevices>("sharingDevices", "()[J")});

}  // namespace

void applyAnnotation(JNIEnv* env, const Method& body, Directives& directives) {
  JvmClasses classes(env);
  if (body.owner->loader == nullptr || !mentionsAnnotation(classes.constants(*body.owner).pool)) return;
  static jclass api = bootClass(env, "sunda/runtime/Api");
  static jmethodID offloadOf =
      staticMethodId(env, api, "offloadOf", "(Ljava/lang/Class;Ljava/lang/String;)Ljava/lang/Boolean;");
  static jmethodID booleanValue = methodId(env, bootClass(env, "java/lang/Boolean"), "booleanValue", "()Z");

  const LocalFrame frame(env);
  jobject offload =
      env->CallStaticObjectMethod(api, offloadOf, classes.mirrorEvenIfRedefined(*body.owner), toJava(env, body.name));
  if (env->ExceptionCheck() != 0) {
    directives.refusal = "the annotations of " + displayName(body) + " cannot be read: " + takeException(env);
  } else if (offload != nullptr && checked(env, env->CallBooleanMethod(offload, booleanValue)) != 0) {
    directives.always = true;
  } else if (offload != nullptr) {
    directives.refusal = displayName(body) + " is under @Offload(false)";
  }
}

}  // namespace sunda::jni
