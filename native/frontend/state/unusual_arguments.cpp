#include "frontend/state/unusual_arguments.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "bytecode/translation.h"
#include "frontend/state/linkage.h"

namespace sunda::frontend {
namespace {

using namespace std::string_view_literals;

bool takesAngle(const Method& method) {
  return std::ranges::any_of(std::array{"sin"sv, "cos"sv, "tan"sv}, [&](std::string_view name) {
    return method.owner->name == translation::classFor("java/lang/Math", name);
  });
}

}  // namespace

bool hasMetUnusualArguments(const Path& path) {
  // Powers often underflow, as in a shader's highlights. Compiling so many bytecodes again would cost more than the
  // whole routine does.
  constexpr uint32_t kLargeKernel = 8000;
  const Compilation& unit = path.unit();
  if (std::max(unit.size, unit.facts.earlierSize) >= kLargeKernel &&
      path.method().owner->name == translation::classFor("java/lang/Math", "pow"))
    return true;
  // An angle that is huge for its cosine is mostly about to go to its sine too.
  return std::ranges::any_of(unit.profile.classes | std::views::keys, [&](const BytecodePosition& learnt) {
    return learnt.method == &path.method() || (takesAngle(*learnt.method) && takesAngle(path.method()));
  });
}

bool standForUnusualArguments(std::span<const Class* const> receivers) {
  return std::ranges::count(receivers, "java/lang/Class", &Class::name) > 0;
}

/// It is learnt as an unexpected receiver is, with the method's class standing for the argument.
void guardUsualArgument(Path& path, Node* isUsual) {
  path.guard(isUsual, Reason::Receiver, "meets an unusual argument", mirrorOf(path, *path.method().owner));
}

}  // namespace sunda::frontend
