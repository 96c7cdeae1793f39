// `sunda --devices` and `sunda --check`. Each gives the exit status.
#pragma once

namespace sunda {

[[nodiscard]] int listDevices();

/// Fails if a device that is present gives a wrong result or takes no work. A kind without devices is only explained.
[[nodiscard]] int checkDevices();

}  // namespace sunda
