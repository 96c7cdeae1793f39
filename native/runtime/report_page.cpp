// The report as one page that needs no script and no other file.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "runtime/cost_model.h"
#include "runtime/report.h"

namespace sunda {
namespace {

using std::chrono::nanoseconds;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Sunda report</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
section { border-top: 1px solid #ccc }
h2 { font-size: 1.1rem }
th, td { text-align: left; vertical-align: top; padding: 0 1rem 0 0 }
th, td:not(:last-child) { white-space: nowrap }
.bar { display: flex; height: 1rem }
i { display: inline-block; width: .7rem; height: .7rem; margin-right: .3rem }
.legend span { margin-right: 1rem; white-space: nowrap }
.declined { background: #fff3d6; padding: .5rem }
</style>
<h1>Sunda report</h1>
)";

struct Phase {
  std::string_view name;
  std::string_view colour;
  nanoseconds CallCosts::* time;
};

constexpr std::array kPhases{
    Phase{"compile", "#999999", &CallCosts::compile}, Phase{"walk", "#56b4e9", &CallCosts::walk},
    Phase{"copy", "#0072b2", &CallCosts::copy},       Phase{"kernel", "#009e73", &CallCosts::kernel},
    Phase{"commit", "#cc79a7", &CallCosts::commit},   Phase{"resume", "#d55e00", &CallCosts::resume},
    Phase{"JVM", "#e69f00", &CallCosts::jvm}};

nanoseconds timeOf(const SiteStatistics& site) {
  nanoseconds total{};
  for (const Phase& phase : kPhases) total += site.total.*phase.time;
  return total;
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    switch (letter) {
      case '&': safe += "&amp;"; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      default: safe += letter;
    }
  }
  return safe;
}

std::string barOf(const CallCosts& costs) {
  std::string bar;
  std::string legend;
  for (const auto& [name, colour, time] : kPhases) {
    if (costs.*time == nanoseconds{}) continue;
    bar += fmt::format(R"(<div style="flex: {}; background: {}"></div>)", (costs.*time).count(), colour);
    legend +=
        fmt::format(R"(<span><i style="background: {}"></i>{} {:.2f} ms</span> )", colour, name, millisOf(costs.*time));
  }
  return fmt::format("<div class=\"bar\">{}</div>\n<p class=\"legend\">{}</p>\n", bar, legend);
}

std::string tableOf(const Comparison& comparison) {
  std::string text = fmt::format(
      "<p>Calls of about {} items: {}. Speed-up: <b>{:.2f}</b>. Time saved in all: {:.1f} ms.</p>\n"
      "<table>\n<tr><th>On<th>A call takes<th>Measured on\n",
      comparison.items, comparison.calls, comparison.speedUp(), comparison.saved / kMillisecond);
  for (const Comparison::Entry& entry : comparison.entries) {
    const bool isChosen = &entry == &comparison.entries.at(comparison.chosen);
    text += fmt::format("<tr><td>{}{}<td>{:.3f} ms<td>{}\n", escaped(entry.name), isChosen ? " (chosen)" : "",
                        entry.time / kMillisecond, entry.isWhole ? "a whole call" : "other items, and scaled");
  }
  return text + "</table>\n";
}

std::string sectionOf(const SiteStatistics& site) {
  std::string text =
      fmt::format("<section>\n<h2>{}</h2>\n<p>Calls: {}. Items: {} finished on a device, {} resumed, {} on the JVM.",
                  escaped(site.name), site.calls, site.finishedOnDevice, site.resumed, site.onJvm);
  for (const auto& [device, items] : site.begunByDevice)
    text += fmt::format(" Begun on {}: {}.", escaped(device), items);
  text += fmt::format(" Bytes copied: {}.</p>\n{}", site.total.bytesCopied, barOf(site.total));
  for (const Comparison& comparison : site.comparisons) text += tableOf(comparison);
  for (const auto& [pipeline, reason] : site.declined) {
    text += fmt::format("<p class=\"declined\">Stays on the JVM: {}</p>\n", escaped(reason));
  }
  if (!site.exits.empty()) {
    text += "<table>\n<tr><th>Exits<th>Line<th>Reason<th>Construct\n";
    for (const auto& [exit, count] : site.exits) {
      const auto& [line, reason, detail] = exit;
      text += fmt::format("<tr><td>{}<td>{}<td>{}<td>{}\n", count, escaped(line), nameOf(reason), escaped(detail));
    }
    text += "</table>\n";
  }
  for (const auto& [element, exception] : site.thrown) {
    text += fmt::format("<p>Element {} threw {}.</p>\n", escaped(element), escaped(exception));
  }
  return text + "</section>\n";
}

}  // namespace

std::string htmlReport(std::span<const SiteStatistics> sites, const CollectionWaits& waits) {
  std::vector<SiteStatistics> byTime(sites.begin(), sites.end());
  std::ranges::sort(byTime, std::greater<>(), timeOf);
  std::string page =
      fmt::format("{}<p>Sites: {}. Collections: {}, of which none waited over {:.2f} ms for a kernel.</p>\n", kHead,
                  sites.size(), waits.collections, millisOf(waits.longest));
  for (const SiteStatistics& site : byTime) page += sectionOf(site);
  return page + "</html>\n";
}

}  // namespace sunda
