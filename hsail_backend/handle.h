#pragma once

#include "hsa/api.h"

namespace sunda::hsa {

/// Owns what a call of the runtime has stored into `value`, if anything.
template <class T, auto kDestroy>
struct Handle {
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (value.handle != 0) (api().*kDestroy)(value);
  }

  T value{};
};

}  // namespace sunda::hsa
