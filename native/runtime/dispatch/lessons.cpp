#include "runtime/dispatch/lessons.h"

#include <nlohmann/json.hpp>

namespace sunda {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lesson, calls, compileTime, mayWin, rest, hasCpuKernel, trustedRuns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lessons, budget, byPipeline)

Lessons Lessons::parse(std::string_view text) {
  try {
    return nlohmann::json::parse(text).get<Lessons>();
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

std::string Lessons::text() const { return nlohmann::json(*this).dump(); }

}  // namespace sunda
