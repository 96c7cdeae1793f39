#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cuda/api.h"
#include "runtime/support/idle_reaper.h"

namespace sunda::cuda {

/// A GPU's primary context, through which every call is made and checked.
class Context {
 public:
  /// Held from a launch until the kernel has ended. Each of its threads has at least that much stack.
  class Running {
   public:
    Running(Context& context, size_t stackBytes);
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running();

   private:
    Context& context_;
  };

  /// No kernel runs while this lives. Some calls wait for all kernels with the driver locked; a kernel that waits to
  /// be told to stop would then never be.
  class Exclusive {
   public:
    explicit Exclusive(Context& context);
    Exclusive(const Exclusive&) = delete;
    Exclusive& operator=(const Exclusive&) = delete;
    ~Exclusive();

   private:
    Context& context_;
  };

  /// Undoes something when it is destroyed.
  using Undo = std::unique_ptr<void, std::function<void(void*)>>;

  Context(std::shared_ptr<const Api> api, int device);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// Throws DeviceError unless the call succeeds.
  template <class... Parameters>
  void operator()(const Call<Parameters...>& call, std::type_identity_t<Parameters>... arguments) {
    static_cast<void>(unless(Status::Success, call, arguments...));
  }

  /// Likewise, but returns false for the `expected` failure.
  template <class... Parameters>
  [[nodiscard]] bool unless(Status expected, const Call<Parameters...>& call,
                            std::type_identity_t<Parameters>... arguments) {
    const Status status = attempt(call, arguments...);
    if (status != Status::Success && status != expected) fail(call.name, status);
    return status == Status::Success;
  }

  /// Leaves the thread's current context as it was, for programs that use CUDA themselves.
  template <class... Parameters>
  [[nodiscard]] Status attempt(const Call<Parameters...>& call, std::type_identity_t<Parameters>... arguments) {
    if (const Status status = api.pushContext.function(handle_); status != Status::Success) return status;
    const Status status = call.function(arguments...);
    ContextHandle popped = nullptr;
    const Status pop = api.popContext.function(&popped);
    return status == Status::Success ? pop : status;
  }

  /// A destructor cannot throw, so if the call fails it retires the device.
  template <class... Parameters>
  [[nodiscard]] Undo undo(const Call<Parameters...>& call, std::type_identity_t<Parameters>... arguments) {
    return {this, [this, call, arguments...](void*) {
              const Status status = attempt(call, arguments...);
              if (status != Status::Success) retire(api.describe(call.name, status));
            }};
  }

  /// For a call that needs Exclusive.
  [[nodiscard]] Undo exclusively(Undo undo);

  /// Likewise, for one that can be put off until no kernel happens to run, so that nobody waits for a long one.
  [[nodiscard]] Undo eventually(Undo undo);
  /// Makes the calls that were put off, and tells whether there were any.
  bool catchUp();

  /// Needs Exclusive. The driver cannot tell how deep calls go, and would otherwise grow the stack in a launch.
  void provideStack(size_t bytes);
  /// Once a round of the idle reaper. The driver holds stack for all threads that the GPU could run, which can be
  /// gigabytes.
  void shrinkIdleStack();

  [[noreturn]] void fail(const char* call, Status status, const std::string& detail = {});
  [[nodiscard]] bool retired() const { return retired_; }

  const Api& api;
  const int device;

 private:
  void retire(const std::string& cause);

  const std::shared_ptr<const Api> owner_;
  ContextHandle handle_ = nullptr;
  std::atomic<bool> retired_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string firstFault_;
  int running_ = 0;
  int exclusive_ = 0;
  std::vector<Undo> putOff_;
  IdleCounter stackIdle_;

  std::mutex stackMutex_;  ///< Several threads can have Exclusive.
  std::atomic<size_t> stackBytes_ = 0;
  std::atomic<size_t> usualStackBytes_ = 0;
};

}  // namespace sunda::cuda
