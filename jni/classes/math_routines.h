// Where the machine code is that this JVM runs for Math and StrictMath.
#pragma once

#include <jni.h>

#include <optional>
#include <string_view>

#include "x86/translator.h"

namespace sunda::jni {

/// HotSpot's own routine for a method of Math, if it has generated one. Only the image and the entry are set.
[[nodiscard]] std::optional<x86::Routine> findStub(std::string_view name);

/// The JDK's code for a native method of StrictMath, which passes its doubles as any C function does.
[[nodiscard]] std::optional<x86::Routine> findNative(std::string_view name);

}  // namespace sunda::jni
