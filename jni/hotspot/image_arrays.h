// Moves the elements of primitive arrays between the heap and its image. Arrays are pinned a few megabytes at a time,
// so the collector never waits for long. Ranges are of References, coalesced, and each within one array's elements.
#pragma once

#include <vector>

#include "jni/hotspot/heap_image.h"

namespace sunda::jni {

void copyElementsIn(const HeapImage& image, const std::vector<Range>& elements);

/// Keeps what the image holds now, for the two below to compare with.
void makeTwins(const HeapImage& image, const std::vector<Range>& elements);

/// Stores each element that differs from its twin, in one access, and no other.
void storeChangedElements(const HeapImage& image, const std::vector<Range>& elements);

/// Adds to each int or long, atomically, what has been added to it in the image.
void addChangesToElements(const HeapImage& image, const std::vector<Range>& elements);

}  // namespace sunda::jni
