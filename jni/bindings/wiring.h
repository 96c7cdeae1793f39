#pragma once

#include "runtime/dispatch/dispatcher.h"

namespace sunda::jni {

/// The process's one dispatcher, wired to the compiler and the devices. Its report is written when the JVM dies.
[[nodiscard]] Dispatcher& dispatcher();

}  // namespace sunda::jni
