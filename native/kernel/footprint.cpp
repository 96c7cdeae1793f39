#include "kernel/footprint.h"

#include <algorithm>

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

std::optional<Window::Cover> Window::cover(std::span<const uint64_t> arguments, int64_t first, int64_t end) const {
  for (const Polynomial& precondition : preconditions) {
    const auto value = precondition.evaluate(arguments);
    if (!value || *value < 0 || *value > INT32_MAX) return std::nullopt;
  }
  const auto step = scale.evaluate(arguments);
  const auto from = low.evaluate(arguments);
  const auto to = high.evaluate(arguments);
  if (!step || !from || !to) return std::nullopt;
  if (*to < *from || end <= first) return Cover{};

  if (quotient) {
    const auto dividends = Window{quotient->scale, quotient->offset, quotient->offset}.cover(arguments, first, end);
    const int64_t divisor = quotient->divisor.evaluate(arguments).value_or(0);
    if (!dividends || dividends->first < 0 || divisor <= 0 || divisor > INT32_MAX) return std::nullopt;
    first = dividends->first / divisor;
    end = (dividends->end - 1) / divisor + 1;
  }

  using Wide = __int128;

  const auto [least, most] = std::minmax({Wide{*step} * first, Wide{*step} * (end - 1)});
  if (least + *from < INT32_MIN || most + *to > INT32_MAX) return std::nullopt;
  const Wide width = Wide{*to} - *from + 1;
  return Cover{static_cast<int64_t>(least + *from), static_cast<int64_t>(most + *to + 1),
               !quotient && (end - first == 1 || (*step <= width && -Wide{*step} <= width))};
}

}  // namespace sunda
