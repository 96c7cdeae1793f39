#pragma once

#include <cstddef>

namespace sunda {

/// Of the host's cache.
inline constexpr size_t kLineBytes = 64;

/// Copies from or to the heap. Unlike memcpy, it promises to read and write each aligned element in one access.
void copyWhole(std::byte* target, const std::byte* source, size_t bytes);

/// The same, past the cache: for data that the host will not look at soon.
void streamWhole(std::byte* target, const std::byte* source, size_t bytes);

}  // namespace sunda
