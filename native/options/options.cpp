#include "options/options.h"

#include <fnmatch.h>

#include <algorithm>

namespace sunda {
namespace {

/// "a.b.Outer$Inner" also goes by "a.b.Outer", "Outer$Inner" and "Outer", and by all of those with dots for dollars.
std::vector<std::string> namesOfClass(std::string_view className) {
  std::string full(className);
  std::ranges::replace(full, '/', '.');
  const size_t simple = full.rfind('.') + 1;
  std::vector<std::string> names;
  for (size_t end = simple + 1; end <= full.size(); ++end) {
    if (end < full.size() && full[end] != '$') continue;
    for (std::string name : {full.substr(0, end), full.substr(simple, end - simple)}) {
      names.push_back(name);
      std::ranges::replace(name, '$', '.');
      names.push_back(name);
    }
  }
  return names;
}

std::string_view enclosingMethod(std::string_view methodName) {
  constexpr std::string_view kPrefix = "lambda$";
  if (!methodName.starts_with(kPrefix)) return methodName;
  methodName.remove_prefix(kPrefix.size());
  return methodName.substr(0, methodName.find('$'));
}

}  // namespace

bool matchesAny(const std::vector<std::string>& patterns, std::string_view className, std::string_view methodName) {
  if (patterns.empty()) return false;
  std::vector<std::string> names;
  for (const std::string& type : namesOfClass(className)) {
    names.push_back(type);
    names.push_back(type + "." + std::string(methodName));
    names.push_back(type + "." + std::string(enclosingMethod(methodName)));
  }
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return std::ranges::any_of(
        names, [&](const std::string& name) { return fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0; });
  });
}

}  // namespace sunda
