#pragma once

#include <jni.h>

#include <cstdint>

namespace sunda::jni {

/// Long native work on a daemon thread, which the JVM's exit is not to wait for. HotSpot would give every thread in
/// native code 300 ms to come back.
class BackgroundWork {
 public:
  explicit BackgroundWork(JNIEnv* env);
  BackgroundWork(const BackgroundWork&) = delete;
  BackgroundWork& operator=(const BackgroundWork&) = delete;
  ~BackgroundWork();

 private:
  int32_t* state_ = nullptr;  ///< The thread's, in HotSpot. Null if this JVM does not say where that is.
};

}  // namespace sunda::jni
