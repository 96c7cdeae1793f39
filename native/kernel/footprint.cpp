#include "kernel/footprint.h"

namespace sunda {

std::optional<int64_t> Polynomial::evaluate(std::span<const uint64_t> arguments) const {
  int64_t sum = 0;
  for (const Term& term : terms) {
    int64_t product = term.coefficient;
    for (const uint32_t argument : term.arguments) {
      if (__builtin_mul_overflow(product, static_cast<int64_t>(arguments[argument]), &product)) return std::nullopt;
    }
    if (__builtin_add_overflow(sum, product, &sum)) return std::nullopt;
  }
  return sum;
}

}  // namespace sunda
