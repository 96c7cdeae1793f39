#include "jni/resume/handle_pool.h"

#include <algorithm>
#include <mutex>

namespace sunda::jni {
namespace {

/// In all idle sets together, since every collection visits every handle.
constexpr size_t kMostKept = 3 << 18;

struct Pool {
  std::mutex mutex;
  std::vector<std::vector<Global>> idle;
  size_t kept = 0;
};

/// Never destroyed: the JVM is gone by then.
Pool& pool() {
  static Pool& pool = *new Pool;
  return pool;
}

jobject filler(JNIEnv* env) {
  static jclass const filler = bootClass(env, "java/lang/Object");
  return filler;
}

}  // namespace

Handles::Handles(JNIEnv* env) : env_(env), filler_(filler(env)) {
  const std::scoped_lock lock(pool().mutex);
  if (pool().idle.empty()) return;
  handles_ = std::move(pool().idle.back());
  pool().idle.pop_back();
  pool().kept -= handles_.size();
}

Handles::~Handles() {
  if (handles_.size() > kMostKept) handles_.resize(kMostKept);
  if (claimed_ > 0) {
    const HeapAccess heap(env_);
    const Reference filler = heap.read(filler_);
    for (size_t i = 0; i < std::min(claimed_, handles_.size()); i++) heap.write(handles_[i], filler);
  }
  const std::scoped_lock lock(pool().mutex);
  if (pool().kept + handles_.size() > kMostKept) return;
  pool().kept += handles_.size();
  pool().idle.push_back(std::move(handles_));
}

void Handles::reserve(size_t count) {
  while (handles_.size() < count) handles_.emplace_back(env_, filler_);
}

bool Handles::claim(size_t count) {
  if (count > handles_.size()) return false;
  claimed_ = std::max(claimed_, count);
  return true;
}

void Handles::write(size_t first, std::span<const Reference> references, const HeapAccess& heap) const {
  for (const Reference reference : references) heap.write(handles_[first++], reference);
}

}  // namespace sunda::jni
