// The report as one page that needs no script and no other file: a row for each site, which opens to its details.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "runtime/policy/parameters.h"
#include "runtime/report/gpu_outlook.h"
#include "runtime/report/hints.h"
#include "runtime/report/json_report.h"
#include "runtime/report/report_style.h"

namespace sunda {
namespace {

using std::chrono::nanoseconds;

/// The other sites start closed, so that a long list can be taken in.
constexpr size_t kOpenSites = 3;

struct TimePart {
  std::string_view name;  ///< Also its class in the style sheet.
  nanoseconds CallCosts::* time;
};

constexpr std::array kTimeParts{TimePart{"compile", &CallCosts::compile}, TimePart{"walk", &CallCosts::walk},
                                TimePart{"copy", &CallCosts::copy},       TimePart{"kernel", &CallCosts::kernel},
                                TimePart{"commit", &CallCosts::commit},   TimePart{"resume", &CallCosts::resume},
                                TimePart{"JVM", &CallCosts::jvm}};

double nanosOf(nanoseconds time) { return static_cast<double>(time.count()); }

double timeOf(const CallCosts& costs) {
  nanoseconds total{};
  for (const TimePart& part : kTimeParts) total += costs.*part.time;
  return nanosOf(total);
}

/// All text from the program goes through here, and never into an attribute. The element keeps a change of writing
/// direction from spreading.
std::string asText(std::string_view text, bool isCode = false) {
  std::string safe = isCode ? "<bdi class=\"code\">" : "<bdi>";
  for (const char letter : text) {
    switch (letter) {
      case '&': safe += "&amp;"; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      default: safe += letter;
    }
  }
  return safe + "</bdi>";
}

std::string asCode(std::string_view text) { return asText(text, true); }

std::string asCount(uint64_t count) {
  std::string digits = std::to_string(count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", asCount(count), noun, count == 1 ? "" : "s");
}

/// With three digits, or more before the point.
std::string rounded(double value) { return fmt::format("{:.{}f}", value, value < 10 ? 2 : value < 100 ? 1 : 0); }

std::string asTime(double nanos) {
  if (nanos < 1e6) return rounded(nanos / 1e3) + " µs";
  return nanos < 1e9 ? rounded(nanos / 1e6) + " ms" : rounded(nanos / 1e9) + " s";
}

std::string asBytes(uint64_t count) {
  const auto bytes = static_cast<double>(count);
  if (bytes < 1e6) return rounded(bytes / 1e3) + " kB";
  return bytes < 1e9 ? rounded(bytes / 1e6) + " MB" : rounded(bytes / 1e9) + " GB";
}

std::string barOf(const CallCosts& costs, double width) {
  std::string bar = fmt::format(R"(<span class="bar" style="width:{:.1f}%">)", 100 * width);
  for (const auto& [name, time] : kTimeParts) {
    if (costs.*time == nanoseconds{}) continue;
    bar += fmt::format(R"(<i class="{0}" title="{0}" style="flex:{1}"></i>)", name, (costs.*time).count());
  }
  return bar + "</span>";
}

std::string legendOf(const CallCosts& costs) {
  std::string legend = "<p class=\"legend\">";
  for (const auto& [name, time] : kTimeParts) {
    if (costs.*time == nanoseconds{}) continue;
    legend += fmt::format(R"(<span><i class="{0}"></i>{0} {1}</span>)", name, asTime(nanosOf(costs.*time)));
  }
  return legend + "</p>\n";
}

std::string placesOf(const SiteStatistics& site) {
  std::string tags;
  for (const auto& [device, items] : site.begunByDevice) {
    tags += fmt::format(R"(<span class="tag device">{}</span> )", asText(device));
  }
  if (!site.declined.empty()) return tags + R"(<span class="tag declined">JVM, declined</span>)";
  return site.onJvm > 0 || tags.empty() ? tags + R"(<span class="tag">JVM</span>)" : tags;
}

/// Over all sizes of call, each as often as it came.
std::string speedUpOf(const SiteStatistics& site) {
  double onJvm = 0;
  double chosen = 0;
  for (const Comparison& comparison : site.comparisons) {
    const auto calls = site.showsGain(comparison) ? static_cast<double>(comparison.calls) : 0;
    onJvm += calls * comparison.entries.front().time;
    chosen += calls * comparison.entries.at(comparison.chosen).time;
  }
  return chosen > 0 && chosen != onJvm ? rounded(onJvm / chosen) + "×" : "–";
}

std::string countsOf(const SiteStatistics& site) {
  std::string text =
      fmt::format("<p>{}. Items: {} finished on a device, {} resumed, {} left to the JVM.", counted(site.calls, "call"),
                  asCount(site.finishedOnDevice), asCount(site.resumed), asCount(site.onJvm));
  if (site.begunByDevice.size() > 1) {
    for (const auto& [device, items] : site.begunByDevice) {
      text += fmt::format(" {} began {}.", asText(device), asCount(items));
    }
  }
  if (site.compilations > site.cacheHits)
    text += fmt::format(" {} compiled.", counted(site.compilations - site.cacheHits, "kernel"));
  if (site.cacheHits > 0) text += fmt::format(" {} loaded from the cache.", counted(site.cacheHits, "kernel"));
  if (site.total.bytesCopied > 0) text += fmt::format(" {} copied.", asBytes(site.total.bytesCopied));
  return text + "</p>\n";
}

std::string refusalsOf(const SiteStatistics& site) {
  if (site.declined.empty() && site.begunByDevice.empty() && site.comparisons.empty()) {
    return fmt::format(
        "<p class=\"faint\">{}</p>\n",
        site.preparations > 0 ? "A kernel was still being compiled when this was written."
        : site.compilations > 0
            ? "A kernel was ready too late to be tried. The next run finds it in the cache."
            : "No device was tried. Sunda waits until a site has taken long enough to repay a compilation.");
  }
  std::vector<std::string_view> shown;
  std::string text;
  for (const auto& [pipeline, reason] : site.declined) {
    if (std::ranges::count(shown, reason) > 0) continue;
    shown.emplace_back(reason);
    text += fmt::format("<div class=\"declined\"><p><b>Stays on the JVM:</b> {}<p><b>What to change:</b> {}</div>\n",
                        asText(reason), asText(hintFor(reason)));
  }
  return text;
}

std::string tableOf(const Comparison& comparison, bool showsGain) {
  std::string text =
      fmt::format("<h3>{} of about {}</h3>\n<p>", counted(comparison.calls, "call"), counted(comparison.items, "item"));
  if (showsGain) {
    if (comparison.chosen != 0) text += fmt::format("<b>{}×</b> as fast as the JVM. ", rounded(comparison.speedUp()));
    text += fmt::format("{} {} in all, trials included.</p>\n", asTime(std::abs(comparison.saved)),
                        comparison.saved < 0 ? "lost" : "saved");
  } else {
    text += "No gain is known: no device's own work was compared with a warm JVM.</p>\n";
  }
  text += "<table>\n<tr><th>On<th class=\"number\">One call<th>Measured on\n";
  for (const Comparison::Entry& entry : comparison.entries) {
    const bool isChosen = &entry == &comparison.entries.at(comparison.chosen);
    text += fmt::format("<tr><td>{}{}<td class=\"number\">{}<td>{}\n", asText(entry.name), isChosen ? " (chosen)" : "",
                        asTime(entry.time), entry.isWhole ? "a whole call" : "other items, and scaled");
  }
  return text + "</table>\n";
}

std::string exitsOf(const SiteStatistics& site) {
  if (site.exits.empty()) return "";
  std::vector<std::pair<decltype(site.exits)::key_type, uint64_t>> exits(site.exits.begin(), site.exits.end());
  std::ranges::sort(exits, std::greater<>(), [](const auto& exit) { return exit.second; });
  std::string text = "<h3>Exits to the JVM</h3>\n<table>\n<tr><th class=\"number\">Items<th>Line<th>Reason\n";
  for (const auto& [exit, count] : exits) {
    const auto& [line, reason, detail] = exit;
    text += fmt::format("<tr><td class=\"number\">{}<td>{}<td><span class=\"tag word\">{}</span> {}\n", asCount(count),
                        asCode(line), nameOf(reason), asText(detail));
  }
  return text + "</table>\n";
}

std::string exceptionsOf(const SiteStatistics& site) {
  if (site.thrown.empty()) return "";
  std::string text = "<h3>First uncaught exceptions</h3>\n<table>\n<tr><th>Element<th>Exception\n";
  for (const auto& [element, exception] : site.thrown) {
    text += fmt::format("<tr><td>{}<td>{}\n", asText(element), asCode(exception));
  }
  return text + "</table>\n";
}

std::string rowOf(const SiteStatistics& site, double longest, bool isOpen) {
  const double time = timeOf(site.total);
  std::string text = fmt::format(
      "<details{}><summary>{}<span>{}</span><span class=\"number\">{}</span><span class=\"number\">{}</span>"
      "<span class=\"glance\">{}</span>{}</summary>\n<div class=\"body\">\n",
      isOpen ? " open" : "", asCode(site.name), placesOf(site), speedUpOf(site), time > 0 ? asTime(time) : "–",
      time > 0 ? barOf(site.total, time / longest) : "",
      site.declined.empty() ? "" : "<span class=\"why faint\">" + asText(site.declined.begin()->second) + "</span>");
  text += refusalsOf(site) + countsOf(site);
  if (time > 0) text += barOf(site.total, 1) + legendOf(site.total);
  for (const Comparison& comparison : site.comparisons) text += tableOf(comparison, site.showsGain(comparison));
  return text + exitsOf(site) + exceptionsOf(site) + "</div></details>\n";
}

std::string tileOf(std::string_view label, std::string_view value) {
  return fmt::format("<div><dt>{}<dd>{}</div>\n", label, value);
}

/// Rounded down, so that 100% means all.
std::string asPercent(double share) { return fmt::format("{:g}%", std::floor(1000 * share) / 10); }

std::string runOf(const ProcessFacts& process) {
  std::string gpus = !process.gpus ? "; no GPU's driver was loaded" : process.gpus->empty() ? "; no GPU" : "";
  for (const std::string& gpu : process.gpus.value_or(std::vector<std::string>())) gpus += "; " + asText(gpu);
  return fmt::format("<p>{}</p>\n<p class=\"faint\">{}, {}{}.</p>\n", asCode(process.command),
                     asText(process.processor), counted(process.cores, "core"), gpus);
}

std::string outlookOf(const GpuOutlook& outlook) {
  std::string text = "<h3>Would a GPU pay?</h3>\n";
  if (outlook.mostSpeedUp < kMargin)
    return text + "<p>No: too little of this run is in streams that could use one.</p>\n";
  text +=
      fmt::format("<p>With a large one, the whole run might be <b>{}× to {}×</b> as fast. That is an estimate.</p>\n",
                  rounded(outlook.leastSpeedUp), rounded(outlook.mostSpeedUp));
  text += "<table>\n<tr><th>Could run there<th class=\"number\">Of the run<th>A call would move\n";
  for (const auto& [site, share, bytes] : outlook.candidates) {
    const std::string moves = !bytes       ? "unknown, as it was not compiled"
                              : *bytes > 0 ? "at least " + asBytes(static_cast<uint64_t>(*bytes))
                                           : "only what has changed since the last";
    text += fmt::format("<tr><td>{}<td class=\"number\">{}<td>{}\n", asCode(site), asPercent(share), moves);
  }
  return text + "</table>\n";
}

std::string overviewOf(std::span<const SiteStatistics> sites, const ProcessFacts& process) {
  CallCosts costs;
  uint64_t onDevice = 0;
  uint64_t items = 0;
  std::optional<double> saved;
  for (const SiteStatistics& site : sites) {
    costs += site.total;
    onDevice += site.finishedOnDevice;
    items += site.finishedOnDevice + site.resumed + site.onJvm;
    for (const Comparison& comparison : site.comparisons) {
      if (site.showsGain(comparison)) saved = saved.value_or(0) + comparison.saved;
    }
  }
  const auto offloaded = std::ranges::count_if(sites, [](const auto& site) { return !site.begunByDevice.empty(); });
  std::string text = "<dl class=\"tiles\">\n" + tileOf("Whole run", asTime(nanosOf(process.elapsed)));
  if (process.inStreams) text += tileOf("In parallel streams", asPercent(process.shareOf(*process.inStreams)));
  if (process.onDevices) text += tileOf("On devices", asPercent(process.shareOf(*process.onDevices)));
  text += tileOf("Sites that used a device", fmt::format("{} of {}", asCount(offloaded), asCount(sites.size())));
  text += tileOf("Items finished there",
                 asPercent(static_cast<double>(onDevice) / static_cast<double>(std::max<uint64_t>(items, 1))));
  if (saved) text += tileOf(*saved < 0 ? "Time lost" : "Time saved", asTime(std::abs(*saved)));
  const auto outlook = gpuOutlook(sites, process);
  return text + "</dl>\n" + (outlook ? outlookOf(*outlook) : "") + "<h3>Sites</h3>\n" + legendOf(costs) +
         "<div class=\"heads\"><span>Site</span><span>Ran on</span><span class=\"number\">Speed-up</span>"
         "<span class=\"number\">Time</span><span></span></div>\n";
}

std::string footerOf(const ProcessFacts& process) {
  std::string text =
      "<footer class=\"faint\"><p>A site's time is the sum of its parts, which may overlap; kernels are mostly "
      "compiled in the background. Only the adaptive policy measures speed-ups.";
  if (process.collections > 0) {
    text += fmt::format("<p>{} waited {} for kernels, and at most {} at a time.",
                        counted(process.collections, "garbage collection"), asTime(nanosOf(process.totalWait)),
                        asTime(nanosOf(process.longestWait)));
  }
  if (const auto& reason = process.whyNoResidentData) {
    text += fmt::format("<p>No data can stay on a GPU between calls: {}.", asText(*reason));
  }
  return text + "</footer>\n</html>\n";
}

}  // namespace

std::string htmlReport(std::span<const SiteStatistics> sites, const ProcessFacts& process) {
  std::string page = std::string(kReportHead) + runOf(process);
  if (sites.empty()) return page + "<p>Sunda saw no parallel stream in this run.</p>\n</html>\n";
  std::vector<SiteStatistics> byTime(sites.begin(), sites.end());
  std::ranges::sort(byTime, std::greater<>(), [](const SiteStatistics& site) { return timeOf(site.total); });
  page += overviewOf(sites, process);
  for (size_t place = 0; place < byTime.size(); place++) {
    page += rowOf(byTime[place], timeOf(byTime.front().total), place < kOpenSites);
  }
  return page + footerOf(process);
}

}  // namespace sunda
