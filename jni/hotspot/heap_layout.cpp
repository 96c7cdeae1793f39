#include "jni/hotspot/heap_layout.h"

#include <fmt/core.h>

#include <bit>

#include "jni/hotspot/image_space.h"
#include "jni/support/environment.h"
#include "jni/support/jni_support.h"

namespace sunda::jni {
namespace {

using vm::Address;
using vm::read;

uint32_t firstElementOffset(JNIEnv* env, const char* arrayClass) {
  const LocalFrame frame(env);
  const Address klass = klassOf(env, checked(env, env->FindClass(arrayClass)));
  static const size_t helperAt = vm::offsetOf({"Klass::_layout_helper"});
  static const int shift = vm::intConstant({"Klass::_lh_header_size_shift"});
  static const int mask = vm::intConstant({"Klass::_lh_header_size_mask"});
  return read<uint32_t>(klass, helperAt) >> shift & mask;
}

ObjectLayout layout;

uint64_t readHeapBase() {
  if (!vm::isOn("UseCompressedOops")) return 0;
  if (concurrentCollector()) return ImageSpace::instance().base();
  return read<uint64_t>(vm::addressOf({"CompressedOops::_base", "CompressedOops::_narrow_oop._base"}));
}

jclass unsafeClass(JNIEnv* env) {
  static jclass const type = bootClass(env, "jdk/internal/misc/Unsafe");
  return type;
}

jobject unsafe(JNIEnv* env) {
  static jobject const instance = env->NewGlobalRef(env->GetStaticObjectField(
      unsafeClass(env),
      checked(env, env->GetStaticFieldID(unsafeClass(env), "theUnsafe", "Ljdk/internal/misc/Unsafe;"))));
  return instance;
}

}  // namespace

std::optional<std::string_view> concurrentCollector() {
  static const std::string_view name = vm::isOn("UseZGC") ? "ZGC" : vm::isOn("UseShenandoahGC") ? "Shenandoah" : "";
  return name.empty() ? std::nullopt : std::optional(name);
}

void requireSupportedCollector() {
  if (const auto name = concurrentCollector()) {
    // Pinning then gives a copy, and releasing that would undo what other threads have stored.
    if (vm::isOn("CheckJNICalls")) throw JvmError(fmt::format("under {}, Sunda cannot work with -Xcheck:jni", *name));
    return;
  }
  for (const char* collector : {"UseG1GC", "UseParallelGC", "UseSerialGC", "UseEpsilonGC"}) {
    if (vm::isOn(collector)) return;
  }
  throw JvmError("Sunda does not know this JVM's collector");
}

HeapRange readHeapRange() {
  HeapRange heap{.base = readHeapBase(), .deviceBytes = options().deviceBytes, .isTracked = options().residentData};
  if (concurrentCollector()) {
    heap.start = ImageSpace::instance().addresses().start;
    heap.bytes = ImageSpace::instance().addresses().size();
    return heap;
  }
  const Address reserved =
      read<Address>(vm::addressOf({"Universe::_collectedHeap"})) + vm::offsetOf({"CollectedHeap::_reserved"});
  heap.start = read<uint64_t>(reserved, vm::offsetOf({"MemRegion::_start"}));
  heap.bytes = read<uint64_t>(reserved, vm::offsetOf({"MemRegion::_word_size"})) * sizeof(void*);
  if (vm::isOn("UseG1GC")) {
    heap.commitGranule = read<size_t>(vm::addressOf({"G1HeapRegion::GrainBytes", "HeapRegion::GrainBytes"}));
  }
  // With UseNUMA, Parallel discards pages in a collection so that they come back on another node.
  heap.discardsPages = vm::isOn("UseNUMA");
  heap.fixed = vm::sizeFlag("MinHeapSize") >= vm::sizeFlag("MaxHeapSize") && !heap.discardsPages;
  return heap;
}

const ObjectLayout& objectLayout() { return layout; }

void readObjectLayout(JNIEnv* env) {
  layout.heapBase = readHeapBase();
  if (vm::isOn("UseCompressedOops")) {
    layout.referenceShift =
        concurrentCollector()
            ? ImageSpace::kReferenceShift
            : read<int>(vm::addressOf({"CompressedOops::_shift", "CompressedOops::_narrow_oop._shift"}));
  } else {
    layout.referenceBytes = 8;
    layout.referenceShift = 0;
  }
  if (vm::isOn("UseCompactObjectHeaders")) {
    // The class is in the upper half of the mark word.
    layout.classWordOffset = 4;
    layout.classWordShift = vm::longConstant({"markWord::klass_shift"}) - 32;
  } else if (!vm::isOn("UseCompressedClassPointers")) {
    layout.classWordBytes = 8;
  }
  layout.lengthOffset = layout.classWordOffset + layout.classWordBytes;
  for (const char* arrayClass : {"[Z", "[B", "[C", "[S", "[I", "[J", "[F", "[D", "[Ljava/lang/Object;"}) {
    layout.elementOffsets.at(static_cast<size_t>(typeOf(arrayClass + 1))) = firstElementOffset(env, arrayClass);
  }
}

Address klassOf(JNIEnv* env, jclass mirror) {
  static const jlong klassAt = read<int>(vm::addressOf({"java_lang_Class::_klass_offset"}));
  // An image must not call Java, which can throw: a destructor may be making it.
  if (concurrentCollector()) return std::bit_cast<Address>(env->GetLongField(mirror, fieldAt(klassAt)));
  static jmethodID const getLong = methodId(env, unsafeClass(env), "getLong", "(Ljava/lang/Object;J)J");
  return std::bit_cast<Address>(checked(env, env->CallLongMethod(unsafe(env), getLong, mirror, klassAt)));
}

uint64_t classWordOf(Address klass) {
  static const bool compressed = vm::isOn("UseCompressedClassPointers");
  static const auto base =
      read<uint64_t>(vm::addressOf({"CompressedKlassPointers::_base", "CompressedKlassPointers::_narrow_klass._base"}));
  static const auto shift =
      read<int>(vm::addressOf({"CompressedKlassPointers::_shift", "CompressedKlassPointers::_narrow_klass._shift"}));
  const auto address = reinterpret_cast<uint64_t>(klass);
  return compressed ? (address - base) >> shift : address;
}

// Unsafe finds a field by its name alone, which obfuscated classes reuse. An instance field's identifier is its offset
// above two flag bits, and a static one's points to a JNIid.
uint32_t offsetOf(jfieldID field, bool isStatic) {
  static const size_t offsetAt = vm::offsetOf({"JNIid::_offset"});
  if (isStatic) return read<int>(reinterpret_cast<Address>(field), offsetAt);
  return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(field) >> 2);
}

jfieldID fieldAt(uint64_t offset) {
  constexpr uint64_t kOfInstance = 2;
  return reinterpret_cast<jfieldID>(offset << 2 | kOfInstance);  // NOLINT(performance-no-int-to-ptr)
}

void addToField(JNIEnv* env, jobject holder, uint32_t offset, Type type, uint64_t addend) {
  static jmethodID const addInt = methodId(env, unsafeClass(env), "getAndAddInt", "(Ljava/lang/Object;JI)I");
  static jmethodID const addLong = methodId(env, unsafeClass(env), "getAndAddLong", "(Ljava/lang/Object;JJ)J");
  if (type == Type::Int) {
    env->CallIntMethod(unsafe(env), addInt, holder, jlong{offset}, static_cast<jint>(addend));
  } else {
    env->CallLongMethod(unsafe(env), addLong, holder, jlong{offset}, static_cast<jlong>(addend));
  }
  check(env);
}

}  // namespace sunda::jni
