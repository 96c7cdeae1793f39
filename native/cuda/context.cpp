#include "cuda/context.h"

#include <algorithm>
#include <array>

#include "runtime/device/device.h"

namespace sunda::cuda {
namespace {

/// After these, the driver fails every call for the rest of the process: it is shutting down, memory is corrupt, a
/// kernel has faulted or timed out, the context is gone, or the process has been cut off from the GPU.
constexpr std::array kLastingErrors{4, 214, 220, 226, 700, 702, 709, 710, 714, 715, 716, 717, 718, 719, 810, 911, 999};

}  // namespace

Context::Context(std::shared_ptr<const Api> api, int device) : api(*api), device(device), owner_(std::move(api)) {
  const Status status = owner_->retainContext.function(&handle_, device);
  if (status != Status::Success) fail(owner_->retainContext.name, status);
}

// The context is left to the process's end if the driver will not take it back.
Context::~Context() {
  catchUp();
  api.releaseContext.function(device);
}

Context::Undo Context::exclusively(Undo undo) {
  return {undo.release(), [this, plain = undo.get_deleter()](void* token) {
            const Exclusive quiet(*this);
            plain(token);
          }};
}

Context::Undo Context::eventually(Undo undo) {
  return {undo.release(), [this, plain = undo.get_deleter()](void* token) {
            std::unique_lock lock(mutex_);
            putOff_.emplace_back(token, plain);
            const bool idle = running_ == 0;
            lock.unlock();
            if (idle) catchUp();
          }};
}

bool Context::catchUp() {
  if (const std::lock_guard lock(mutex_); putOff_.empty()) return false;
  const Exclusive quiet(*this);
  std::vector<Undo> due;
  const std::lock_guard lock(mutex_);
  due.swap(putOff_);
  return !due.empty();
}

void Context::provideStack(size_t bytes) {
  const std::lock_guard lock(stackMutex_);
  size_t present = 0;
  (*this)(api.limit, &present, kStackLimit);
  if (present != stackBytes_) usualStackBytes_ = present;  // The driver's default, or another library's choice.
  if (bytes > present) {
    (*this)(api.setLimit, kStackLimit, roundUp(bytes, 1024));
    (*this)(api.limit, &present, kStackLimit);
  }
  stackBytes_ = std::max(present, bytes);
}

void Context::shrinkIdleStack() {
  if (const std::lock_guard lock(mutex_); stackBytes_ <= usualStackBytes_ || !stackIdle_.age() || running_ > 0) return;
  const Exclusive quiet(*this);
  const std::lock_guard lock(stackMutex_);
  size_t present = 0;
  if (attempt(api.limit, &present, kStackLimit) != Status::Success || present != stackBytes_) return;
  if (attempt(api.setLimit, kStackLimit, usualStackBytes_) == Status::Success) stackBytes_ = usualStackBytes_.load();
}

void Context::fail(const char* call, Status status, const std::string& detail) {
  std::string message = api.describe(call, status) + (detail.empty() ? "" : ": " + detail);
  if (std::ranges::count(kLastingErrors, static_cast<int>(status)) > 0) retire(message);
  const std::lock_guard lock(mutex_);
  if (retired_ && firstFault_ != message) message += ", after " + firstFault_;
  throw DeviceError(message);
}

void Context::retire(const std::string& cause) {
  const std::lock_guard lock(mutex_);
  if (!retired_.exchange(true)) firstFault_ = cause;
}

Context::Running::Running(Context& context, size_t stackBytes) : context_(context) {
  std::unique_lock lock(context_.mutex_);
  for (;; lock.lock()) {
    context_.changed_.wait(lock, [this] { return context_.exclusive_ == 0; });
    if (stackBytes > context_.usualStackBytes_) context_.stackIdle_.end();
    if (stackBytes <= context_.stackBytes_) break;
    lock.unlock();
    const Exclusive quiet(context_);
    context_.provideStack(stackBytes);
  }
  context_.running_++;
}

Context::Running::~Running() {
  const std::lock_guard lock(context_.mutex_);
  if (--context_.running_ == 0 && context_.exclusive_ > 0) context_.changed_.notify_all();
}

Context::Exclusive::Exclusive(Context& context) : context_(context) {
  std::unique_lock lock(context_.mutex_);
  context_.exclusive_++;
  context_.changed_.wait(lock, [this] { return context_.running_ == 0; });
}

Context::Exclusive::~Exclusive() {
  const std::lock_guard lock(context_.mutex_);
  if (--context_.exclusive_ == 0) context_.changed_.notify_all();
}

}  // namespace sunda::cuda
