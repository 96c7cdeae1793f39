#pragma once

namespace sunda {

/// In bytes a nanosecond, for a device that has not measured its own. It is PCIe 5's with 16 lanes, so that no device
/// is passed over for a guess.
inline constexpr double kUnmeasuredBusSpeed = 64;

}  // namespace sunda
