// The host's routines for vector lanes.
#include <catch2/catch.hpp>
#include <cstring>
#include <random>
#include <span>

#include "cpu/lane_choice.h"
#include "cpu/row_buffers.h"

namespace sunda::cpu {
namespace {

/// Arrays as HotSpot lays them out, and a plain copy of what each should hold.
template <class Element>
class Rows {
 public:
  Rows(uint8_t width, std::mt19937& random) : width_(width), random_(random), arrays_(width), expected_(width) {
    for (uint32_t lane = 0; lane < width; lane++) {
      expected_[lane].resize(random() % 3 == 0 ? random() % 300 : 300);
      for (Element& element : expected_[lane]) element = random();
      arrays_[lane].resize(kHeader + expected_[lane].size());
      const auto length = static_cast<int32_t>(expected_[lane].size());
      std::memcpy(arrays_[lane].data(), &length, sizeof length);
      std::ranges::copy(expected_[lane], arrays_[lane].begin() + kHeader);
    }
  }

  /// Its positions wrap round near `origin`.
  RowBuffer& enter(uint16_t number, uint16_t capacity, int32_t origin, uint32_t lanes) {
    RowBuffer& buffer = rowBuffersOfThisThread()[number];
    buffer.shape = {number,
                    static_cast<uint16_t>(1 << (1 - number)),
                    capacity,
                    width_,
                    sizeof(Element),
                    0,
                    kHeader * sizeof(Element),
                    true,
                    true};
    buffer.count = 0;
    buffer.lanes = lanes;
    for (uint32_t lane = 0; lane < width_; lane++) {
      buffer.holders[lane] = (lanes >> lane & 1) != 0 ? reinterpret_cast<uint64_t>(arrays_[lane].data()) : 0;
      buffer.starts[lane] = static_cast<int32_t>(random_() % 20 - 10 - origin);
    }
    return buffer;
  }

  /// As a kernel does. Gives whether all loads were right.
  bool access(RowBuffer& buffer, int32_t position, int32_t wanted, uint32_t storing) {
    const auto place = [&] { return static_cast<uint32_t>(position) - static_cast<uint32_t>(buffer.first); };
    bool isRight = true;
    for (uint32_t lane = 0; lane < width_; lane++) {
      const uint32_t index = static_cast<uint32_t>(buffer.starts[lane]) + static_cast<uint32_t>(position);
      if ((buffer.lanes >> lane & 1) == 0 || index >= expected_[lane].size()) continue;
      if (place() >= buffer.count) fillRow(&buffer, position, wanted);
      Element& cell = reinterpret_cast<Element*>(buffer.cells.data())[place() * width_ + lane];
      isRight =
          isRight && place() < buffer.count && buffer.count <= buffer.shape.capacity && cell == expected_[lane][index];
      if ((storing >> lane & 1) == 0) continue;
      cell = expected_[lane][index] = random_();
      buffer.stored.at(place()) |= 1U << lane;
    }
    return isRight;
  }

  [[nodiscard]] bool areAsExpected() const {
    for (uint32_t lane = 0; lane < width_; lane++) {
      if (!std::ranges::equal(std::span(arrays_[lane]).subspan(kHeader), expected_[lane])) return false;
    }
    return true;
  }

 private:
  static constexpr size_t kHeader = 2;

  const uint8_t width_;
  std::mt19937& random_;
  std::vector<std::vector<Element>> arrays_;
  std::vector<std::vector<Element>> expected_;
};

TEMPLATE_TEST_CASE("two buffers over the same rows behave as memory does", "", uint32_t, uint64_t) {
  const auto width = GENERATE(as<uint8_t>{}, 4, 8, 16, 32);
  std::mt19937 random(width);
  for (int round = 0; round < 40; round++) {
    Rows<TestType> rows(width, random);
    const int32_t origin = round % 2 == 0 ? 0 : INT32_MAX - 100;
    const uint32_t lanes = ((round % 3 == 0 ? random() : UINT32_MAX) | 2) & UINT32_MAX >> (32 - width);
    const std::array buffers{&rows.enter(0, RowBuffer::kChunk, origin, lanes), &rows.enter(1, 200, origin, lanes)};
    bool isRight = true;
    for (int loop = 0; loop < 30; loop++) {
      RowBuffer& buffer = *buffers.at(random() % 2);
      const int32_t stride = std::array{1, 1, 1, -1, 0, 3, -4, 50}.at(random() % 8);
      const uint32_t storing = std::array<uint32_t, 3>{0, UINT32_MAX, static_cast<uint32_t>(random())}.at(random() % 3);
      auto position = static_cast<uint32_t>(origin + random() % 320 - 10);
      for (auto trips = static_cast<int32_t>(random() % 150); trips > 0; trips--, position += stride)
        isRight = rows.access(buffer, static_cast<int32_t>(position), trips * stride, storing) && isRight;
    }
    for (RowBuffer* buffer : buffers) emptyRow(buffer);
    REQUIRE(isRight);
    REQUIRE(rows.areAsExpected());
  }
}

/// A kernel whose single items take 100 ns.
struct Batches {
  /// Gives the items that ran one by one.
  int64_t run(int64_t items, int64_t groupNanos, bool overflows = false) {
    LaneTrial trial;
    const int64_t singles = choice.begin(trial, items, now);
    now += 100 * singles;
    if (trial.singleItems > 0) choice.endPart(trial, items - singles, now);
    now += (items - singles + 15) / 16 * groupNanos;
    trial.overflowed = overflows ? 1 : 0;
    if (trial.singleItems > 0) choice.endPart(trial, 0, now);
    return singles;
  }

  double shareOfSingles(int64_t items, int64_t groupNanos, bool overflows = false) {
    int64_t singles = 0;
    for (int batch = 0; batch < 2000; batch++) singles += run(items, groupNanos, overflows);
    return static_cast<double>(singles) / static_cast<double>(2000 * items);
  }

  LaneChoice choice{16};
  int64_t now = 1;
};

TEST_CASE("batches run in the quicker form, also when that changes") {
  Batches batches;
  CHECK(batches.shareOfSingles(64, 400) < 0.01);
  CHECK(batches.shareOfSingles(3, 400) == 1);
  CHECK(batches.shareOfSingles(64, 4000) > 0.85);
  CHECK(batches.shareOfSingles(64, 400) < 0.15);
  CHECK(batches.shareOfSingles(64, 400, true) > 0.85);
}

TEST_CASE("one interrupted trial does not decide") {
  Batches batches;
  batches.run(64, 1'000'000);
  CHECK(batches.shareOfSingles(64, 400) < 0.01);
}

}  // namespace
}  // namespace sunda::cpu
