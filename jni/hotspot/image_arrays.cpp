#include "jni/hotspot/image_arrays.h"

#include <atomic>
#include <cstring>
#include <functional>
#include <span>

#include "jni/hotspot/heap_layout.h"
#include "runtime/support/atomic_copy.h"
#include "runtime/support/scope_exit.h"
#include "runtime/support/thread_pool.h"

namespace sunda::jni {
namespace {

constexpr uint64_t kTaskBytes = 256 << 10;
constexpr uint64_t kMostPinnedBytes = 32 << 20;
constexpr size_t kMostPinnedArrays = 8192;

/// Some elements of one array, on one page of the image.
struct Run {
  std::byte* heap = nullptr;
  std::byte* image = nullptr;
  uint64_t bytes = 0;
  uint32_t width = 0;

  [[nodiscard]] std::byte* twin() const { return ImageSpace::instance().twinOf(image); }
};

using Action = void (*)(const Run&);

/// Arrays that are pinned together.
class Batch {
 public:
  explicit Batch(const HeapImage& image) : image_(image) {}

  void add(Range elements) {
    if (tasks_.empty() || taskBytes_ >= kTaskBytes) {
      tasks_.push_back(pieces_.size());
      taskBytes_ = 0;
    }
    pieces_.push_back({elements, &image_.at(elements.start)});
    taskBytes_ += elements.size();
    bytes_ += elements.size();
  }

  [[nodiscard]] bool isFull() const { return bytes_ >= kMostPinnedBytes || pieces_.size() >= kMostPinnedArrays; }

  /// Without `pins`, Run::heap is of no use.
  void run(Action action, bool pins) {
    const ScopeExit end([this] { unpinAndClear(); });
    for (size_t i = 0; pins && i < pieces_.size(); i++) {
      pieces_[i].pinned =
          image_.env()->GetPrimitiveArrayCritical(static_cast<jarray>(pieces_[i].array->object), nullptr);
      if (!pieces_[i].pinned) throw std::bad_alloc();
    }
    tasks_.push_back(pieces_.size());
    ThreadPool::forEach(tasks_.size() - 1, ThreadPool::processors(), [&](size_t task) {
      for (size_t i = tasks_[task]; i < tasks_[task + 1]; i++) runPages(action, pieces_[i]);
    });
  }

 private:
  struct Piece {
    Range elements;
    const HeapImage::Copy* array = nullptr;
    void* pinned = nullptr;
  };

  void runPages(Action action, const Piece& piece) const {
    const Type type = piece.array->elementType;
    const Reference first = piece.array->reference + objectLayout().firstElement(type);
    const uint32_t width = objectLayout().sizeOf(type);
    for (Reference at = piece.elements.start; at < piece.elements.end;) {
      const Reference end = std::min(roundUp(at + 1, kPageBytes), piece.elements.end);
      action({piece.pinned ? static_cast<std::byte*>(piece.pinned) + (at - first) : nullptr, image_.address(at),
              end - at, width});
      at = end;
    }
  }

  void unpinAndClear() {
    for (const Piece& piece : pieces_) {
      if (piece.pinned)
        image_.env()->ReleasePrimitiveArrayCritical(static_cast<jarray>(piece.array->object), piece.pinned, 0);
    }
    pieces_.clear();
    tasks_.clear();
    bytes_ = 0;
  }

  const HeapImage& image_;
  std::vector<Piece> pieces_;
  std::vector<size_t> tasks_;  ///< The first piece of each.
  uint64_t taskBytes_ = 0;
  uint64_t bytes_ = 0;
};

void forEachRun(const HeapImage& image, const std::vector<Range>& elements, bool pins, Action action) {
  if (elements.empty()) return;
  Batch batch(image);
  for (const Range& range : elements) {
    for (Reference at = range.start; at < range.end; at += kTaskBytes) {
      batch.add({at, std::min(at + kTaskBytes, range.end)});
      if (batch.isFull()) batch.run(action, pins);
    }
  }
  batch.run(action, pins);
}

template <class Word>
void storeChanged(const Run& run) {
  const std::span now(reinterpret_cast<const Word*>(run.image), run.bytes / sizeof(Word));
  const auto* before = reinterpret_cast<const Word*>(run.twin());
  uint32_t changed = 0;
  for (size_t i = 0; i < now.size(); i++) changed += now[i] != before[i] ? 1 : 0;
  if (changed == now.size()) return copyWhole(run.heap, run.image, run.bytes);
  for (size_t i = 0; changed > 0 && i < now.size(); i++) {
    if (now[i] != before[i]) reinterpret_cast<volatile Word*>(run.heap)[i] = now[i];
  }
}

template <class Word>
void addChanges(const Run& run) {
  const auto* now = reinterpret_cast<const Word*>(run.image);
  const auto* before = reinterpret_cast<const Word*>(run.twin());
  for (size_t i = 0; i < run.bytes / sizeof(Word); i++) {
    if (now[i] != before[i]) std::atomic_ref(reinterpret_cast<Word*>(run.heap)[i]) += now[i] - before[i];
  }
}

}  // namespace

void copyElementsIn(const HeapImage& image, const std::vector<Range>& elements) {
  forEachRun(image, elements, true, [](const Run& run) {
    if (std::memcmp(run.image, run.heap, run.bytes) != 0) copyWhole(run.image, run.heap, run.bytes);
  });
}

void makeTwins(const HeapImage& image, const std::vector<Range>& elements) {
  forEachRun(image, elements, false, [](const Run& run) { std::memcpy(run.twin(), run.image, run.bytes); });
}

void storeChangedElements(const HeapImage& image, const std::vector<Range>& elements) {
  forEachRun(image, elements, true, [](const Run& run) {
    switch (run.width) {
      case 1: return storeChanged<uint8_t>(run);
      case 2: return storeChanged<uint16_t>(run);
      case 4: return storeChanged<uint32_t>(run);
      default: return storeChanged<uint64_t>(run);
    }
  });
}

void addChangesToElements(const HeapImage& image, const std::vector<Range>& elements) {
  forEachRun(image, elements, true,
             [](const Run& run) { run.width == 4 ? addChanges<uint32_t>(run) : addChanges<uint64_t>(run); });
}

}  // namespace sunda::jni
