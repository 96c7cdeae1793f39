#include "jni/classes/jvm_classes.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "bytecode/linking.h"
#include "jni/classes/class_registry.h"
#include "jni/classes/embedded_classes.h"
#include "jni/classes/lambda_sites.h"
#include "jni/hotspot/class_metadata.h"
#include "jni/support/environment.h"
#include "jni/support/jni_support.h"
#include "jni/support/jvmti_memory.h"

namespace sunda::jni {
namespace {

/// Callers know nothing of Java exceptions.
template <class Action>
decltype(auto) withoutJavaExceptions(JNIEnv* env, Action action) {
  try {
    return action();
  } catch (const PendingException&) {
    throw JvmError(takeException(env));
  }
}

/// Keeps a class from being unloaded.
class Held {
 public:
  Held(JNIEnv* env, const Class& type)
      : frame_(env), mirror_(static_cast<jclass>(env->NewLocalRef(live(type).mirror))) {
    if (!mirror_) throw JvmError(fmt::format("{} was unloaded", displayName(type)));
  }

  [[nodiscard]] jclass mirror() const { return mirror_; }

 private:
  LocalFrame frame_;
  jclass mirror_;
};

/// A redefinition renumbers the pool, so parts of two versions must never be mixed.
template <class Read>
auto readUnchanged(JNIEnv* env, const Class& type, Read read) {
  const Held held(env, type);
  if (isCurrent(env, live(type))) {
    auto result = read(held.mirror());
    if (isCurrent(env, live(type))) return result;
  }
  throw JvmError(fmt::format("{} was redefined", displayName(type)));
}

/// May leave an exception pending.
jclass forName(JNIEnv* env, std::string_view name, bool initialise, jobject loader) {
  static jclass const type = bootClass(env, "java/lang/Class");
  static jmethodID const method =
      staticMethodId(env, type, "forName", "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
  std::string dotted(name);
  std::ranges::replace(dotted, '/', '.');
  jstring text = checked(env, env->NewStringUTF(dotted.c_str()));
  return static_cast<jclass>(env->CallStaticObjectMethod(type, method, text, initialise, loader));
}

jfieldID fieldIdOf(const Field& field) { return live(*field.owner).fieldIds[&field - field.owner->fields.data()]; }

}  // namespace

const Class* JvmClasses::find(const Class* from, std::string_view name) {
  if (from && from->name == name) return from;  // No loader knows a hidden class by name.
  return withoutJavaExceptions(env_, [&]() -> const Class* {
    const LocalFrame frame(env_);
    jobject loader = nullptr;
    if (from && from->loader) {
      jclass asker = static_cast<jclass>(env_->NewLocalRef(live(*from).mirror));
      if (!asker) return nullptr;
      check(jvmti()->GetClassLoader(asker, &loader), "GetClassLoader");
    } else if (name.starts_with(kSubstitutesPackage) && !defineSubstitute(env_, name)) {
      return nullptr;
    }
    jclass found = forName(env_, name, false, loader);
    env_->ExceptionClear();  // The use becomes an exit, so the JVM raises this error itself if an item gets there.
    if (!found) return nullptr;
    const Class& type = classFor(found);
    return hasStatus(found, JVMTI_CLASS_STATUS_PREPARED) ? &type : nullptr;
  });
}

bool JvmClasses::isInitialised(const Class& type) {
  return hasStatus(Held(env_, type).mirror(), JVMTI_CLASS_STATUS_INITIALIZED);
}

void JvmClasses::initialise(const Class& type) {
  withoutJavaExceptions(env_, [&] {
    const Held held(env_, type);
    jobject loader = nullptr;
    check(jvmti()->GetClassLoader(held.mirror(), &loader), "GetClassLoader");
    forName(env_, type.name, true, loader);
    check(env_);
  });
}

const ClassConstants& JvmClasses::constants(const Class& type) {
  LiveClass::Cache& cache = live(type).cache;
  const std::lock_guard lock(cache.mutex);
  if (!cache.constants) {
    cache.constants = std::make_unique<ClassConstants>(
        readUnchanged(env_, type, [&](jclass mirror) { return readConstants(mirror, live(type).klass); }));
  }
  return *cache.constants;
}

const MethodBody* JvmClasses::code(const Method& method) {
  if (method.flags.isNative() || method.flags.isAbstract()) return nullptr;
  (void)constants(*method.owner);
  LiveClass::Cache& cache = live(*method.owner).cache;
  const std::lock_guard lock(cache.mutex);
  if (!cache.bodies.contains(&method)) {
    cache.bodies.emplace(&method, readUnchanged(env_, *method.owner, [&](jclass) { return readBody(idOf(method)); }));
  }
  return &cache.bodies.at(&method);
}

Constant JvmClasses::constant(const Method& method, uint16_t index) {
  return constants(*method.owner).pool.constant(index);
}

const Class* JvmClasses::lambdaClass(const Method& method, uint16_t index) {
  return withoutJavaExceptions(env_, [&]() -> const Class* {
    const Held caller(env_, *method.owner);
    LiveClass::Cache& cache = live(*method.owner).cache;
    std::unique_lock lock(cache.mutex);
    if (!cache.lambdaClasses.contains(index)) {
      lock.unlock();
      jclass spun = spinLambdaClass(env_, caller.mirror(), constants(*method.owner), index);
      if (!spun) return nullptr;
      const LiveClass& type = intern(env_, spun);
      lock.lock();
      cache.lambdaClasses.emplace(index, type.shared_from_this());
    }
    const LiveClass& type = *cache.lambdaClasses.at(index);
    lock.unlock();
    // The caller's loader keeps the class. Its record is new if its interface was redefined.
    return &classFor(Held(env_, type).mirror());
  });
}

std::vector<const Class*> JvmClasses::loadedSubtypes(const Class& type, size_t most) {
  const Held parent(env_, type);
  const LocalFrame frame(env_);
  JvmtiMemory<jclass> loaded;
  check(jvmti()->GetLoadedClasses(&loaded.count, &loaded.data), "GetLoadedClasses");
  expectLocals(env_, handles_ + loaded.count);
  std::vector<const Class*> found;
  for (jclass each : loaded.items()) {
    if (env_->IsAssignableFrom(each, parent.mirror()) == JNI_FALSE) continue;
    if (!hasStatus(each, JVMTI_CLASS_STATUS_INITIALIZED)) continue;
    const Class& subtype = classFor(each);
    if (!subtype.flags.isAbstract()) found.push_back(&subtype);
    if (found.size() > most) return {};
  }
  // The JVM's order differs from run to run, and the cache's key must not.
  std::ranges::sort(found, {}, &Class::name);
  return found;
}

const Class* JvmClasses::mirroredBy(Object mirror) {
  auto* type = static_cast<jclass>(handleOf(mirror));
  return hasStatus(type, JVMTI_CLASS_STATUS_PREPARED) ? &classFor(type) : nullptr;
}

Object JvmClasses::mirror(const Class& type) {
  jclass held = mirrorEvenIfRedefined(type);
  return held && isCurrent(env_, live(type)) ? objectOf(held) : nullptr;
}

jclass JvmClasses::mirrorEvenIfRedefined(const Class& type) {
  return static_cast<jclass>(handleOf(keep(env_->NewLocalRef(live(type).mirror))));
}

std::optional<std::vector<std::string_view>> JvmClasses::typeSwitchLabels(const Method& method, uint16_t index) {
  const ConstantPool& pool = constants(*method.owner).pool;
  const BootstrapMethod& bootstrap = constants(*method.owner).bootstrapMethods.at(pool.links(index).first);
  const Constant factory = pool.constant(pool.links(bootstrap.handle).second);
  if (factory.className != "java/lang/runtime/SwitchBootstraps" || factory.name != "typeSwitch") return std::nullopt;
  std::vector<std::string_view> labels;
  for (const uint16_t label : bootstrap.arguments) {
    if (pool.tag(label) != ConstantPool::Tag::Class) return std::nullopt;
    labels.push_back(pool.text(label));
  }
  return labels;
}

Object JvmClasses::string(const Method& method, uint16_t index) {
  const ConstantPool& pool = constants(*method.owner).pool;
  if (pool.tag(index) == ConstantPool::Tag::InvokeDynamic) {
    // A concatenation stands for its recipe, unless further constants go with that.
    const BootstrapMethod& bootstrap = constants(*method.owner).bootstrapMethods.at(pool.links(index).first);
    const Constant factory = pool.constant(pool.links(bootstrap.handle).second);
    const bool hasRecipe =
        factory.className == "java/lang/invoke/StringConcatFactory" && bootstrap.arguments.size() == 1;
    return hasRecipe ? string(method, bootstrap.arguments.front()) : nullptr;
  }
  LiveClass::Cache& cache = live(*method.owner).cache;
  const std::lock_guard lock(cache.mutex);
  jweak& known = cache.strings[index];
  if (jobject string = env_->NewLocalRef(known)) return keep(string);
  return withoutJavaExceptions(env_, [&] {
    static jmethodID const intern =
        methodId(env_, bootClass(env_, "java/lang/String"), "intern", "()Ljava/lang/String;");
    LocalFrame frame(env_);
    jstring fresh = checked(env_, env_->NewStringUTF(std::string(pool.text(index)).c_str()));
    jobject interned = checked(env_, env_->CallObjectMethod(fresh, intern));
    if (jweak cleared = std::exchange(known, checked(env_, env_->NewWeakGlobalRef(interned)))) {
      env_->DeleteWeakGlobalRef(cleared);
    }
    return keep(frame.leaveWith(interned));
  });
}

const Class& JvmClasses::classOf(Object object) {
  jclass mirror = env_->GetObjectClass(handleOf(object));
  const Class& type = classFor(mirror);
  env_->DeleteLocalRef(mirror);
  return type;
}

const Class& JvmClasses::classFor(jclass mirror) {
  const LiveClass& type = withoutJavaExceptions(env_, [&]() -> const LiveClass& { return intern(env_, mirror); });
  if (keeper_) keeper_(type.shared_from_this());
  return type;
}

Object JvmClasses::referenceIn(Object holder, const Field& field) {
  jobject from = handleOf(holder);
  return keep(field.flags.isStatic() ? env_->GetStaticObjectField(static_cast<jclass>(from), fieldIdOf(field))
                                     : env_->GetObjectField(from, fieldIdOf(field)));
}

uint64_t JvmClasses::primitiveIn(Object holder, const Field& field) {
  auto get = [&](auto ofInstance, auto ofClass) {
    return field.flags.isStatic() ? (env_->*ofClass)(static_cast<jclass>(handleOf(holder)), fieldIdOf(field))
                                  : (env_->*ofInstance)(handleOf(holder), fieldIdOf(field));
  };
  switch (field.type) {
    case Type::Boolean: return get(&JNIEnv::GetBooleanField, &JNIEnv::GetStaticBooleanField);
    case Type::Byte: return get(&JNIEnv::GetByteField, &JNIEnv::GetStaticByteField);
    case Type::Char: return get(&JNIEnv::GetCharField, &JNIEnv::GetStaticCharField);
    case Type::Short: return get(&JNIEnv::GetShortField, &JNIEnv::GetStaticShortField);
    case Type::Int: return get(&JNIEnv::GetIntField, &JNIEnv::GetStaticIntField);
    case Type::Long: return get(&JNIEnv::GetLongField, &JNIEnv::GetStaticLongField);
    case Type::Float: return std::bit_cast<uint32_t>(get(&JNIEnv::GetFloatField, &JNIEnv::GetStaticFloatField));
    case Type::Double: return std::bit_cast<uint64_t>(get(&JNIEnv::GetDoubleField, &JNIEnv::GetStaticDoubleField));
    default: throw JvmError(fmt::format("{}.{} is not primitive", displayName(*field.owner), field.name));
  }
}

int32_t JvmClasses::lengthOf(Object array) { return env_->GetArrayLength(static_cast<jarray>(handleOf(array))); }

bool JvmClasses::isSame(Object one, Object other) {
  return env_->IsSameObject(handleOf(one), handleOf(other)) != JNI_FALSE;
}

Object JvmClasses::elementOf(Object array, int32_t index) {
  return withoutJavaExceptions(env_, [&] {
    static jclass const objects = bootClass(env_, "[Ljava/lang/Object;");
    if (env_->IsInstanceOf(handleOf(array), objects) != JNI_FALSE)
      return keep(checked(env_, env_->GetObjectArrayElement(static_cast<jobjectArray>(handleOf(array)), index)));
    static jclass const arrays = bootClass(env_, "java/lang/reflect/Array");
    static jmethodID const get = staticMethodId(env_, arrays, "get", "(Ljava/lang/Object;I)Ljava/lang/Object;");
    return keep(checked(env_, env_->CallStaticObjectMethod(arrays, get, handleOf(array), index)));
  });
}

jmethodID JvmClasses::idOf(const Method& method) {
  return live(*method.owner).methodIds[&method - method.owner->methods.data()];
}

Object JvmClasses::keep(jobject local) {
  expectLocals(env_, ++handles_);
  return objectOf(local);
}

}  // namespace sunda::jni
