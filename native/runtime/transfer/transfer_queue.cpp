#include "runtime/transfer/transfer_queue.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "kernel/launch.h"
#include "runtime/support/atomic_copy.h"
#include "runtime/support/thread_pool.h"

namespace sunda {
namespace {

constexpr uint64_t kLeastStagingBytes = 256 << 10;
constexpr uint64_t kAlignment = 128;
constexpr uint64_t kCounterBytes = uint64_t{8} * kBlockThreads;
/// One host thread's share of filling the staging buffer.
constexpr uint64_t kFillBytes = 128 << 10;
/// So much is staged before the device starts on it.
constexpr uint64_t kFlushBytes = 4 << 20;
/// Where no other chunk's kernel needs the device, moves also spare it changing between kernels and copies.
constexpr uint64_t kLongAloneBytes = 256 << 10;
/// Each move is fetched across the bus, so from this size on the driver's copy is the quicker within the device.
constexpr uint64_t kLongOnDeviceBytes = 1 << 20;

/// More accesses than the bus needs only queue up in front of those of other kernels.
constexpr uint32_t kBlocksToFillTheBus = 64;
constexpr uint32_t kModestBlocks = 256;
constexpr uint32_t kMostBlocks = 2048;
/// What one thread merges. With more, the lines that a GPU's threads have in hand outgrow its cache.
constexpr uint64_t kTileElements = 8;

/// A thread's accesses across the bus wait for each other, so in short pieces each thread gets only one.
uint64_t wordsPerMove(uint64_t words) { return words <= 16 * kBlockThreads ? kBlockThreads : 8 * kBlockThreads; }

}  // namespace

TransferQueue::TransferQueue(Driver& driver) : driver_(driver), queue_(driver.newQueue()) {}

void TransferQueue::prepare(uint64_t bytes, uint32_t threads, bool modest) {
  threads_ = threads;
  modest_ = modest;
  used_ = 0;
  const uint64_t capacity = std::bit_ceil(std::clamp(bytes + bytes / 3, kLeastStagingBytes, kMostStagingBytes));
  idle_.endIfNeeded(capacity, capacity_);
  if (capacity <= capacity_) return;
  staging_.reset();
  staging_ = driver_.allocateHost(capacity);
  capacity_ = capacity;
}

uint64_t TransferQueue::room() const {
  // Beside its data, a piece may need an eighth for masks, and a move for every 512 bytes.
  const uint64_t taken = used_ + moves_.size() * sizeof(Move) + 16 * kAlignment;
  return taken >= capacity_ ? 0 : roundDown((capacity_ - taken) / 5 * 4, 512);
}

void TransferQueue::makeRoom(uint64_t bytes) {
  if (room() >= bytes) return;
  wait();
  recycle();
}

uint64_t TransferQueue::take(uint64_t bytes) {
  return staging_->address + std::exchange(used_, used_ + roundUp(bytes, kAlignment));
}

void TransferQueue::send(const std::byte* source, uint64_t target, uint64_t bytes) {
  for (uint64_t done = 0; done < bytes;) {
    makeRoom(std::min(bytes - done, kLongBytes));
    const uint64_t piece = std::min({bytes - done, room(), kFlushBytes});
    const uint64_t staged = take(piece);
    addFills(fills_, onHost(staged), source + done, piece);
    transfer({Queue::Direction::ToDevice, target + done, staged, piece});
    done += piece;
    fillBytes_ += piece;
    if (fillBytes_ >= kFlushBytes) start();
  }
}

void TransferQueue::sendTwice(const std::byte* source, uint64_t target, uint64_t otherTarget, uint64_t bytes) {
  makeRoom(2 * bytes);
  const uint64_t staged = take(bytes);
  addFills(fills_, onHost(staged), source, bytes);
  for (const uint64_t each : {target, otherTarget}) transfer({Queue::Direction::ToDevice, each, staged, bytes});
}

void TransferQueue::sendPinned(uint64_t source, uint64_t target, uint64_t bytes) {
  makeRoom(std::min(bytes, kLongBytes) / 8 + 1);
  transfer({Queue::Direction::ToDevice, target, source, bytes});
}

void TransferQueue::deliverPinned(uint64_t source, uint64_t target, uint64_t bytes, uint64_t rows, uint64_t pitch) {
  copies_.push_back({Queue::Direction::ToHost, target, source, bytes, rows, pitch});
}

void TransferQueue::deliverByMoves(uint64_t source, uint64_t target, uint64_t bytes) {
  makeRoom(std::min(bytes, kLongBytes) / 8 + 1);
  transfer({Queue::Direction::ToHost, target, source, bytes});
}

void TransferQueue::merge(uint64_t source, uint64_t twin, uint64_t target, uint64_t bytes, uint32_t width) {
  if (!mergeCounters_) {
    static constexpr std::array<std::byte, kCounterBytes> kZeros{};
    mergeCounters_ = driver_.allocate(kCounterBytes);
    if (!mergeCounters_) throw DeviceError(driver_.name() + " has no memory left");
    send(kZeros.data(), mergeCounters_->address, kCounterBytes);
    flush();
  }
  const auto kind = static_cast<Move::Kind>(static_cast<uint32_t>(Move::Kind::Merge8) + std::countr_zero(width));
  // Whole lines cross a bus faster than their parts do, so all but the first begin at one.
  const uint64_t step = wordsPerMove(bytes / 8) * 8;
  for (uint64_t done = 0; done < bytes;) {
    const uint64_t head = (kAlignment - (target + done) % kAlignment) % kAlignment;
    const uint64_t piece = std::min(bytes - done, head != 0 ? head : step);
    makeRoom(1);
    moves_.push_back(
        {kind, static_cast<uint32_t>(piece / 8), source + done, target + done, twin + done, mergeCounters_->address});
    movesCrossTheBus_ = true;
    done += piece;
  }
}

TransferQueue::Merged TransferQueue::awaitMerges() {
  Merged all;
  if (!mergeCounters_) return all;
  flush();
  makeRoom(kCounterBytes);
  const auto* counters = reinterpret_cast<const uint64_t*>(receiveAndClear(mergeCounters_->address, kCounterBytes));
  wait();
  for (const uint64_t counter : std::span(counters, kBlockThreads)) {
    all.bytes += counter & UINT32_MAX;
    all.singleElements += counter >> 32;
  }
  return all;
}

void TransferQueue::transfer(const Copy& copy) {
  if (copy.bytes >= (modest_ ? kLongBytes : kLongAloneBytes)) {
    copies_.push_back(copy);
  } else {
    movesCrossTheBus_ = true;
    addCopyMoves(copy.source, copy.target, copy.bytes);
  }
}

void TransferQueue::copyOnDevice(uint64_t source, uint64_t target, uint64_t bytes) {
  if (bytes >= kLongOnDeviceBytes) return copies_.push_back({Queue::Direction::OnDevice, target, source, bytes});
  for (uint64_t done = 0; done < bytes; done += kLongBytes) {
    const uint64_t piece = std::min(bytes - done, kLongBytes);
    makeRoom(piece / 8 + 1);
    addCopyMoves(source + done, target + done, piece);
  }
}

void TransferQueue::addCopyMoves(uint64_t source, uint64_t target, uint64_t bytes) {
  const uint64_t width = uint64_t{1} << std::clamp(std::countr_zero(source | target | bytes), 2, 4);
  const Move::Kind kind = width == 16 ? Move::Kind::Copy128 : width == 8 ? Move::Kind::Copy64 : Move::Kind::Copy32;
  const uint64_t step = (width == 16 ? 4 * kBlockThreads : wordsPerMove(bytes / width)) * width;
  for (uint64_t offset = 0; offset < bytes; offset += step) {
    moves_.push_back(
        {kind, static_cast<uint32_t>(std::min(step, bytes - offset) / width), source + offset, target + offset});
  }
}

void TransferQueue::scatter(const std::byte* objects, const std::byte* values, uint64_t count, uint32_t width,
                            uint64_t target, uint32_t shift) {
  const uint64_t step = wordsPerMove(count);
  for (uint64_t done = 0; done < count; done += step) {
    const uint64_t words = std::min(step, count - done);
    makeRoom(2 * words * width);
    const Move move{width == 8 ? Move::Kind::Scatter64 : Move::Kind::Scatter32,
                    static_cast<uint32_t>(words),
                    take(words * width),
                    target,
                    take(words * width),
                    shift};
    fills_.push_back({onHost(move.source), values + done * width, words * width});
    fills_.push_back({onHost(move.other), objects + done * width, words * width});
    fillBytes_ += 2 * words * width;
    moves_.push_back(move);
    movesCrossTheBus_ = true;
  }
}

void TransferQueue::gather(uint64_t objects, Slots slots, uint64_t count, uint32_t width, uint64_t source,
                           uint64_t target) {
  const uint64_t step = wordsPerMove(count);
  for (uint64_t done = 0; done < count; done += step) {
    moves_.push_back({width == 8 ? Move::Kind::Gather64 : Move::Kind::Gather32,
                      static_cast<uint32_t>(std::min(step, count - done)), source, target + done * width,
                      objects + done * slots.bytes, slots.shift + (slots.bytes == 8 ? Move::kWideObjects : 0)});
  }
}

void TransferQueue::mergeRuns(Move::Kind kind, uint64_t source, uint64_t target, uint64_t count, uint64_t run) {
  const uint64_t length = std::min(2 * run, kTileElements);
  const uint64_t tiles = divideUp(count, length);
  const uint64_t step = roundUp(divideUp(tiles, kMostBlocks), kBlockThreads);
  makeRoom(kMostBlocks * sizeof(Move));
  for (uint64_t done = 0; done < tiles; done += step) {
    moves_.push_back({kind, static_cast<uint32_t>(std::min(step, tiles - done)), source, target,
                      done * length << 32 | count, length << 32 | run});
  }
}

const std::byte* TransferQueue::receive(uint64_t source, uint64_t bytes) {
  const uint64_t staged = take(bytes);
  transfer({Queue::Direction::ToHost, staged, source, bytes});
  return onHost(staged);
}

const std::byte* TransferQueue::receiveAndClear(uint64_t source, uint64_t bytes) {
  const uint64_t staged = take(bytes);
  moves_.push_back({Move::Kind::Take64, static_cast<uint32_t>(bytes / 8), source, staged});
  return onHost(staged);
}

TransferQueue::Changes TransferQueue::compare(uint64_t source, uint64_t twin, uint64_t bytes) {
  const uint64_t values = take(bytes);
  const uint64_t masks = take(bytes / 8);
  const uint64_t step = wordsPerMove(bytes / 8) * 8;
  for (uint64_t offset = 0; offset < bytes; offset += step) {
    moves_.push_back({Move::Kind::Compare, static_cast<uint32_t>(std::min(step, bytes - offset) / 8), source + offset,
                      values + offset, twin + offset, masks + offset / 8});
  }
  movesCrossTheBus_ = true;
  return {onHost(values), onHost(masks)};
}

void TransferQueue::read(std::span<const Range> sources, std::byte* target) {
  std::vector<Fill> landed;
  const auto drain = [&] {
    wait();
    copyAll(landed);
    recycle();
  };
  for (Range rest : sources) {
    while (!rest.empty()) {
      if (room() == 0) drain();
      const uint64_t bytes = std::min(rest.size(), room());
      addFills(landed, target, receive(rest.start, bytes), bytes);
      target += bytes;
      rest.start += bytes;
    }
  }
  drain();
}

void TransferQueue::addFills(std::vector<Fill>& fills, std::byte* target, const std::byte* source, uint64_t bytes) {
  for (uint64_t offset = 0; offset < bytes; offset += kFillBytes) {
    fills.push_back({target + offset, source + offset, std::min(kFillBytes, bytes - offset)});
  }
}

void TransferQueue::copyAll(std::vector<Fill>& fills) const {
  uint64_t bytes = 0;
  for (const Fill& fill : fills) bytes += fill.bytes;
  const uint64_t shares = std::min<uint64_t>(divideUp(bytes, kFillBytes), fills.size());
  ThreadPool::forEach(shares, shares > 2 ? threads_ : 1, [&](size_t share) {
    for (size_t i = fills.size() * share / shares; i < fills.size() * (share + 1) / shares; i++) {
      copyWhole(fills[i].target, fills[i].source, fills[i].bytes);
    }
  });
  fills.clear();
}

bool TransferQueue::hasManyMoves() const { return movesCrossTheBus_ && moves_.size() > kBlocksToFillTheBus; }

void TransferQueue::flush() {
  copyAll(fills_);
  fillBytes_ = 0;
  busy_ = busy_ || !copies_.empty() || !moves_.empty();
  for (const Copy& copy : copies_) {
    if (copy.rows == 1) {
      queue_->copy(copy.direction, copy.target, copy.source, copy.bytes);
    } else {
      queue_->copyRowsToHost(copy.target, copy.source, copy.bytes, copy.rows, copy.pitch);
    }
  }
  copies_.clear();
  const bool isUrgent = modest_ || hasManyMoves();
  if (!moves_.empty()) queueMoves();
  if (isUrgent) queue_->start();
}

void TransferQueue::queueMoves() {
  const uint32_t mostBlocks = !modest_ ? kMostBlocks : movesCrossTheBus_ ? kBlocksToFillTheBus : kModestBlocks;
  movesCrossTheBus_ = false;
  for (size_t i = 0; i + mostBlocks < moves_.size(); i++) moves_[i].further = mostBlocks;
  MoveList list;
  if (moves_.size() > list.few.size()) list.table = take(moves_.size() * sizeof(Move));
  std::ranges::copy(moves_, list.table != 0 ? reinterpret_cast<Move*>(onHost(list.table)) : list.few.data());
  queue_->move(list, std::min<size_t>(moves_.size(), mostBlocks));
  moves_.clear();
}

void TransferQueue::start() {
  flush();
  queue_->start();
}

void TransferQueue::wait(const std::function<void()>& tick) {
  flush();
  if (std::exchange(busy_, false)) queue_->wait(tick);
}

}  // namespace sunda
