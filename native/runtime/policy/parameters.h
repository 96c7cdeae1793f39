// All that the adaptive policy takes for granted. Times are in nanoseconds.
#pragma once

namespace sunda {

inline constexpr double kMillisecond = 1e6;

/// Set-up and trials together may cost the process this share of its time. A young one has an allowance on top, as far
/// as it takes to afford a first kernel.
inline constexpr double kLossShare = 0.04;
inline constexpr double kLossAllowance = 50 * kMillisecond;
inline constexpr double kMostLossWhileYoung = 90 * kMillisecond;
/// A target that has lost is measured again when that costs this share of the time since.
inline constexpr double kRetrialShare = 0.01;
/// A device whose kernel wins may lose this share of what it could have saved, while its data arrives.
inline constexpr double kUploadShare = 0.25;
/// Fewer resumed items mostly show what it costs to link and compile the code that resumes them.
inline constexpr int kItemsToWarmResuming = 5000;
/// Times within this factor of each other may differ by noise alone.
inline constexpr double kMargin = 1.1;
/// A target may still get faster until it has run so many calls of a size.
inline constexpr int kWarmUpRuns = 5;
/// The least time in which a rate can be measured.
inline constexpr double kShortestPhase = 20 * kMillisecond;
/// A trial takes at most so many times the items of the one before.
inline constexpr double kTrialGrowth = 8;

// What the machine is assumed to do, until it has been measured.
inline constexpr double kJitWarmUp = 250 * kMillisecond;
inline constexpr double kCompileTime = 250 * kMillisecond;
/// Opening a GPU keeps one core busy, besides that of the compilation.
inline constexpr double kOpenTime = 400 * kMillisecond;
inline constexpr double kLeastDeviceTime = 0.02 * kMillisecond;
/// The CPU device's threads take so long to wake, which calls that follow each other closely are spared.
inline constexpr double kWakeUpTime = 0.2 * kMillisecond;
/// What the JVM takes to make an item's objects from its record, and to resume an item.
inline constexpr double kTimeForObjects = 40;
inline constexpr double kTimeToResume = 150;
/// One of a GPU's threads takes at least so many times as long as a core.
inline constexpr double kGpuThreadRatio = 4;
/// The most that vector lanes gain over the JVM, and that an untried device is expected to lose.
inline constexpr double kLargestRatio = 32;

}  // namespace sunda
