#include "jni/classes/lambda_sites.h"

#include <string>

#include "jni/support/jni_support.h"

namespace sunda::jni {
namespace {

using Tag = ConstantPool::Tag;

/// Turns the constants of a call site into objects, through sunda.agent.LambdaSite.
class Site {
 public:
  Site(JNIEnv* env, jclass caller, const ConstantPool& pool) : env_(env), pool_(pool) {
    // Through JNI, which checks no access, this gives what MethodHandles.lookup() would give the caller itself.
    static jclass const lookups = bootClass(env, "java/lang/invoke/MethodHandles$Lookup");
    static jmethodID const newLookup = methodId(env, lookups, "<init>", "(Ljava/lang/Class;)V");
    static jmethodID const newSite = methodId(env, type(), "<init>", "(Ljava/lang/invoke/MethodHandles$Lookup;)V");
    site_ = checked(env, env->NewObject(type(), newSite, checked(env, env->NewObject(lookups, newLookup, caller))));
  }

  /// False for a constant that LambdaMetafactory does not take.
  bool addArgument(uint16_t index) {
    const LocalFrame frame(env_);
    switch (pool_.tag(index)) {
      case Tag::Integer: call("addInt", "(I)V", static_cast<jint>(pool_.constant(index).bits)); return true;
      case Tag::Class: call("addClass", "(Ljava/lang/String;)V", string(pool_.text(index))); return true;
      case Tag::MethodType: call("addMethodType", "(Ljava/lang/String;)V", string(pool_.text(index))); return true;
      case Tag::MethodHandle: {
        const auto [kind, member] = pool_.links(index);
        const Constant target = pool_.constant(member);
        call("addMethodHandle", "(ILjava/lang/String;Ljava/lang/String;Ljava/lang/String;)V", jint{kind},
             string(target.className), string(target.name), string(target.descriptor));
        return true;
      }
      default: return false;
    }
  }

  jobject link(bool alternative, const Constant& site) {
    jmethodID method = methodId(env_, type(), "link", "(ZLjava/lang/String;Ljava/lang/String;)Ljava/lang/Class;");
    return checked(env_,
                   env_->CallObjectMethod(site_, method, alternative, string(site.name), string(site.descriptor)));
  }

 private:
  jclass type() {
    static jclass const sites = bootClass(env_, "sunda/agent/LambdaSite");
    return sites;
  }

  jstring string(std::string_view text) { return checked(env_, env_->NewStringUTF(std::string(text).c_str())); }

  void call(const char* name, const char* descriptor, auto... arguments) {
    env_->CallVoidMethod(site_, methodId(env_, type(), name, descriptor), arguments...);
    check(env_);
  }

  JNIEnv* env_;
  const ConstantPool& pool_;
  jobject site_;
};

}  // namespace

jclass spinLambdaClass(JNIEnv* env, jclass caller, const ClassConstants& constants, uint16_t index) {
  const ConstantPool& pool = constants.pool;
  if (pool.tag(index) != Tag::InvokeDynamic) return nullptr;
  const BootstrapMethod& bootstrap = constants.bootstrapMethods.at(pool.links(index).first);
  const Constant factory = pool.constant(pool.links(bootstrap.handle).second);
  if (factory.className != "java/lang/invoke/LambdaMetafactory") return nullptr;
  LocalFrame frame(env);
  try {
    Site site(env, caller, pool);
    for (const uint16_t argument : bootstrap.arguments) {
      if (!site.addArgument(argument)) return nullptr;
    }
    return static_cast<jclass>(frame.leaveWith(site.link(factory.name == "altMetafactory", pool.constant(index))));
  } catch (const PendingException&) {
    // The site becomes an exit, so the JVM raises this error itself if an item gets there.
    env->ExceptionClear();
    return nullptr;
  }
}

}  // namespace sunda::jni
