// `sunda --devices` and `sunda --check`. Each gives the exit status.
#pragma once

#include <span>
#include <string>

namespace sunda {

[[nodiscard]] int listDevices();

/// Fails if a device that is present gives a wrong result or takes no work. A kind without devices is only
/// explained, unless it is among the `names`. With no names, all are tested.
[[nodiscard]] int checkDevices(std::span<const std::string> names);

}  // namespace sunda
