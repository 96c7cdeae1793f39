#pragma once

#include <algorithm>
#include <chrono>
#include <mutex>
#include <vector>

namespace sunda {

/// For how long at least one of some activities was under way. They may overlap, and lie inside each other.
class BusyTime {
 public:
  using Time = std::chrono::nanoseconds;

  /// One has just ended.
  void add(Time now, Time length) {
    const std::lock_guard lock(mutex_);
    const Time start = now - length;
    Time before{};
    for (; !marks_.empty() && marks_.back().end > start; marks_.pop_back()) {
      now = std::max(now, marks_.back().end);
      before = marks_.back().busy - (marks_.back().end - start);
    }
    if (!marks_.empty()) before = std::max(before, marks_.back().busy);
    marks_.push_back({now, std::max(before, Time{}) + now - start});
    if (marks_.size() < kMostMarks) return;
    // An activity that began long ago then gets a slightly wrong start.
    for (size_t kept = 0; kept < kMostMarks / 2; kept++) marks_[kept] = marks_[2 * kept + 1];
    marks_.resize(kMostMarks / 2);
  }

  [[nodiscard]] Time total() const {
    const std::lock_guard lock(mutex_);
    return marks_.empty() ? Time{} : marks_.back().busy;
  }

 private:
  static constexpr size_t kMostMarks = 1 << 14;

  struct Mark {
    Time end{};
    Time busy{};  ///< Until then.
  };

  mutable std::mutex mutex_;
  std::vector<Mark> marks_;
};

}  // namespace sunda
