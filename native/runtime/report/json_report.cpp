#include "runtime/report/json_report.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "runtime/policy/cost_model.h"
#include "runtime/report/gpu_outlook.h"
#include "runtime/report/hints.h"

namespace sunda {
namespace {

using Json = nlohmann::ordered_json;

Json describe(const CallCosts& costs) {
  return {{"compile", millisOf(costs.compile)}, {"walk", millisOf(costs.walk)},     {"copy", millisOf(costs.copy)},
          {"kernel", millisOf(costs.kernel)},   {"commit", millisOf(costs.commit)}, {"resume", millisOf(costs.resume)},
          {"jvm", millisOf(costs.jvm)}};
}

template <class Value>
Json orNull(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json describe(const ProcessFacts& process) {
  const auto share = [&](const auto& time) { return time ? Json(process.shareOf(*time)) : Json(); };
  return {{"command", process.command},
          {"processor", process.processor},
          {"cores", process.cores},
          {"gpus", orNull(process.gpus)},
          {"millis", millisOf(process.elapsed)},
          {"shareInStreams", share(process.inStreams)},
          {"shareOnDevices", share(process.onDevices)}};
}

Json describe(const GpuOutlook& outlook) {
  Json sites = Json::array();
  for (const auto& [site, share, bytes] : outlook.candidates)
    sites.push_back({{"site", site}, {"share", share}, {"leastBytesPerCall", orNull(bytes)}});
  return {{"leastSpeedUp", outlook.leastSpeedUp}, {"mostSpeedUp", outlook.mostSpeedUp}, {"sites", sites}};
}

Json describe(const Comparison& comparison, bool showsGain) {
  Json targets = Json::array();
  for (const Comparison::Entry& entry : comparison.entries) {
    targets.push_back({{"name", entry.name},
                       {"millis", entry.time / kMillisecond},
                       {"wholeCall", entry.isWhole},
                       {"fixedMillis", entry.fixed / kMillisecond},
                       {"nanosPerItem", entry.perItem},
                       {"nanosPerByte", entry.perByte},
                       {"bytes", std::llround(entry.bytes)}});
  }
  return {{"items", comparison.items},
          {"calls", comparison.calls},
          {"chosen", comparison.entries.at(comparison.chosen).name},
          {"speedUp", showsGain ? Json(comparison.speedUp()) : Json()},
          {"savedMillis", showsGain ? Json(comparison.saved / kMillisecond) : Json()},
          {"takers", targets}};
}

Json describe(const SiteStatistics& site) {
  Json measured = Json::array();
  for (const Comparison& comparison : site.comparisons)
    measured.push_back(describe(comparison, site.showsGain(comparison)));
  Json exits = Json::array();
  for (const auto& [exit, count] : site.exits) {
    const auto& [line, reason, detail] = exit;
    exits.push_back({{"reason", nameOf(reason)}, {"line", line}, {"detail", detail}, {"count", count}});
  }
  Json thrown = Json::array();
  for (const auto& [element, exception] : site.thrown) {
    thrown.push_back({{"element", element}, {"exception", exception}});
  }
  return {{"site", site.name},
          {"calls", site.calls},
          {"items", {{"device", site.finishedOnDevice}, {"resumed", site.resumed}, {"jvm", site.onJvm}}},
          {"devices", site.begunByDevice},
          {"declined", site.declined.empty() ? Json() : Json(site.declined.begin()->second)},
          {"remedy", site.declined.empty() ? Json() : Json(hintFor(site.declined.begin()->second))},
          {"compilations", site.compilations},
          {"cacheHits", site.cacheHits},
          {"compiling", site.preparations > 0},
          {"bytesCopied", site.total.bytesCopied},
          {"millis", describe(site.total)},
          {"lastCallBytesCopied", site.lastCall.bytesCopied},
          {"lastCall", describe(site.lastCall)},
          {"measured", measured},
          {"exits", exits},
          {"thrown", thrown}};
}

}  // namespace

std::string jsonReport(std::span<const SiteStatistics> sites, const ProcessFacts& process) {
  const auto outlook = gpuOutlook(sites, process);
  Json report = {{"version", 1},
                 {"run", describe(process)},
                 {"gpuOutlook", outlook ? describe(*outlook) : Json()},
                 {"sites", Json::array()},
                 {"gate",
                  {{"collections", process.collections},
                   {"totalWaitMillis", millisOf(process.totalWait)},
                   {"longestWaitMillis", millisOf(process.longestWait)}}},
                 {"residentData",
                  {{"on", !process.whyNoResidentData},
                   {"reason", process.whyNoResidentData ? Json(*process.whyNoResidentData) : Json()}}}};
  for (const SiteStatistics& site : sites) report["sites"].push_back(describe(site));
  // Names from class files are in modified UTF-8, which is not always valid.
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace sunda
