#pragma once

#include <jni.h>

#include <string>

#include "runtime/dispatch/dispatcher.h"

namespace sunda::jni {

/// The process's one dispatcher, wired to the compiler and the devices. Its report is written when the JVM dies.
[[nodiscard]] Dispatcher& dispatcher();

/// Writes the report as it stands, as a page if `path` ends in ".html". Throws if it cannot.
void writeReport(JNIEnv* env, const std::string& path);

}  // namespace sunda::jni
