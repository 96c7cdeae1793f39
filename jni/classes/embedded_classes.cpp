#include "jni/classes/embedded_classes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "bytecode/class_file.h"
#include "bytecode/translation.h"
#include "jni/classes/class_table.h"
#include "jni/classes/math_translations.h"
#include "jni/support/environment.h"
#include "jni/support/jni_support.h"

namespace sunda::jni {
namespace {

/// The packages of java.base that classes outside it, in `sunda.*`, may use.
constexpr std::array kInternalPackages{
    "jdk.internal.access", "jdk.internal.math",          "jdk.internal.misc", "jdk.internal.reflect",
    "jdk.internal.util",   "jdk.internal.vm.annotation", "sun.nio.ch"};

constexpr std::string_view kEventsPackage = "sunda/events/";

const EmbeddedClass* embedded(std::string_view name) {
  const auto table = classTable();
  const auto found = std::ranges::find(table, name, &EmbeddedClass::name);
  return found == table.end() ? nullptr : &*found;
}

class Definitions {
 public:
  /// Supertypes go first, since the boot loader cannot find them by itself.
  bool define(JNIEnv* env, const EmbeddedClass& type) {
    const std::lock_guard lock(mutex_);
    if (const auto known = defined_.find(type.name); known != defined_.end()) return known->second;
    ByteReader reader({reinterpret_cast<const uint8_t*>(type.bytes.data()), type.bytes.size()});
    for (const std::string& name : ClassHeader(reader).supertypes) {
      if (const EmbeddedClass* supertype = embedded(name)) define(env, *supertype);
    }
    return defined_[type.name] = defineAlone(env, type);
  }

 private:
  static bool defineAlone(JNIEnv* env, const EmbeddedClass& type) {
    const LocalFrame frame(env);
    jclass defined = env->DefineClass(nullptr, nullptr, reinterpret_cast<const jbyte*>(type.bytes.data()),
                                      static_cast<jsize>(type.bytes.size()));
    if (defined) {
      Natives::bind(env, type.name, defined);
      return true;
    }
    // One build serves several JDKs, so a class may extend one that this JDK does not have.
    const std::string cause = takeException(env);
    if (!cause.starts_with("java.lang.NoClassDefFoundError")) {
      throw JvmError(fmt::format("cannot define {}: {}", type.name, cause));
    }
    if (options().trace) say(fmt::format("{} is left out on this JDK: {}", type.name, cause));
    return false;
  }

  std::recursive_mutex mutex_;
  std::map<std::string_view, bool> defined_;
};

Definitions& definitions() {
  static auto& instance = *new Definitions;
  return instance;
}

void definePackage(JNIEnv* env, std::string_view package) {
  for (const EmbeddedClass& type : classTable()) {
    if (type.name.starts_with(package)) definitions().define(env, type);
  }
}

void wireModules(JNIEnv* env) {
  const LocalFrame frame(env);
  jobject base = env->GetModule(bootClass(env, "java/lang/Object"));
  jobject ours = env->GetModule(bootClass(env, "sunda/runtime/Work"));
  check(jvmti()->AddModuleReads(base, ours), "AddModuleReads");
  for (const char* package : kInternalPackages) {
    check(jvmti()->AddModuleExports(base, package, ours), "AddModuleExports");
  }
}

}  // namespace

void defineEarly(JNIEnv* env, std::string_view name) {
  const EmbeddedClass* type = embedded(name);
  if (!type || !definitions().define(env, *type)) throw JvmError(fmt::format("cannot define {}", name));
}

void defineRuntimeClasses(JNIEnv* env) {
  // Defining a class checks its access to its supertypes, which may lie in the other module.
  definitions().define(env, *embedded("sunda/runtime/Work"));
  wireModules(env);
  for (const EmbeddedClass& type : classTable()) {
    if (!type.name.starts_with(kSubstitutesPackage) && !type.name.starts_with(kEventsPackage))
      definitions().define(env, type);
  }
}

void defineEventClasses(JNIEnv* env) { definePackage(env, kEventsPackage); }

bool defineSubstitute(JNIEnv* env, std::string_view name) {
  if (name.starts_with(translation::kClassPrefix)) {
    definitions().define(env, *embedded(translation::kInstructions));
    defineTranslation(env, name);
    return true;
  }
  const EmbeddedClass* wanted = embedded(name);
  if (!wanted) return false;
  // All at once: when an item resumes inside one, the JVM must find the others.
  definePackage(env, kSubstitutesPackage);
  return definitions().define(env, *wanted);
}

}  // namespace sunda::jni
