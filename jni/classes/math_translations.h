// Makes the classes that bytecode/translation.h describes, and checks them against the JVM.
#pragma once

#include <jni.h>

#include <string_view>

namespace sunda::jni {

/// The class is missing or unchecked afterwards if the function cannot be translated. Its interface must have been
/// defined.
void defineTranslation(JNIEnv* env, std::string_view name);

}  // namespace sunda::jni
