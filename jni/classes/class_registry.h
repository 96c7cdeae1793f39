// Interning of classes. A class's record is its mirror's JVMTI tag, and holds the mirror weakly, so loaders can be
// unloaded. A record is freed some time after that, unless it is still shared. No lock is held while Java code runs.
#pragma once

#include <jni.h>

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "bytecode/class_file.h"
#include "bytecode/classes.h"
#include "jni/hotspot/vm_structs.h"

namespace sunda::jni {

/// Every Class that JvmClasses gives out is one of these.
struct LiveClass : Class, std::enable_shared_from_this<LiveClass> {
  LiveClass() = default;
  LiveClass(const LiveClass&) = delete;
  LiveClass& operator=(const LiveClass&) = delete;
  /// On a Java thread.
  ~LiveClass();

  jweak mirror = nullptr;
  vm::Address klass = nullptr;
  jint redefinitions = 0;  ///< The mirror's count when this was read.
  /// All that this record points to, directly or not. The JVM keeps them for as long as this class.
  std::vector<std::shared_ptr<const LiveClass>> referents;
  std::vector<jfieldID> fieldIds;
  std::vector<jmethodID> methodIds;

  /// What is read at first use.
  struct Cache {
    std::mutex mutex;
    std::unique_ptr<const ClassConstants> constants;
    std::map<const Method*, MethodBody> bodies;
    std::map<uint16_t, jweak> strings;
    std::map<uint16_t, std::shared_ptr<const LiveClass>> lambdaClasses;
  };
  mutable Cache cache;
};

inline const LiveClass& live(const Class& type) { return static_cast<const LiveClass&>(type); }

/// Links the class, but does not initialise it. If linking fails, the record has no members.
[[nodiscard]] const LiveClass& intern(JNIEnv* env, jclass mirror);

/// Whether nothing that the record describes has been redefined since. The caller must hold the mirror.
[[nodiscard]] bool isCurrent(JNIEnv* env, const LiveClass& type);

/// Whether the class has one of the JVMTI_CLASS_STATUS bits, or is an array class.
[[nodiscard]] bool hasStatus(jclass mirror, jint status);

}  // namespace sunda::jni
