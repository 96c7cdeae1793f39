#include "options/parser.h"

#include <unistd.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <random>
#include <sstream>

#include "options/java_command.h"

namespace sunda {
namespace {

using Catch::Contains;
using Words = std::vector<std::string>;

Options parsed(std::string_view text) {
  Options options;
  applyAgentString(options, text);
  return options;
}

Words javaArguments(std::string_view library, const Words& words) { return javaCommand(library, words).arguments; }

TEST_CASE("every switch sets its option") {
  const Options options = parsed(
      "-GPUOffload,GPUOffloadDevice=cuda:1+cpu:mirrored,GPUOffloadPolicy=always,GPUOffloadInclude=a.B,"
      "GPUOffloadExclude=c.*,-GPUOffloadExactMath,+TraceGPUOffload,GPUOffloadReport=r%p.html,GPUOffloadDump=dump,"
      "GPUOffloadCache=cache,GPUOffloadForcedExit=7");
  CHECK_FALSE(options.offload);
  CHECK(options.devices == Words{"cuda:1", "cpu:mirrored"});
  CHECK(options.policy == Options::Policy::Always);
  CHECK(options.include == Words{"a.B"});
  CHECK(options.exclude == Words{"c.*"});
  CHECK_FALSE(options.exactMath);
  CHECK(options.trace);
  CHECK(options.report == "r" + std::to_string(getpid()) + ".html");
  CHECK(options.dump == "dump");
  CHECK(options.cache == "cache");
  CHECK(options.forcedExit == 7);
}

TEST_CASE("a later switch overrides an earlier one, but patterns add up") {
  CHECK(parsed("GPUOffloadDevice=GPU+cpu").devices == Words{"gpu", "cpu"});
  CHECK(parsed("GPUOffloadDevice=cpu,GPUOffloadDevice=auto").devices.empty());
  CHECK(parsed("GPUOffloadCache=x,GPUOffloadCache=OFF").cache.empty());
  CHECK_FALSE(parsed("+TraceGPUOffload,-TraceGPUOffload").trace);
  CHECK(parsed("GPUOffloadExclude=A,GPUOffloadExclude=B").exclude == Words{"A", "B"});
}

TEST_CASE("switches as people type them") {
  const std::string text = GENERATE(
      "GPUOffloadDevice=cuda+cpu,+TraceGPUOffload", "-XX:GPUOffloadDevice=cuda+cpu,-XX:+TraceGPUOffload",
      "-XX:GPUOffloadDevice=cuda+cpu -XX:+TraceGPUOffload", " +TraceGPUOffload , GPUOffloadDevice = CUDA + Cpu ,",
      "GPUOffloadDevice=cuda,cpu,,+TraceGPUOffload\n", "GPUOffloadDevice='cuda+cpu' +TraceGPUOffload",
      "GPUOffloadDevice=cuda+cpu; +TraceGPUOffload;", "\"+TraceGPUOffload,GPUOffloadDevice=cuda+cpu\"");
  CAPTURE(text);
  CHECK(parsed(text).devices == Words{"cuda", "cpu"});
  CHECK(parsed(text).trace);
}

TEST_CASE("passes are turned off by name, and add up") {
  CHECK(parsed("").disabledPasses.none());
  PassSet expected;
  for (const OptionalPass pass : {OptionalPass::Tables, OptionalPass::RegisterTiling, OptionalPass::MaskWidening})
    expected.set(static_cast<size_t>(pass));
  CHECK(parsed("GPUOffloadDisablePass=Tables+register-tiling,GPUOffloadDisablePass=mask-widening").disabledPasses ==
        expected);
  CHECK_THROWS_WITH(parsed("GPUOffloadDisablePass=unroling"),
                    Contains("loop-versioning, tables, ") && Contains("Did you mean 'unrolling'?"));
}

TEST_CASE("a size of memory has a unit") {
  CHECK(parsed("GPUOffloadDeviceMemory=512m").deviceBytes == 512 << 20);
  CHECK(parsed("GPUOffloadDeviceMemory=40GB").deviceBytes == uint64_t{40} << 30);
  CHECK(parsed("GPUOffloadDeviceMemory=1g,GPUOffloadDeviceMemory=Auto").deviceBytes == Options{}.deviceBytes);
  CHECK_THROWS_WITH(parsed("GPUOffloadDeviceMemory=8m"), Catch::Contains("at least 64m"));
  const std::string unclear = GENERATE("512", "1.5g", "g", "-1g", "99999999999g");
  CHECK_THROWS_WITH(parsed("GPUOffloadDeviceMemory=" + unclear), Catch::Contains("such as 512m"));
}

TEST_CASE("paths keep their spaces, accents and quoted commas") {
  CHECK(parsed("GPUOffloadDump=my café - v2/a=b ,+TraceGPUOffload").dump == "my café - v2/a=b");
  CHECK(parsed("GPUOffloadDump=my GPUOffload/out").dump == "my GPUOffload/out");
  CHECK(parsed(R"(GPUOffloadDump="a,""b""",+TraceGPUOffload)").dump == R"(a,"b")");
  CHECK(parsed("GPUOffloadDump=a;b").dump == "a;b");
  CHECK(parsed("GPUOffloadCache=false").cache.empty());
  const Options both = parsed(asAgentString("-XX:GPUOffloadDump=out,+TraceGPUOffload"));
  CHECK((both.dump == "out" && both.trace));
  CHECK(parsed("GPUOffloadDump=it's").dump == "it's");
  CHECK_FALSE(parsed("GPUOffloadDump=~/x").dump.starts_with('~'));
}

TEST_CASE("a mistake names its cause and the nearest spelling") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"+TraceGPUOfload", "Unknown switch 'TraceGPUOfload'. Did you mean '+TraceGPUOffload'?"},
      {"gpuoffloaddevice=cpu", "Did you mean 'GPUOffloadDevice=cpu'?"},
      {"device=cpu", "Did you mean 'GPUOffloadDevice=cpu'?"},
      {"trace", "Did you mean '+TraceGPUOffload'?"},
      {"GPUOffloadInclude=A,Polcy=always", "Unknown switch 'Polcy'"},
      {"GPUOffload=false", "Did you mean '-GPUOffload'?"},
      {"TraceGPUOffload", "Did you mean '+TraceGPUOffload'?"},
      {"+GPUOffloadDevice=cpu", "Did you mean 'GPUOffloadDevice=cpu'?"},
      {"GPUOffloadReport", "Did you mean 'GPUOffloadReport=FILE'?"},
      {"GPUOffloadDevice=cdua", "Did you mean 'cuda'?"},
      {"GPUOffloadDevice=cpu:mirror", "Did you mean 'cpu:mirrored'?"},
      {"GPUOffloadDevice=cuda:-1", "Did you mean 'cuda:0'?"},
      {"GPUOffloadDevice=cuda:0,1", "as in cuda:0+cuda:1"},
      {"GPUOffloadDevice=ROCm", "Did you mean 'hsa'?"},
      {"\u00a0GPUOffloadDevice=cpu", "not ASCII. Did you mean 'GPUOffloadDevice=cpu'?"},
      {"GPUOffloadDevice=", "it names no device"},
      {"GPUOffloadDevice=auto+cpu", "auto cannot be joined"},
      {"GPUOffloadPolicy=allways", "Did you mean 'always'?"},
      {"GPUOffloadReport=out.htm", "Did you mean 'out.html'?"},
      {"GPUOffloadReport=a.b/out", "Did you mean 'a.b/out.json'?"},
      {"GPUOffloadReport=/no/such/out.json", "the folder /no/such/ does not exist"},
      {"GPUOffloadInclude=A.run()", "without its parameters"},
      {"GPUOffloadDump=\"open", "Missing closing quote"},
  }));
  CHECK_THROWS_WITH(parsed(text), Contains(message));
}

TEST_CASE("any text either parses or is a BadSwitch") {
  const Words pieces{"-XX:", "+",          "-",      "=",    ",",       " ",   "\"", "'",
                     ":",    "GPUOffload", "Device", "Dump", "Include", "cpu", "%p"};
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (auto count = random() % 9; count > 0; --count) text += pieces[random() % pieces.size()];
    try {
      parsed(text);
    } catch (const BadSwitch&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
  CHECK(refused < 5000);
}

TEST_CASE("only switches meant for Sunda are taken from a command line") {
  CHECK(isSundaArgument("-XX:+TraceGPUOfload"));
  CHECK(isSundaArgument("-XX:GPUOffloadSpeed=max"));
  CHECK_FALSE(isSundaArgument("-XX:+UseG1GC"));
  CHECK_FALSE(isSundaArgument("-XX:ErrorFile=GPUOffload"));
  CHECK_FALSE(isSundaArgument("-DGPUOffload=1"));
}

TEST_CASE("the launcher leaves the agent out of a run that writes a class-data archive") {
  const std::string option = GENERATE("-XX:ArchiveClassesAtExit=a.jsa", "-Xshare:dump", "-XX:+RecordDynamicDumpInfo",
                                      "-XX:+AutoCreateSharedArchive");
  const JavaCommand command = javaCommand("a.so", Words{option, "-XX:+TraceGPUOffload", "Main"});
  CHECK(command.arguments == Words{option, "Main"});
  CHECK_THAT(command.notice, Contains(option));
  CHECK(javaCommand("a.so", Words{"Main", option}).notice.empty());
}

TEST_CASE("the launcher keeps the agent once an automatic archive exists") {
  const Words options{"-XX:+AutoCreateSharedArchive", "-XX:SharedArchiveFile=" SUNDA_DOCS};
  CHECK(javaArguments("a.so", Words{options[0], options[1], "-jar", "a.jar"}) ==
        Words{"-agentpath:a.so", options[0], options[1], "-XX:-AutoCreateSharedArchive", "-jar", "a.jar"});
}

TEST_CASE("the launcher moves switches into the agent string") {
  CHECK(
      javaArguments("a.so", Words{"-Xmx1g", "-XX:+TraceGPUOffload", "-cp", "x", "-XX:GPUOffloadDevice=cpu", "Main"}) ==
      Words{"-agentpath:a.so=+TraceGPUOffload,GPUOffloadDevice=\"cpu\"", "-Xmx1g", "-cp", "x", "Main"});
  CHECK_THROWS_AS(javaArguments("a.so", Words{"-XX:+TraceGPUOfload", "Main"}), BadSwitch);

  const std::string awkward = R"(a "b", +c)";
  CHECK(parsed(asAgentString("-XX:GPUOffloadDump=" + awkward)).dump == awkward);
  CHECK(parsed(asAgentString("-XX:GPUOffloadDump='a,+TraceGPUOffload'")).dump == "a,+TraceGPUOffload");
}

TEST_CASE("the launcher explains what java would take for a class or an option of its own") {
  const auto [word, message] = GENERATE(table<std::string, std::string>({
      {"+TraceGPUOffload", "Did you mean '-XX:+TraceGPUOffload'?"},
      {"\u2013XX:+TraceGPUOffload", "Did you mean '-XX:+TraceGPUOffload'?"},
      {"--TraceGPUOffload", "Did you mean '-XX:+TraceGPUOffload'?"},
      {"-xx:-GPUOffload", "Did you mean '-XX:-GPUOffload'?"},
      {"GPUOffloadDevice=cpu", "Did you mean '-XX:GPUOffloadDevice=cpu'?"},
      {"-XX:+GPUOffload,+TraceGPUOffload", "give each switch its own -XX:"},
      {"--chek", "Did you mean 'sunda --check'"},
  }));
  CHECK_THROWS_WITH(javaArguments("a.so", Words{word, "Main"}), Contains(message));
  for (const char* other : {"GPUOffload", "XGPUOffload", "demo.GPUOffload", "-DGPUOffload=1", "check"}) {
    CHECK(javaArguments("a.so", Words{other}).back() == other);
  }
}

TEST_CASE("words after the program's name are the program's") {
  Words words = GENERATE(Words{"Main"}, Words{"-jar", "a.jar"}, Words{"-p", "x", "-m", "a/B"}, Words{"--module=a/B"});
  words.emplace_back("-XX:+TraceGPUOfload");
  const Words arguments = javaArguments("a.so", words);
  words.insert(words.begin(), "-agentpath:a.so");
  CHECK(arguments == words);
}

TEST_CASE("patterns name classes and methods") {
  auto matches = [](const std::string& pattern) {
    return matchesAny(parsed("GPUOffloadInclude=" + pattern).include, "com/acme/Model$Layer", "lambda$train$3");
  };
  for (const char* pattern : {"*", "com.acme.*", "com/acme/Model", "Model", "Model$Layer", "Model.Layer.train",
                              "com.acme.Model::train", "Model#tr*", "*.lambda$train$3", "Other, Model"}) {
    CAPTURE(pattern);
    CHECK(matches(pattern));
  }
  for (const char* pattern : {"Mode", "org.*", "Model.test", "Other,Another"}) {
    CAPTURE(pattern);
    CHECK_FALSE(matches(pattern));
  }
}

TEST_CASE("the reference page has the table of switches") {
  std::stringstream page;
  page << std::ifstream(SUNDA_DOCS "/switches.md").rdbuf();
  CHECK_THAT(page.str(), Contains("\n\n" + switchesAsMarkdown() + "\n"));
  CHECK_THAT(switchesAsHelp(), Contains("-XX:GPUOffloadDevice=DEVICE") && !Contains("ForcedExit"));
}

}  // namespace
}  // namespace sunda
