#include "jni/hotspot/method_flags.h"

#include <atomic>
#include <bit>

#include "jni/hotspot/vm_structs.h"
#include "jni/support/environment.h"
#include "jni/support/jni_support.h"

namespace sunda::jni {
namespace {

/// JDK 21 moved the flag from 16 bits in the Method to 32 in its constant part.
bool hasConstantFlags() { return javaVersion() >= 21; }

uint8_t* flagsOf(jmethodID id) {
  static const size_t offset = vm::offsetOf({hasConstantFlags() ? "ConstMethod::_flags._flags" : "Method::_flags"});
  const vm::Address flags = (hasConstantFlags() ? vm::constMethodOf(id) : vm::methodOf(id)) + offset;
  return const_cast<uint8_t*>(reinterpret_cast<const uint8_t*>(flags));
}

}  // namespace

uint16_t methodNumber(jmethodID method) {
  static const size_t offset = vm::offsetOf({"ConstMethod::_method_idnum"});
  return vm::read<uint16_t>(vm::constMethodOf(method), offset);
}

HiddenFlag::HiddenFlag(JNIEnv* env) {
  jclass probes = bootClass(env, "sunda/runtime/ResumeFrame$Probes");
  const uint8_t* hidden = flagsOf(staticMethodId(env, probes, "hidden", "()V"));
  const uint8_t* shown = flagsOf(staticMethodId(env, probes, "shown", "()V"));
  uint32_t difference = 0;
  for (size_t i = 0; i < (hasConstantFlags() ? 4 : 2); i++) difference |= uint32_t(hidden[i] & ~shown[i]) << 8 * i;
  if (!std::has_single_bit(difference)) throw JvmError("this JVM does not mark hidden methods as HotSpot does");
  byte_ = std::countr_zero(difference) / 8;
  mask_ = static_cast<uint8_t>(difference >> 8 * byte_);
}

const HiddenFlag& HiddenFlag::get(JNIEnv* env) {
  static const HiddenFlag flag(env);
  return flag;
}

bool HiddenFlag::isSet(jmethodID method) const { return (flagsOf(method)[byte_] & mask_) != 0; }

void HiddenFlag::set(jmethodID method, bool hidden) const {
  const std::atomic_ref flags(flagsOf(method)[byte_]);
  hidden ? flags |= mask_ : flags &= static_cast<uint8_t>(~mask_);
}

}  // namespace sunda::jni
