// What the kernels of one device share. Concurrent slices share no buffer: each borrows its own from a pool.
#pragma once

#include <array>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/conveyor.h"
#include "runtime/device_memory.h"
#include "runtime/launch_shape.h"
#include "runtime/pins.h"
#include "runtime/walk.h"

namespace sunda {

template <class T>
class Pool {
 public:
  /// A slice that ends in an exception leaves what it borrowed in an unknown state, so that is destroyed.
  struct Return {
    Pool* pool;
    int exceptions = std::uncaught_exceptions();

    void operator()(T* borrowed) const {
      std::unique_ptr<T> owned(borrowed);
      if (std::uncaught_exceptions() > exceptions) return;
      const std::lock_guard lock(pool->mutex_);
      pool->idle_.push_back(std::move(owned));
    }
  };
  using Loan = std::unique_ptr<T, Return>;

  /// The one that came back last, or else a new one made of these.
  template <class... Parts>
  [[nodiscard]] Loan borrow(Parts&&... parts) {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return Loan(new T(std::forward<Parts>(parts)...), {this});
    }
    Loan loan(idle_.back().release(), {this});
    idle_.pop_back();
    return loan;
  }

  void freeIdle() {
    std::vector<std::unique_ptr<T>> idle;
    const std::lock_guard lock(mutex_);
    idle.swap(idle_);
  }

 private:
  BriefMutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
};

/// All that one chunk needs but its mirror.
struct Workspace {
  explicit Workspace(DeviceMemory& memory)
      : twin(memory),
        columns(memory),
        packed(memory),
        control(memory),
        records(memory),
        arenas(memory),
        partials(memory),
        table(memory),
        conveyor(memory.driver) {}

  std::optional<Walk> walk;
  DeviceBuffer twin;
  DeviceBuffer columns;
  DeviceBuffer packed;
  DeviceBuffer control;
  DeviceBuffer records;
  DeviceBuffer arenas;
  DeviceBuffer partials;
  DeviceBuffer table;
  Conveyor conveyor;  ///< Last, so that its queue has stopped before the buffers go.
};

struct OpenDevice {
  OpenDevice(std::shared_ptr<Driver> opened, const HeapRange& heap)
      : driver(std::move(opened)),
        heap(heap),
        traits(bounded(driver->open())),
        memory(*driver, traits, [this] { freeIdle(); }),
        pins(*driver, heap) {}

  [[nodiscard]] DriverTraits bounded(DriverTraits offered) const {
    offered.memoryBytes = std::min(offered.memoryBytes, heap.deviceBytes);
    return offered;
  }

  void freeIdle() {
    for (auto& pool : workspaces) pool.freeIdle();
    for (auto& pool : mirrors) pool.freeIdle();
  }

  const std::shared_ptr<Driver> driver;
  const HeapRange heap;
  const DriverTraits traits;
  DeviceMemory memory;
  Pins pins;
  Trails trails;
  /// By the chunk's place in its slice, so that a repeated call finds the same addresses mapped.
  std::array<Pool<MirrorSpace>, kMostChunks> mirrors;
  /// Likewise, so that it finds buffers of the right sizes.
  std::array<Pool<Workspace>, kMostChunksAtOnce> workspaces;
  std::atomic<uint64_t> slices = 0;
};

}  // namespace sunda
