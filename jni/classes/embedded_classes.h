// Puts the Java half into the boot loader in steps, so that a JVM pays only for what it uses.
#pragma once

#include <jni.h>

#include <string_view>

namespace sunda::jni {

inline constexpr std::string_view kHookClass = "java/util/stream/SundaHook";
inline constexpr std::string_view kSubstitutesPackage = "sunda/substitutes/";

/// At start-up, a class that needs no other.
void defineEarly(JNIEnv* env, std::string_view name);

/// At the first parallel stream: all else but the substitutes and events, with the module edges that it needs.
void defineRuntimeClasses(JNIEnv* env);

/// Once JFR is in use. They extend its classes, which would be loaded with them.
void defineEventClasses(JNIEnv* env);

/// When the compiler looks for one. False if there is no such class, or this JDK lacks one of its supertypes.
[[nodiscard]] bool defineSubstitute(JNIEnv* env, std::string_view name);

}  // namespace sunda::jni
