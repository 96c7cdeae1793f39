#pragma once

#include <string>
#include <string_view>

namespace sunda::hsa {

/// Makes a code object of a relocatable one, with lld in this process. Throws Declined.
[[nodiscard]] std::string link(std::string_view relocatable);

}  // namespace sunda::hsa
