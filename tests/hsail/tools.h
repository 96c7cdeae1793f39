// Builds and runs HSAIL with programs that owe nothing to Sunda: HSAILasm, and GCC's front end for its binary form.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace sunda::hsail::test {

/// Throws std::runtime_error if a tool fails. Its messages go to stderr.
class Library {
 public:
  [[nodiscard]] static Library fromHsail(std::string_view text);
  [[nodiscard]] static Library fromHostObject(std::string_view object);

  [[nodiscard]] void* find(const char* name) const;
  /// Runs an HSAIL kernel's threads, one after another.
  void launch(const char* name, uint32_t threads, std::span<const uint64_t> arguments) const;

 private:
  Library(std::string_view source, const char* sourceName, const char* command);

  std::shared_ptr<void> handle_;
};

}  // namespace sunda::hsail::test
