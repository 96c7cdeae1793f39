#include "runtime/report/gpu_outlook.h"

#include <algorithm>

#include "runtime/policy/cost_model.h"
#include "runtime/support/bus_speed.h"

namespace sunda {
namespace {

/// How well a GPU might do. Times are in nanoseconds.
struct Assumption {
  double setUp = 0;
  double perCall = 0;
  double busSpeed = 0;
  double coresMatched = 0;  ///< How many of the JVM's threads the kernel is worth.
};

constexpr Assumption kBest{kOpenTime, kLeastDeviceTime, kUnmeasuredBusSpeed, 1000};
constexpr Assumption kModest{5 * kOpenTime, 10 * kLeastDeviceTime, kUnmeasuredBusSpeed / 8, 24};

double itemsOf(const SiteStatistics& site) {
  return static_cast<double>(site.finishedOnDevice + site.resumed + site.onJvm);
}

/// A site that the policy keeps on the JVM only because the CPU device was slower has not been declined.
bool couldRun(const SiteStatistics& site) {
  const bool isDeclined = !site.declined.empty() && site.comparisons.empty();
  return !isDeclined && site.resumed <= site.finishedOnDevice &&
         real(site.elapsed.count()) > kLeastDeviceTime * static_cast<double>(site.calls);
}

double savedBy(const Assumption& gpu, const SiteStatistics& site, const ProcessFacts& process) {
  const double elapsed = real(site.elapsed.count());
  double onJvm = elapsed;
  for (const Comparison& comparison : site.comparisons) onJvm += comparison.saved;
  const double time = gpu.perCall * static_cast<double>(site.calls) +
                      itemsOf(site) * site.leastBytesPerItem.value_or(0) / gpu.busSpeed +
                      onJvm * process.cores / gpu.coresMatched;
  return std::max(elapsed - time, 0.0);
}

}  // namespace

std::optional<GpuOutlook> gpuOutlook(std::span<const SiteStatistics> sites, const ProcessFacts& process) {
  if (!process.inStreams || (process.gpus && !process.gpus->empty())) return std::nullopt;
  GpuOutlook outlook;
  double least = 0;
  double most = 0;
  for (const SiteStatistics& site : sites) {
    if (!couldRun(site)) continue;
    GpuOutlook::Candidate& candidate = outlook.candidates.emplace_back(site.name, process.shareOf(site.elapsed));
    if (site.leastBytesPerItem)
      candidate.bytesPerCall = *site.leastBytesPerItem * itemsOf(site) / static_cast<double>(site.calls);
    most += savedBy(kBest, site, process);
    // Only items that have finished on the CPU device are sure to finish on a GPU.
    if (!site.isNested && site.finishedOnDevice > 100 * site.resumed) least += savedBy(kModest, site, process);
  }
  std::ranges::sort(outlook.candidates, std::greater<>(), &GpuOutlook::Candidate::share);
  const auto speedUp = [&](double saved, const Assumption& gpu) {
    const double elapsed = std::max(real(process.elapsed.count()), 1.0);
    return elapsed / (elapsed - std::max(std::min(saved, real(process.inStreams->count())) - gpu.setUp, 0.0));
  };
  outlook.leastSpeedUp = speedUp(least, kModest);
  outlook.mostSpeedUp = speedUp(most, kBest);
  return outlook;
}

}  // namespace sunda
