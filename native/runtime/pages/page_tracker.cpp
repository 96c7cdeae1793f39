#include "runtime/pages/page_tracker.h"

#include "runtime/pages/mappings.h"
#include "runtime/pages/unseen_writes.h"

namespace sunda {
namespace {

using Verdict = ProtectionPolicy::Verdict;

/// One thread's share of a scan.
constexpr uint64_t kShareBytes = 32 << 20;
/// Each splits a mapping, and a process that has used up its mappings cannot grow its heap.
constexpr size_t kMostEnrolledOffHeap = 2048;

/// The longest run that the slice reads in these pages, as it holds the least of other objects. Empty if there is none.
Range dataIn(Range pages, const PageTracker::Demand& demand) {
  auto data = std::ranges::upper_bound(demand.data, pages.start, {},
                                       [&](const Range& each) { return each.end + demand.shift; });
  Range longest;
  for (; data != demand.data.end() && data->start + demand.shift < pages.end; ++data) {
    const Range run = overlap(shifted(*data, demand.shift), pages);
    if (run.size() > longest.size()) longest = run;
  }
  return longest;
}

}  // namespace

const std::optional<std::string>& PageTracker::refusal() {
  static const auto& reason = *new std::optional<std::string>([]() -> std::optional<std::string> {
    try {
      const WriteProtection trial;
      return std::nullopt;
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  }());
  return reason;
}

std::shared_ptr<PageTracker> PageTracker::of(Range heap) {
  static std::mutex mutex;
  static auto& latest = *new std::weak_ptr<PageTracker>;
  if (refusal()) return nullptr;
  const std::lock_guard lock(mutex);
  std::shared_ptr<PageTracker> tracker = latest.lock();
  if (!tracker || tracker->heap_ != heap) latest = tracker = std::make_shared<PageTracker>(heap);
  return tracker;
}

std::vector<Range> PageTracker::find(Search search, Range pages, uint32_t threads) const {
  if (pages.size() < 2 * kShareBytes) return (protection_.*search)(pages);
  std::vector<std::vector<Range>> shares(divideUp(pages.size(), kShareBytes));
  ThreadPool::forEach(shares.size(), threads, [&](size_t share) {
    const uint64_t start = pages.start + share * kShareBytes;
    shares[share] = (protection_.*search)({start, std::min(start + kShareBytes, pages.end)});
  });
  std::vector<Range> all;
  for (const auto& share : shares) all.insert(all.end(), share.begin(), share.end());
  return all;
}

void PageTracker::forget(Range pages) {
  protectedSince_.erase(pages);
  policy_.written(pages);
}

bool PageTracker::trackFile(Range pages) {
  const auto version = overlap(pages, heap_).empty() ? FileLease::versionOf(pages) : std::nullopt;
  std::vector<Range> same;
  std::vector<Range> outdated;
  fileVersions_.forEach(pages, [&](Range part, uint64_t known) { append(known == version ? same : outdated, part); });
  for (const Range& part : outdated) {
    fileVersions_.erase(part);
    protectedSince_.erase(part);
  }
  if (!version) return false;
  for (const Range& part : without({pages}, same)) {
    fileVersions_.assign(part, *version);
    protectedSince_.assign(part, ++clock_);
  }
  return true;
}

void PageTracker::Lock::scan(Range addresses, uint32_t threads) const {
  if (tracker_.trackFile(roundOut(addresses, kPageBytes))) return;
  Range hull{UINT64_MAX, 0};
  forEachUnchanged(addresses, UINT64_MAX, [&](Range part) { hull = {std::min(hull.start, part.start), part.end}; });
  if (hull.empty()) return;
  // The JVM writes all of an object when it makes or moves it, so none lies in a page that was only discarded.
  const Search search =
      overlap(hull, tracker_.heap_) == hull ? &WriteProtection::written : &WriteProtection::unprotected;
  for (const Range& pages : tracker_.find(search, roundOut(hull, kPageBytes), threads)) tracker_.forget(pages);
}

uint64_t PageTracker::Lock::track(const Demand& demand) const {
  constexpr uint64_t kBlockBytes = ProtectionPolicy::kBlockBytes;
  if (tracker_.trackFile(demand.pages)) return 0;
  scan(demand.pages, demand.threads);
  uint64_t newBytes = 0;
  std::vector<Range> chosen;
  uint64_t next = demand.pages.start;
  const auto judgeUpTo = [&](uint64_t end) {
    for (Range part; next < end; next = part.end) {
      part = {next, std::min(end, roundDown(next, kBlockBytes) + kBlockBytes)};
      const Range data = dataIn(part, demand);
      const Verdict verdict = data.empty() ? Verdict::Changing : tracker_.policy_.judge(part, data, demand.epoch);
      if (verdict == Verdict::New) newBytes += part.size();
      if (verdict == Verdict::Protect) append(chosen, part);
    }
  };
  forEachUnchanged(demand.pages, UINT64_MAX, [&](Range part) {
    judgeUpTo(part.start);
    tracker_.policy_.reused(part);
    next = part.end;
  });
  judgeUpTo(demand.pages.end);
  if (!chosen.empty()) tracker_.protect(std::move(chosen), demand);
  return newBytes;
}

void PageTracker::protect(std::vector<Range> pages, const Demand& demand) {
  const std::vector<Range> chosen = pages;
  if (overlap(demand.pages, heap_).empty()) {
    enrolOffHeap(pages, demand);
  } else if (!enrolHeap(demand.pages)) {
    pages.clear();
  }
  for (const Range& refused : without(chosen, pages)) policy_.written(refused);
  for (const Range& range : pages) {
    protection_.protect(range);
    protectedSince_.assign(range, clock_ + 1);
    // Pages between objects need not even be there.
    for (const Range& lost : find(&WriteProtection::unprotected, range, demand.threads)) forget(lost);
  }
  ++clock_;
}

// All of it at once, so that its mappings are not split. Only what was found is enrolled: a mapping that the collector
// replaces meanwhile must not pass for an old one.
bool PageTracker::enrolHeap(Range pages) {
  if (protection_.notEnrolled(pages).empty()) return true;
  const Stamp stamp = ++clock_;
  for (const Range& replaced : protection_.notEnrolled(heap_)) {
    protectedSince_.erase(replaced);
    mappedSince_.assign(replaced, stamp);
    if (!protection_.enrol(replaced) && !overlap(replaced, pages).empty()) return false;
  }
  return true;
}

void PageTracker::enrolOffHeap(std::vector<Range>& pages, const Demand& demand) {
  pages = within(pages, memoryWithoutUnseenWrites());
  std::erase_if(pages, [&](const Range& range) {
    constexpr uint64_t kStep = 16 * kPageBytes;
    for (uint64_t address = range.start; address < range.end + kStep; address += kStep) {
      if (demand.isPinnedByOthers(std::min(address, range.end - 1))) return true;
    }
    if (protection_.notEnrolled(range).empty()) return false;
    if (enrolledOffHeap_.entries() >= kMostEnrolledOffHeap) return true;
    enrolledOffHeap_.assign(range, 0);
    return !protection_.enrol(range);
  });
}

void PageTracker::Lock::wrote(Range addresses) const {
  std::vector<Range> parts;
  forEachUnchanged(addresses, UINT64_MAX, [&](Range part) { append(parts, part); });
  const Stamp stamp = ++tracker_.clock_;
  for (const Range& part : parts) tracker_.protectedSince_.assign(part, stamp);
}

std::optional<PageTracker::Stamp> PageTracker::Lock::mappedSince(Range pages) const {
  if (!tracker_.enrolHeap(pages)) return std::nullopt;
  Stamp latest = 0;
  tracker_.mappedSince_.forEach(pages, [&](Range /*part*/, Stamp stamp) { latest = std::max(latest, stamp); });
  return latest;
}

void PageTracker::reapIdle() {
  const std::lock_guard lock(mutex_);
  policy_.reapIdle();
}

}  // namespace sunda
