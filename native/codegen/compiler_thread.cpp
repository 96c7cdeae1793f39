// LLVM 19 forgets this in its thread.h.
#include <utility>

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/thread.h>
#include <unistd.h>

#include <future>
#include <mutex>
#include <shared_mutex>

#include "codegen/codegen.h"

namespace sunda::codegen {
namespace {

constexpr unsigned kStackBytes = 64U << 20;

thread_local std::promise<void>* outcome = nullptr;

[[noreturn]] void park(void* /*data*/, const char* reason, bool /*diagnose*/) {
  if (outcome) outcome->set_exception(std::make_exception_ptr(Declined(std::string("LLVM failed: ") + reason)));
  for (;;) pause();
}

}  // namespace

void onCompilerThread(const std::function<void()>& task, bool setsOptions) {
  if (outcome) return task();
  static std::shared_mutex& options = *new std::shared_mutex;
  const auto alone = setsOptions ? std::unique_lock(options) : std::unique_lock<std::shared_mutex>();
  const auto beside = setsOptions ? std::shared_lock<std::shared_mutex>() : std::shared_lock(options);
  static std::once_flag installed;
  std::call_once(installed, [] { llvm::install_fatal_error_handler(park); });

  auto promise = std::make_shared<std::promise<void>>();
  std::future<void> done = promise->get_future();
  llvm::thread(std::optional(kStackBytes), [promise, &task] {
    outcome = promise.get();
    try {
      task();
      promise->set_value();
    } catch (...) {
      promise->set_exception(std::current_exception());
    }
  }).detach();
  done.get();
}

}  // namespace sunda::codegen
