#include "jni/hotspot/heap_image.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <ranges>

#include "jni/hotspot/heap_layout.h"
#include "jni/support/environment.h"
#include "jni/support/jvmti_memory.h"
#include "kernel/profile.h"

namespace sunda::jni {
namespace {

/// Each field costs a call into the JVM, far more than most items do with it.
constexpr size_t kMostInstances = 4096;

thread_local HeapImage* currentImage = nullptr;

}  // namespace

HeapImage::HeapImage(JNIEnv* env) : env_(env), layout_(objectLayout()), frame_(env) { currentImage = this; }

HeapImage::~HeapImage() { currentImage = nullptr; }

HeapImage& HeapImage::current() { return *currentImage; }

Reference HeapImage::add(jobject object) {
  if (!object) return 0;
  jint hash = 0;
  check(jvmti()->GetObjectHashCode(object, &hash), "GetObjectHashCode");
  for (auto [entry, end] = byHash_.equal_range(hash); entry != end; ++entry) {
    if (env_->IsSameObject(entry->second->object, object) != JNI_FALSE) return entry->second->reference;
  }
  return byHash_.emplace(hash, &append(object))->second->reference;
}

HeapImage::Kind HeapImage::kindOf(jobject object) {
  jclass type = env_->GetObjectClass(object);
  for (const Kind& kind : std::views::reverse(kinds_)) {
    if (env_->IsSameObject(kind.type, type) == JNI_FALSE) continue;
    env_->DeleteLocalRef(type);
    return kind;
  }
  JvmtiMemory<char> signature;
  check(jvmti()->GetClassSignature(type, &signature.data, nullptr), "GetClassSignature");
  const Type elementType = signature.data[0] == '[' ? typeOf(signature.data + 1) : Type::Void;
  return kinds_.emplace_back(Kind{type, classWordOf(klassOf(env_, type)), elementType});
}

HeapImage::Copy& HeapImage::append(jobject object) {
  const Kind kind = kindOf(object);
  Copy copy{object, 0, kind.classWord, kind.elementType, 0, static_cast<uint32_t>(copies_.size())};
  if (kind.elementType == Type::Void) {
    if (++instances_ > kMostInstances) {
      throw Declined(fmt::format(
          "under {} its data must be arrays of primitives or rows of them, and it reaches over {} other objects",
          *concurrentCollector(), kMostInstances));
    }
    jlong bytes = 0;
    check(jvmti()->GetObjectSize(object, &bytes), "GetObjectSize");
    copy.reference = turn_.allocate(bytes) - layout_.heapBase;
    std::memset(address(copy.reference), 0, bytes);
  } else {
    copy.length = env_->GetArrayLength(static_cast<jarray>(object));
    const uint64_t bytes =
        layout_.firstElement(kind.elementType) + uint64_t{copy.length} * layout_.sizeOf(kind.elementType);
    copy.reference = turn_.allocate(bytes) - layout_.heapBase;
    put(copy.reference + layout_.lengthOffset, Type::Int, copy.length);
  }
  put(copy.reference + layout_.classWordOffset, layout_.classWordBytes == 4 ? Type::Int : Type::Long,
      kind.classWord << layout_.classWordShift);
  return copies_.emplace_back(copy);
}

const HeapImage::Copy& HeapImage::at(Reference reference) const {
  if (reference >= copies_.back().reference) return copies_.back();
  return *std::prev(std::ranges::upper_bound(copies_, reference, {}, &Copy::reference));
}

std::byte* HeapImage::address(Reference reference) const {
  return reinterpret_cast<std::byte*>(layout_.heapBase + reference);  // NOLINT(performance-no-int-to-ptr)
}

uint64_t HeapImage::load(const Copy& holder, uint64_t offset, Type type) {
  jobject object = holder.object;
  if (holder.elementType == Type::Reference && offset >= layout_.firstElement(Type::Reference)) {
    const auto index = static_cast<jsize>((offset - layout_.firstElement(Type::Reference)) / layout_.referenceBytes);
    return add(env_->GetObjectArrayElement(static_cast<jobjectArray>(object), index));
  }
  jfieldID field = fieldAt(offset);
  switch (type) {
    case Type::Reference: return add(env_->GetObjectField(object, field));
    case Type::Boolean: return env_->GetBooleanField(object, field);
    case Type::Byte: return env_->GetByteField(object, field);
    case Type::Char: return env_->GetCharField(object, field);
    case Type::Short: return env_->GetShortField(object, field);
    case Type::Int: return env_->GetIntField(object, field);
    case Type::Float: return static_cast<uint32_t>(env_->GetIntField(object, field));
    default: return env_->GetLongField(object, field);
  }
}

void HeapImage::store(const Copy& holder, uint32_t offset, Type type, uint64_t bits) const {
  jfieldID field = fieldAt(offset);
  switch (layout_.sizeOf(type)) {
    case 1: return env_->SetByteField(holder.object, field, static_cast<jbyte>(bits));
    case 2: return env_->SetShortField(holder.object, field, static_cast<jshort>(bits));
    case 4: return env_->SetIntField(holder.object, field, static_cast<jint>(bits));
    default: return env_->SetLongField(holder.object, field, static_cast<jlong>(bits));
  }
}

void HeapImage::put(Reference slot, Type type, uint64_t bits) const {
  static_assert(std::endian::native == std::endian::little);
  if (type == Type::Reference) bits >>= layout_.referenceShift;
  const uint32_t bytes = layout_.sizeOf(type);
  if (std::memcmp(address(slot), &bits, bytes) != 0) std::memcpy(address(slot), &bits, bytes);
}

}  // namespace sunda::jni
