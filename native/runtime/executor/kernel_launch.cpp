#include "runtime/executor/kernel_launch.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <random>
#include <utility>

namespace sunda {
namespace {

constexpr size_t kHeaderWords = sizeof(LaunchHeader) / 8;
constexpr size_t kRecordHeaderWords = sizeof(RecordHeader) / 8;
/// The JVM folds so many partials in less time than another launch takes.
constexpr uint64_t kTopPartials = 16;
/// Holds Control, and what aligning the results takes.
constexpr uint64_t kRoomForControl = 1024;
constexpr uint64_t kMemoryForEachTableByte = 32;

/// Faults on small pages would take longer than everything else that happens to a record.
void resizeQuickly(RecordWords& words, size_t size) {
  constexpr uint64_t kHugePageBytes = 2 << 20;
  words.reserve(size);
  const auto start = reinterpret_cast<uint64_t>(words.data());
  const Range pages{roundUp(start, kHugePageBytes), roundDown(start + 8 * size, kHugePageBytes)};
  if (!pages.empty()) madvise(reinterpret_cast<void*>(pages.start), pages.size(), MADV_HUGEPAGE);
  words.resize(size);
}

uint64_t freshSeed() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device entropy;
    std::seed_seq seeds{entropy(), entropy(), entropy(), entropy()};
    return std::mt19937_64(seeds);
  }();
  return generator();
}

}  // namespace

KernelLaunch::KernelLaunch(const Job& job, Workspace& workspace)
    : job_(job),
      transfers_(workspace.transfers),
      isControlZero_(workspace.isControlZero),
      parameters_(kHeaderWords + job.info.slots) {
  const LaunchConfig& shape = job.shape;
  header_ = {.base = job.base,
             .first = job.first,
             .end = job.end,
             .batchItems = shape.batchItems,
             .batchesPerFetch = shape.batchesPerFetch,
             .control = workspace.control.hold(sizeof(Control)),
             .records = workspace.records.hold(shape.recordRoom * 8),
             .recordLimit = shape.recordLimit,
             .arenaBytes = shape.arenaBytes,
             .seed = job.info.drawsRandomBits ? freshSeed() : 0,
             .laneShift = shape.laneShift,
             .regular = job.regular ? 1U : 0U,
             .tiles = shape.tiled ? shape.batches : 0,
             .groups = shape.inGroups ? 1U : 0U,
             .idleThreads = shape.idleThreads};
  if (!shape.leaves.empty()) {
    header_.leaves = workspace.leaves.hold(std::span(shape.leaves).size_bytes());
    header_.leafCount = shape.batches;
  }
  if (!job.gaps.empty()) header_.gaps = workspace.gaps.hold(job.gaps.size_bytes());
  if (const uint64_t each = job.info.dependences.addends)
    header_.addends = workspace.addends.hold((job.end - job.first) * each * sizeof(Addend));
  if (job.tags != nullptr) header_.tags = job.tags->address();
  if (job.regular && job.info.table) holdTable(workspace.table);
  if (job.info.usesArena && shape.arenas > 0) header_.arenas = workspace.arenas.hold(shape.arenas * shape.arenaBytes);
  if (job.info.foldWords > 0)
    header_.partials = workspace.partials.hold(ReductionTree(shape.batches, 1).nodes() * partialBytes());
  for (size_t i = 0; i < job.info.arguments.size(); i++) {
    const int32_t slot = job.info.arguments[i].slot;
    if (slot >= 0) parameters_[kHeaderWords + slot] = job.arguments[i];
  }
  for (size_t i = 0; i < job.info.footprint.regions.size(); i++) {
    const Footprint::Region& region = job.info.footprint.regions[i];
    const int32_t slot = job.info.arguments[region.argument].slot;
    const uint64_t elements =
        job.arguments[region.argument] + (job.regions != nullptr ? job.regions->shiftOf(i) : -job.base);
    if (slot >= 0) parameters_[kHeaderWords + slot] = elements - job.info.layout.firstElement(region.elements.type);
  }
}

void KernelLaunch::holdTable(DeviceBuffer& buffer) {
  const Table& table = *job_.info.table;
  int64_t rows = 1;
  for (const Polynomial& each : table.rows) rows = std::max(rows, each.evaluate(job_.arguments).value_or(INT32_MAX));
  const uint64_t bytes = static_cast<uint64_t>(rows) * table.rowBytes;
  if (bytes > job_.traits.memoryBytes / kMemoryForEachTableByte) {
    header_.regular = 0;
    return;
  }
  header_.table = buffer.hold(bytes);
  header_.tableRows = rows;
}

void KernelLaunch::fillTable() {
  LaunchHeader header = header_;
  header.fillers =
      std::min<uint64_t>(job_.module.residentThreads(), roundUp(header.tableRows, job_.traits.blockThreads));
  launch(Queue::Entry::Items, header.fillers, header);
}

void KernelLaunch::reset() {
  if (job_.tags != nullptr) job_.tags->reset(transfers_);
  const auto leaves = std::as_bytes(std::span(job_.shape.leaves));
  transfers_.send(leaves.data(), header_.leaves, leaves.size());
  transfers_.send(std::as_bytes(job_.gaps).data(), header_.gaps, job_.gaps.size_bytes());
  resetControl();
}

void KernelLaunch::resetControl() {
  static constexpr Control kZero;
  if (!std::exchange(isControlZero_, false)) {
    transfers_.send(reinterpret_cast<const std::byte*>(&kZero), header_.control, sizeof kZero);
  }
}

void KernelLaunch::launch(Queue::Entry entry, uint32_t threads, const LaunchHeader& header) {
  std::memcpy(parameters_.data(), &header, sizeof header);
  transfers_.queue().launch(job_.module, entry, threads, parameters_);
}

void KernelLaunch::run(const std::function<void()>& meanwhile, const Supervisor& supervisor) {
  transfers_.makeRoom(kRoomForControl + kTopPartials * partialBytes());
  if (header_.table != 0) fillTable();
  launch(Queue::Entry::Items, job_.shape.threads, header_);
  transfers_.flush();
  supervise(job_.hopeful && job_.info.foldWords > 0, meanwhile, supervisor);
}

void KernelLaunch::foldHopefully() {
  const ReductionTree tree(job_.shape.batches, kTopPartials);
  launchCombines(tree);
  const ReductionTree::Level top = tree.levels().back();
  const uint64_t bytes = top.count * partialBytes();
  const std::byte* words = transfers_.receive(header_.partials + top.start * partialBytes(), bytes);
  hopefulTop_ = {reinterpret_cast<const uint64_t*>(words), bytes / 8};
}

bool KernelLaunch::hasBroughtAll() const {
  if (hasRecords() || header_.addends != 0) return false;
  return job_.info.foldWords == 0 ||
         (!hopefulTop_.empty() && runsTaken() == job_.shape.batches && control_.failed == 0);
}

void KernelLaunch::supervise(bool withHope, const std::function<void()>& meanwhile, const Supervisor& supervisor) {
  Queue& queue = transfers_.queue();
  const auto start = Clock::now();
  const auto raise = [&](uint32_t stop) {
    stop_ = std::max(stop_, stop);
    // Again at every tick: an earlier store may have come before the one that zeroes Control.
    if (stop_ != 0) queue.raise(header_.control + offsetof(Control, stop), stop_);
  };
  const std::byte* control = nullptr;
  try {
    if (withHope) foldHopefully();
    control = transfers_.receiveAndClear(header_.control, sizeof(Control));
    meanwhile();
    transfers_.flush();
  } catch (...) {
    // The kernel may be running, and only this can keep it from running for ever.
    queue.wait([&] { raise(Control::kLeaveNow); });
    throw;
  }
  transfers_.wait([&] { raise(supervisor(Clock::now() - start)); });
  std::memcpy(&control_, control, sizeof control_);
  isControlZero_ = stop_ == 0;
}

int64_t KernelLaunch::itemAfter(uint64_t batches) const {
  if (!job_.shape.leaves.empty()) return job_.shape.leaves.at(batches);
  // Tiles that were stopped are dropped, so an estimate will do.
  const uint64_t items = job_.shape.tiled
                             ? static_cast<uint64_t>(__int128{job_.end - job_.first} * batches / job_.shape.batches)
                             : batches * job_.shape.batchItems >> job_.shape.laneShift;
  return job_.first + std::min(static_cast<int64_t>(items), job_.end - job_.first);
}

uint64_t KernelLaunch::runOf(int64_t item) const {
  const std::vector<int64_t>& leaves = job_.shape.leaves;
  if (leaves.empty()) return (item - job_.first) / job_.shape.batchItems;
  return std::ranges::upper_bound(leaves, item) - leaves.begin() - 1;
}

int64_t KernelLaunch::end() const { return itemAfter(runsTaken()); }

RecordWords KernelLaunch::readRecords() {
  if (control_.recordWords > job_.shape.recordRoom) throw DeviceError("a kernel overran its buffer of records");
  RecordWords words;
  resizeQuickly(words, control_.recordWords);
  const Range records{header_.records, header_.records + control_.recordWords * 8};
  transfers_.read({&records, 1}, reinterpret_cast<std::byte*>(words.data()));
  return words;
}

LaneExits KernelLaunch::laneExits() { return {job_.info, readRecords(), job_.mirrored}; }

void KernelLaunch::collect(SliceResult& result, const Supervisor& supervisor) {
  result.end = end();
  if (hasRecords()) result.records = readRecords();
  if (header_.addends != 0) {
    addends_.resize((result.end - job_.first) * job_.info.dependences.addends);
    const Range addends{header_.addends, header_.addends + addends_.size() * sizeof(Addend)};
    transfers_.read({&addends, 1}, reinterpret_cast<std::byte*>(addends_.data()));
  }
  if (job_.info.foldWords > 0) collectPartials(result, supervisor);
}

void KernelLaunch::launchCombines(const ReductionTree& tree) {
  for (size_t level = 1; level < tree.levels().size(); level++) {
    const ReductionTree::Level& below = tree.levels()[level - 1];
    const ReductionTree::Level& above = tree.levels()[level];
    LaunchHeader header = header_;
    header.first = 0;
    header.end = static_cast<int64_t>(below.count);
    header.batchItems = ReductionTree::kFanIn;
    header.source = header_.partials + below.start * partialBytes();
    header.partials = header_.partials + above.start * partialBytes();
    header.laneShift = 0;
    launch(Queue::Entry::Combine, roundUp(above.count, job_.traits.blockThreads), header);
  }
}

ReductionTree KernelLaunch::combine(size_t breaks, const Supervisor& supervisor) {
  ReductionTree leaves(runsTaken(), UINT64_MAX);
  ReductionTree tree(runsTaken(), kTopPartials);
  if (tree.levels().size() == 1 || breaks * ReductionTree::kFanIn > runsTaken()) return leaves;

  // A raised flag would make an operator with a loop leave at once.
  stop_ = 0;
  const Control items = control_;
  resetControl();
  transfers_.makeRoom(kRoomForControl + kTopPartials * partialBytes());
  launchCombines(tree);
  supervise(false, [] {}, [&](Clock::duration running) { return supervisor(running) & Control::kLeaveNow; });
  return std::exchange(control_, items).failed != 0 ? leaves : tree;
}

std::vector<uint64_t> KernelLaunch::read(const std::vector<ReductionTree::Stretch>& stretches) {
  std::vector<Range> sources;
  sources.reserve(stretches.size());
  for (const ReductionTree::Stretch& stretch : stretches) {
    sources.push_back({header_.partials + stretch.nodes.start * partialBytes(),
                       header_.partials + stretch.nodes.end * partialBytes()});
  }
  std::vector<uint64_t> words(totalSize(sources) / 8);
  transfers_.read(sources, reinterpret_cast<std::byte*>(words.data()));
  return words;
}

void KernelLaunch::collectPartials(SliceResult& result, const Supervisor& supervisor) {
  const size_t foldWords = job_.info.foldWords;
  std::vector<uint64_t> breaks;
  std::multimap<int64_t, const uint64_t*> recorded;
  for (size_t at = 0; at < result.records.size();) {
    RecordHeader record;
    std::memcpy(static_cast<void*>(&record), &result.records[at], sizeof record);
    const uint64_t* payload = result.records.data() + at + kRecordHeaderWords;
    if (record.kind == RecordHeader::kPartial) recorded.emplace(record.item, payload);
    // A batch's own partial comes after its records, so it can be joined to the batches after it, but not to those
    // before.
    breaks.push_back(runOf(record.item));
    at += kRecordHeaderWords + record.payloadWords;
  }
  for (const int64_t start : job_.foldStarts) {
    if (start > job_.first && start < end()) breaks.insert(breaks.end(), {runOf(start), runOf(start - 1) + 1});
  }
  std::ranges::sort(breaks);
  auto next = recorded.begin();
  const auto addRecorded = [&](int64_t upTo) {
    for (; next != recorded.end() && next->first <= upTo; ++next) {
      result.partials.push_back({next->first, {next->second, next->second + foldWords}});
    }
  };

  const bool brought = hasBroughtAll();
  const ReductionTree tree = brought ? ReductionTree(runsTaken(), kTopPartials) : combine(breaks.size(), supervisor);
  const std::vector<ReductionTree::Stretch> stretches = tree.cover(breaks);
  const std::vector<uint64_t> words = brought ? std::vector(hopefulTop_.begin(), hopefulTop_.end()) : read(stretches);
  const uint64_t* partial = words.data();
  for (const ReductionTree::Stretch& stretch : stretches) {
    for (uint64_t node = 1; node <= stretch.nodes.size(); node++, partial += 1 + foldWords) {
      const int64_t before = itemAfter(std::min(stretch.firstLeaf + node * stretch.leavesPerNode, runsTaken()));
      addRecorded(before - 1);
      const int64_t first = itemAfter(stretch.firstLeaf + (node - 1) * stretch.leavesPerNode);
      if (partial[0] != 0) result.partials.push_back({before, {partial + 1, partial + 1 + foldWords}, first});
    }
  }
  addRecorded(INT64_MAX);
}

}  // namespace sunda
