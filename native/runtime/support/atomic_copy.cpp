#include "runtime/support/atomic_copy.h"

#include <emmintrin.h>

#include <cstdint>
#include <cstring>

namespace sunda {
namespace {

constexpr size_t kBytesAhead = 4096;

struct Cursor {
  std::byte* target;
  const std::byte* source;
  size_t bytes;

  void skip(size_t size) {
    target += size;
    source += size;
    bytes -= size;
  }

  template <class Word>
  void copy() {
    if (bytes < sizeof(Word)) return;
    Word word;
    std::memcpy(&word, source, sizeof word);
    *reinterpret_cast<volatile Word*>(target) = word;
    skip(sizeof word);
  }

  template <class Word>
  void align() {
    if ((reinterpret_cast<uintptr_t>(target) & sizeof(Word)) != 0) copy<Word>();
  }
};

template <class Store>
void copyWith(Cursor cursor, Store store) {
  cursor.align<uint8_t>();
  cursor.align<uint16_t>();
  cursor.align<uint32_t>();
  cursor.align<uint64_t>();
  for (; cursor.bytes >= sizeof(__m128i); cursor.skip(sizeof(__m128i))) {
    // The processor looks no further than a page, and a copy from another socket's memory is bound by its latency.
    if (reinterpret_cast<uintptr_t>(cursor.target) % kLineBytes == 0)
      __builtin_prefetch(cursor.source + kBytesAhead, 0, 2);
    store(reinterpret_cast<__m128i*>(cursor.target), _mm_loadu_si128(reinterpret_cast<const __m128i*>(cursor.source)));
  }
  cursor.copy<uint64_t>();
  cursor.copy<uint32_t>();
  cursor.copy<uint16_t>();
  cursor.copy<uint8_t>();
}

}  // namespace

void copyWhole(std::byte* target, const std::byte* source, size_t bytes) {
  // Volatile, or the compiler would turn the loop into a memcpy.
  copyWith({target, source, bytes}, [](volatile __m128i* to, __m128i value) { *to = value; });
}

void streamWhole(std::byte* target, const std::byte* source, size_t bytes) {
  copyWith({target, source, bytes}, [](__m128i* to, __m128i value) { _mm_stream_si128(to, value); });
  _mm_sfence();
}

}  // namespace sunda
