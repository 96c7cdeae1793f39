#pragma once

#include "runtime/result_pages.h"

namespace sunda::jni {

/// Those of this JVM's heap.
[[nodiscard]] ResultPages& resultPages();

}  // namespace sunda::jni
