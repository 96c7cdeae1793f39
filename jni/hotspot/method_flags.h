// What continuations need of HotSpot's own record of a method.
#pragma once

#include <jni.h>

#include <cstdint>

namespace sunda::jni {

/// The number by which a backtrace names the method within its class.
[[nodiscard]] uint16_t methodNumber(jmethodID method);

/// HotSpot leaves some methods out of stack traces: those of hidden classes, and the JDK's own with an annotation.
class HiddenFlag {
 public:
  /// Finds the flag at first use, as the one bit in which two methods differ. Throws JvmError if there is no such bit.
  [[nodiscard]] static const HiddenFlag& get(JNIEnv* env);

  [[nodiscard]] bool isSet(jmethodID method) const;
  void set(jmethodID method, bool hidden) const;

 private:
  explicit HiddenFlag(JNIEnv* env);

  size_t byte_ = 0;
  uint8_t mask_ = 0;
};

}  // namespace sunda::jni
