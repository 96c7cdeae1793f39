#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sunda::codegen {

/// Compiled code that outlasts the process. An entry's name is a hash of the compiler's input and of the build
/// of Sunda that compiled it, so none is ever stale. The cache is disposable: whatever is wrong with the folder or a
/// file costs a compilation and nothing else.
class Cache {
 public:
  /// Keeps nothing if `folder` is empty, or if the linker gave this build no id.
  explicit Cache(std::string folder = "");

  [[nodiscard]] std::optional<std::string> find(std::string_view input) const;
  void keep(std::string_view input, std::string_view code) const;

  /// The one that `compile` and `compileIr` use. To be set before they are.
  static Cache& shared();

 private:
  [[nodiscard]] bool isPrivate() const;
  [[nodiscard]] std::string pathOf(std::string_view input) const;

  std::string folder_;
};

}  // namespace sunda::codegen
