#include "jni/classes/class_registry.h"

#include <algorithm>
#include <bit>

#include "jni/hotspot/heap_layout.h"
#include "jni/support/jni_support.h"
#include "jni/support/jvmti_memory.h"

namespace sunda::jni {
namespace {

/// The members of java.lang.Class that this file uses.
struct Mirrors {
  explicit Mirrors(JNIEnv* env)
      : type(bootClass(env, "java/lang/Class")),
        object(bootClass(env, "java/lang/Object")),
        redefinitions(fieldId(env, type, "classRedefinedCount", "I")),
        componentType(fieldId(env, type, "componentType", "Ljava/lang/Class;")),
        declaredFields(methodId(env, type, "getDeclaredFields0", "(Z)[Ljava/lang/reflect/Field;")) {}

  jclass type;
  jclass object;
  /// HotSpot counts here for reflection's caches. Watching ClassFileLoadHook instead would slow all class loading.
  jfieldID redefinitions;
  jfieldID componentType;
  jmethodID declaredFields;
};

const Mirrors& mirrors(JNIEnv* env) {
  static const Mirrors members(env);
  return members;
}

std::mutex tagging;

jlong tagOf(jobject object) {
  jlong tag = 0;
  check(jvmti()->GetTag(object, &tag), "GetTag");
  return tag;
}

const LiveClass* currentRecord(JNIEnv* env, jclass mirror) {
  const auto* record = std::bit_cast<const LiveClass*>(tagOf(mirror));
  return record && isCurrent(env, *record) ? record : nullptr;
}

const void* loaderIdentity(jclass mirror) {
  jobject loader = nullptr;
  check(jvmti()->GetClassLoader(mirror, &loader), "GetClassLoader");
  if (!loader) return nullptr;
  static jlong loaders = 0;
  const std::lock_guard lock(tagging);
  if (tagOf(loader) == 0) check(jvmti()->SetTag(loader, ++loaders), "SetTag");
  return std::bit_cast<const void*>(tagOf(loader));
}

bool link(JNIEnv* env, jclass mirror) {
  if (hasStatus(mirror, JVMTI_CLASS_STATUS_PREPARED)) return true;
  // Reflection links first. It may then fail to load a field's type, which does not matter here.
  env->CallObjectMethod(mirror, mirrors(env).declaredFields, JNI_TRUE);
  env->ExceptionClear();
  return hasStatus(mirror, JVMTI_CLASS_STATUS_PREPARED);
}

void readName(LiveClass& type, jclass mirror) {
  JvmtiMemory<char> signature;
  check(jvmti()->GetClassSignature(mirror, &signature.data, nullptr), "GetClassSignature");
  type.name = classNameIn(signature.data);
  // JVMTI writes a dot before a hidden class's suffix, where the class's own constant pool has a plus.
  type.hidden = type.name.find('.') != std::string::npos && !type.name.starts_with('[');
  std::ranges::replace(type.name, '.', '+');

  JvmtiMemory<char> source;
  const jvmtiError error = jvmti()->GetSourceFileName(mirror, &source.data);
  if (error == JVMTI_ERROR_ABSENT_INFORMATION) return;
  check(error, "GetSourceFileName");
  type.sourceFile = source.data;
}

const LiveClass* refer(JNIEnv* env, LiveClass& from, jclass mirror) {
  const LiveClass& to = intern(env, mirror);
  auto add = [&](const std::shared_ptr<const LiveClass>& referent) {
    if (std::ranges::count(from.referents, referent) == 0) from.referents.push_back(referent);
  };
  add(to.shared_from_this());
  std::ranges::for_each(to.referents, add);
  return &to;
}

void readInterfaces(JNIEnv* env, LiveClass& type, jclass mirror) {
  JvmtiMemory<jclass> interfaces;
  check(jvmti()->GetImplementedInterfaces(mirror, &interfaces.count, &interfaces.data), "GetImplementedInterfaces");
  expectLocals(env, interfaces.count);
  for (jclass parent : interfaces.items()) type.interfaces.push_back(refer(env, type, parent));
}

void readFields(LiveClass& type, jclass mirror) {
  JvmtiMemory<jfieldID> ids;
  check(jvmti()->GetClassFields(mirror, &ids.count, &ids.data), "GetClassFields");
  for (jfieldID id : ids.items()) {
    JvmtiMemory<char> name;
    JvmtiMemory<char> descriptor;
    jint modifiers = 0;
    check(jvmti()->GetFieldName(mirror, id, &name.data, &descriptor.data, nullptr), "GetFieldName");
    check(jvmti()->GetFieldModifiers(mirror, id, &modifiers), "GetFieldModifiers");
    const AccessFlags flags{static_cast<uint16_t>(modifiers)};
    type.fields.push_back(
        {&type, name.data, descriptor.data, flags, typeOf(descriptor.data), offsetOf(id, flags.isStatic())});
    type.fieldIds.push_back(id);
  }
}

void readMethods(LiveClass& type, jclass mirror) {
  JvmtiMemory<jmethodID> ids;
  check(jvmti()->GetClassMethods(mirror, &ids.count, &ids.data), "GetClassMethods");
  std::map<std::pair<std::string, std::string>, jmethodID> sorted;  // HotSpot's own order differs from run to run.
  for (jmethodID id : ids.items()) {
    JvmtiMemory<char> name;
    JvmtiMemory<char> descriptor;
    check(jvmti()->GetMethodName(id, &name.data, &descriptor.data, nullptr), "GetMethodName");
    sorted[{name.data, descriptor.data}] = id;
  }
  for (const auto& [key, id] : sorted) {
    jint modifiers = 0;
    check(jvmti()->GetMethodModifiers(id, &modifiers), "GetMethodModifiers");
    type.methods.push_back({&type, key.first, key.second, {static_cast<uint16_t>(modifiers)}});
    type.methodIds.push_back(id);
  }
}

std::shared_ptr<LiveClass> readClass(JNIEnv* env, jclass mirror) {
  const LocalFrame frame(env);
  auto type = std::make_shared<LiveClass>();
  type->redefinitions = env->GetIntField(mirror, mirrors(env).redefinitions);
  readName(*type, mirror);
  jint modifiers = 0;
  check(jvmti()->GetClassModifiers(mirror, &modifiers), "GetClassModifiers");
  type->flags.bits = static_cast<uint16_t>(modifiers);
  type->loader = loaderIdentity(mirror);
  type->klass = klassOf(env, mirror);
  type->classWord = classWordOf(type->klass);
  if (jclass super = type->flags.isInterface() ? mirrors(env).object : env->GetSuperclass(mirror)) {
    type->super = refer(env, *type, super);
  }
  if (type->name.starts_with('[')) {
    type->elementType = typeOf(type->name.substr(1));
    if (type->elementType == Type::Reference) {
      type->elementClass =
          refer(env, *type, static_cast<jclass>(env->GetObjectField(mirror, mirrors(env).componentType)));
    }
  } else if (link(env, mirror)) {
    readInterfaces(env, *type, mirror);
    readFields(*type, mirror);
    readMethods(*type, mirror);
  }
  return type;
}

/// The records of classes that are loaded, or were at the last sweep; those from before a redefinition too.
class Records {
 public:
  /// Returns those that it has given up.
  std::vector<std::shared_ptr<LiveClass>> add(JNIEnv* env, std::shared_ptr<LiveClass> type) {
    all_.push_back(std::move(type));
    if (all_.size() < sizeAtNextSweep_) return {};
    const auto gone =
        std::ranges::partition(all_, [&](const auto& each) { return !env->IsSameObject(each->mirror, nullptr); });
    std::vector<std::shared_ptr<LiveClass>> unloaded(gone.begin(), gone.end());
    all_.erase(gone.begin(), gone.end());
    sizeAtNextSweep_ = all_.size() + all_.size() / 8 + 16;
    return unloaded;
  }

 private:
  std::vector<std::shared_ptr<LiveClass>> all_;
  size_t sizeAtNextSweep_ = 0;
};

}  // namespace

LiveClass::~LiveClass() {
  const auto env = currentEnv();
  if (!env) return;
  (*env)->DeleteWeakGlobalRef(mirror);
  for (const auto& [index, string] : cache.strings) (*env)->DeleteWeakGlobalRef(string);
}

const LiveClass& intern(JNIEnv* env, jclass mirror) {
  if (const LiveClass* known = currentRecord(env, mirror)) return *known;
  std::shared_ptr<LiveClass> type = readClass(env, mirror);
  std::unique_lock lock(tagging);
  if (const LiveClass* known = currentRecord(env, mirror)) return *known;
  type->mirror = checked(env, env->NewWeakGlobalRef(mirror));
  check(jvmti()->SetTag(mirror, std::bit_cast<jlong>(type.get())), "SetTag");
  static Records& records = *new Records;  // Daemon threads may use it during exit.
  const auto unloaded = records.add(env, type);
  lock.unlock();
  for (const auto& each : unloaded) {
    // An interface and the class of a lambda in it would keep each other.
    const std::lock_guard cacheLock(each->cache.mutex);
    each->cache.lambdaClasses.clear();
  }
  return *type;
}

bool isCurrent(JNIEnv* env, const LiveClass& type) {
  jfieldID count = mirrors(env).redefinitions;
  auto unchanged = [&](const auto& each) { return env->GetIntField(each->mirror, count) == each->redefinitions; };
  return unchanged(&type) && std::ranges::all_of(type.referents, unchanged);
}

bool hasStatus(jclass mirror, jint status) {
  jint actual = 0;
  check(jvmti()->GetClassStatus(mirror, &actual), "GetClassStatus");
  return (actual & (status | JVMTI_CLASS_STATUS_ARRAY)) != 0;
}

}  // namespace sunda::jni
