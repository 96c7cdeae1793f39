#pragma once

#include <span>
#include <string_view>

namespace sunda::jni {

struct EmbeddedClass {
  std::string_view name;
  std::string_view bytes;
};

/// Every class under java/. The build generates this function.
[[nodiscard]] std::span<const EmbeddedClass> classTable();

}  // namespace sunda::jni
