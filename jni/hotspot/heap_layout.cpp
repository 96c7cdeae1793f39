#include "jni/hotspot/heap_layout.h"

#include <fmt/core.h>

#include <bit>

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
  return read<uint64_t>(vm::addressOf({"CompressedOops::_base", "CompressedOops::_narrow_oop._base"}));
}

}  // namespace

void requireSupportedCollector() {
  for (const char* collector : {"UseG1GC", "UseParallelGC", "UseSerialGC", "UseEpsilonGC"}) {
    if (vm::isOn(collector)) return;
  }
  std::string_view name = "this collector";
  if (vm::isOn("UseZGC")) name = "ZGC";
  if (vm::isOn("UseShenandoahGC")) name = "Shenandoah";
  throw JvmError(fmt::format("{} moves objects outside pauses; use G1, Parallel or Serial", name));
}

HeapRange readHeapRange() {
  const Address reserved =
      read<Address>(vm::addressOf({"Universe::_collectedHeap"})) + vm::offsetOf({"CollectedHeap::_reserved"});
  HeapRange heap;
  heap.start = read<uint64_t>(reserved, vm::offsetOf({"MemRegion::_start"}));
  heap.bytes = read<uint64_t>(reserved, vm::offsetOf({"MemRegion::_word_size"})) * sizeof(void*);
  heap.base = readHeapBase();
  if (vm::isOn("UseG1GC")) {
    heap.commitGranule = read<size_t>(vm::addressOf({"G1HeapRegion::GrainBytes", "HeapRegion::GrainBytes"}));
  }
  // With UseNUMA, Parallel discards pages in a collection so that they come back on another node.
  heap.discardsPages = vm::isOn("UseNUMA");
  heap.fixed = vm::sizeFlag("MinHeapSize") >= vm::sizeFlag("MaxHeapSize") && !heap.discardsPages;
  heap.isTracked = options().residentData;
  heap.deviceBytes = options().deviceBytes;
  return heap;
}

const ObjectLayout& objectLayout() { return layout; }

void readObjectLayout(JNIEnv* env) {
  layout.heapBase = readHeapBase();
  if (vm::isOn("UseCompressedOops")) {
    layout.referenceShift = read<int>(vm::addressOf({"CompressedOops::_shift", "CompressedOops::_narrow_oop._shift"}));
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
  static jclass const type = bootClass(env, "jdk/internal/misc/Unsafe");
  static jmethodID const getLong = methodId(env, type, "getLong", "(Ljava/lang/Object;J)J");
  static jobject const unsafe = env->NewGlobalRef(env->GetStaticObjectField(
      type, checked(env, env->GetStaticFieldID(type, "theUnsafe", "Ljdk/internal/misc/Unsafe;"))));
  return std::bit_cast<Address>(checked(env, env->CallLongMethod(unsafe, getLong, mirror, klassAt)));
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

}  // namespace sunda::jni
