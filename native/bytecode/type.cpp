#include "bytecode/type.h"

#include <array>

namespace sunda {

Type typeOf(std::string_view descriptor) {
  const size_t position = std::string_view("VZBCSIJFD").find(descriptor.front());
  return position == std::string_view::npos ? Type::Reference : static_cast<Type>(position);
}

std::string_view nameOf(Type type) {
  static constexpr std::array kNames{"void", "boolean", "byte",  "char",   "short",
                                     "int",  "long",    "float", "double", "ref"};
  return kNames.at(static_cast<size_t>(type));
}

std::string_view classNameIn(std::string_view descriptor) {
  return descriptor.front() == 'L' ? descriptor.substr(1, descriptor.size() - 2) : descriptor;
}

Signature::Signature(std::string_view descriptor) {
  size_t at = 1;
  while (descriptor.at(at) != ')') {
    size_t last = descriptor.find_first_not_of('[', at);
    if (descriptor.at(last) == 'L') last = descriptor.find(';', last);
    parameters.push_back(descriptor.substr(at, last + 1 - at));
    at = last + 1;
  }
  result = descriptor.substr(at + 1);
}

}  // namespace sunda
