// Whether a GPU would pay, judged from a run that used none.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/report/json_report.h"

namespace sunda {

struct GpuOutlook {
  struct Candidate {
    std::string site;
    double share = 0;  ///< Of the run.
    /// What each call would move at least, once its input is resident. Unknown if its code has not been compiled.
    std::optional<double> bytesPerCall;
  };

  std::vector<Candidate> candidates;  ///< The sites that could run there, the longest first.
  /// Of the whole process, against this run.
  double leastSpeedUp = 1;
  double mostSpeedUp = 1;
};

/// Nothing if the run had a GPU, or its calls were not all timed.
[[nodiscard]] std::optional<GpuOutlook> gpuOutlook(std::span<const SiteStatistics> sites, const ProcessFacts& process);

}  // namespace sunda
