#pragma once

#include "runtime/support/result_pages.h"

namespace sunda::jni {

/// Those of this JVM's heap.
[[nodiscard]] ResultPages& resultPages();

}  // namespace sunda::jni
