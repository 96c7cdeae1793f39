#include "runtime/report/json_report.h"

#include <catch2/catch.hpp>
#include <fstream>

#include "runtime/report/busy_time.h"
#include "runtime/report/gpu_outlook.h"
#include "runtime/report/hints.h"

namespace sunda::test {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;

size_t occurrences(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) count++;
  return count;
}

TEST_CASE("the page lists sites by their time, and exits by their number") {
  std::array<SiteStatistics, 2> sites{{{.name = "Quick"}, {.name = "Slow", .calls = 1, .finishedOnDevice = 1234567}}};
  sites[1].total.kernel = 5ms;
  sites[1].exits = {{{"A.java:1", Reason::Null, ""}, 2}, {{"B.java:1", Reason::Zero, ""}, 3}};
  const std::string page = htmlReport(sites, {});
  CHECK_THAT(page, Contains("kernel 5.00 ms") && Contains("1 call. Items: 1,234,567 finished"));
  CHECK(page.find("Slow") < page.find("Quick"));
  CHECK(page.find("B.java:1") < page.find("A.java:1"));
  CHECK_THAT(htmlReport({}, {}), Contains("no parallel stream"));
}

TEST_CASE("both reports show a gain only if a device's own work has beaten a warm JVM") {
  SiteStatistics site{.finishedOnDevice = 7000,
                      .comparisons = {{.items = 1000,
                                       .calls = 8,
                                       .saved = 630e6,
                                       .entries = {{.name = "the JVM", .time = 100e6},
                                                   {.name = "cuda:0", .time = 4e6, .isWhole = true}},
                                       .chosen = 1,
                                       .isJvmWarm = true}}};
  CHECK_THAT(jsonReport({&site, 1}, {}), Contains(R"("chosen": "cuda:0")") && Contains(R"("speedUp": 25.0)") &&
                                             Contains(R"("savedMillis": 630.0)"));
  CHECK_THAT(htmlReport({&site, 1}, {}),
             Contains("<b>25.0×</b>") && Contains("630 ms saved") && Contains("4.00 ms<td>a whole call"));
  SECTION("a cold JVM") { site.comparisons[0].isJvmWarm = false; }
  SECTION("items that all resumed") { site.resumed = std::exchange(site.finishedOnDevice, 0); }
  CHECK_THAT(jsonReport({&site, 1}, {}), Contains(R"("speedUp": null)") && Contains(R"("savedMillis": null)"));
  CHECK_THAT(htmlReport({&site, 1}, {}), !Contains("25.0×") && !Contains("saved") && Contains("No gain is known"));
}

TEST_CASE("the page tells a compilation under way, and a kernel from the cache") {
  const SiteStatistics waiting{.preparations = 1};
  CHECK_THAT(htmlReport({&waiting, 1}, {}), Contains("still being compiled") && !Contains("No device was tried"));
  const SiteStatistics cached{.compilations = 1, .cacheHits = 1};
  CHECK_THAT(htmlReport({&cached, 1}, {}), Contains("1 kernel loaded from the cache") && !Contains("kernel compiled"));
}

TEST_CASE("a run without a GPU says whether one would pay") {
  ProcessFacts process{.cores = 2, .elapsed = 100s, .inStreams = 80s, .onDevices = 1s};
  std::array<SiteStatistics, 2> sites{
      {{.name = "Heavy", .calls = 10, .finishedOnDevice = 1000, .onJvm = 9000, .elapsed = 50s, .leastBytesPerItem = 8},
       {.name = "Declined", .calls = 1, .declined = {{0, "why"}}, .elapsed = 30s}}};
  const GpuOutlook outlook = gpuOutlook(sites, process).value();
  REQUIRE(outlook.candidates.size() == 1);
  CHECK(outlook.candidates[0].bytesPerCall == 8000);
  CHECK(outlook.leastSpeedUp > 1.5);
  CHECK(outlook.mostSpeedUp == Approx(2).epsilon(0.02));
  CHECK_THAT(htmlReport(sites, process), Contains("In parallel streams<dd>80%") && Contains("at least 8.00 kB"));
  sites[0].resumed = 5000;
  CHECK_THAT(htmlReport(sites, process), Contains("No: too little"));
  process.gpus = {"cuda:0"};
  CHECK_FALSE(gpuOutlook(sites, process));
}

TEST_CASE("time in which calls overlap counts once") {
  BusyTime busy;
  for (int inner = 1; inner <= 100'000; inner++) busy.add(1s + inner * 10us, 4us);
  CHECK(busy.total() == 400ms);
  busy.add(3s, 2500ms);
  busy.add(4s, 2s);
  busy.add(6s, 1s);
  CHECK(busy.total() == 4500ms);
}

TEST_CASE("every text from the program stays text") {
  const std::string text = "</bdi><script>\"&\n\xC0\x80";
  const SiteStatistics site{.name = text,
                            .begunByDevice = {{text, 1}},
                            .declined = {{0, text}},
                            .exits = {{{text, Reason::Null, text}, 1}},
                            .thrown = {{text, text}},
                            .comparisons = {{.calls = 1, .entries = {{.name = text, .time = 1}}}}};
  const std::string page = htmlReport({&site, 1}, {});
  CHECK_THAT(page, !Contains("<script"));
  CHECK_THAT(htmlReport({&site, 1}, {.command = text, .processor = text, .gpus = {{text}}}), !Contains("<script"));
  CHECK(occurrences(page, "&lt;/bdi&gt;&lt;script&gt;\"&amp;\n") == 9);
  // The one name of a target is also that of the chosen one.
  CHECK(occurrences(jsonReport({&site, 1}, {}), R"("</bdi><script>\"&\n��")") == 9);
}

TEST_CASE("a declined site comes with what to change") {
  const SiteStatistics site{.declined = {{0, "every item would exit at A.java:3 (synchronized): synchronizes"}}};
  CHECK_THAT(htmlReport({&site, 1}, {}), Contains("Take no lock"));
  CHECK_THAT(jsonReport({&site, 1}, {}), Contains(R"("remedy": "Take no lock)"));
  CHECK_THAT(std::string(hintFor("LLVM failed: out of registers")), Contains("GPUOffloadDump"));
}

TEST_CASE("the troubleshooting page has a heading for each hint") {
  std::ifstream page(SUNDA_DOCS "/troubleshooting.md");
  std::string headings;
  for (std::string line; std::getline(page, line);) headings += line.starts_with("### ") ? line : "";
  for (const Hint& hint : hints()) CHECK_THAT(headings, Contains(std::string(hint.words)));
}

}  // namespace
}  // namespace sunda::test
