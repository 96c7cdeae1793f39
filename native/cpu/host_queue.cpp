#include "cpu/host_queue.h"

#include <pthread.h>

#include <optional>
#include <thread>
#include <utility>

#include "cpu/host_driver.h"
#include "cpu/row_buffers.h"
#include "runtime/device/copy_kernel.h"
#include "runtime/support/atomic_copy.h"
#include "runtime/support/thread_pool.h"

namespace sunda::cpu {
namespace {

constexpr std::chrono::milliseconds kTick{1};
/// The watchdog stays awake between calls that follow each other closely, to spare them the cost of waking it.
constexpr int kIdleTicks = 20;

class Watchdog {
 public:
  /// Ticks while it lives.
  class Watch {
   public:
    explicit Watch(const std::function<void()>& tick) : tick_(tick) {
      const std::lock_guard lock(dog_.mutex_);
      dog_.ticks_.push_back(&tick);
      if (std::exchange(dog_.ticksLeft_, kIdleTicks) == 0) dog_.woken_.notify_one();
    }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() {
      const std::lock_guard lock(dog_.mutex_);
      std::erase(dog_.ticks_, &tick_);
    }

   private:
    Watchdog& dog_ = instance();
    const std::function<void()>& tick_;
  };

 private:
  Watchdog() {
    std::thread([this] { watch(); }).detach();
  }

  static Watchdog& instance() {
    // Never destroyed: its thread lasts as long as the process.
    static auto* const dog = new Watchdog;
    return *dog;
  }

  [[noreturn]] void watch() {
    pthread_setname_np(pthread_self(), "Sunda watchdog");
    for (;; std::this_thread::sleep_for(kTick)) {
      std::unique_lock lock(mutex_);
      if (ticks_.empty() && ticksLeft_ > 0) ticksLeft_--;
      woken_.wait(lock, [this] { return ticksLeft_ > 0; });
      for (const auto* tick : ticks_) (*tick)();
    }
  }

  std::mutex mutex_;
  std::condition_variable woken_;
  std::vector<const std::function<void()>*> ticks_;
  int ticksLeft_ = 0;
};

}  // namespace

void HostQueue::copy(Direction /*direction*/, uint64_t target, uint64_t source, uint64_t bytes) {
  commands_.emplace_back(
      [=] { copyWhole(reinterpret_cast<std::byte*>(target), reinterpret_cast<const std::byte*>(source), bytes); });
}

void HostQueue::move(const MoveList& moves, uint32_t blocks) {
  commands_.emplace_back([=] { carryOut(moves, blocks); });
}

void HostQueue::launch(const Module& module, Entry entry, uint32_t threads, std::span<const uint64_t> parameters) {
  const auto& code = static_cast<const HostModule&>(module);
  const bool items = entry == Entry::Items;
  commands_.emplace_back([function = items ? code.items : code.combine, items, threads, buffers = code.usesRowBuffers,
                          words = std::vector(parameters.begin(), parameters.end())] {
    const auto* header = reinterpret_cast<const LaunchHeader*>(words.data());
    ThreadPool::forEach(threads, items ? threads : 1, [=](size_t thread) {
      if (buffers) rowBuffersOfThisThread();
      function(header, thread);
    });
  });
}

void HostQueue::wait(const std::function<void()>& tick) {
  std::optional<Watchdog::Watch> watch;
  if (tick) watch.emplace(tick);
  for (const auto& command : std::exchange(commands_, {})) command();
}

void HostQueue::raise(uint64_t address, uint32_t stop) {
  __atomic_store_n(reinterpret_cast<uint32_t*>(address), stop, __ATOMIC_RELAXED);
}

}  // namespace sunda::cpu
