#include "jni/bindings/wiring.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "codegen/cache.h"
#include "codegen/codegen.h"
#include "codegen/effort.h"
#include "frontend/frontend.h"
#include "hsail/hsail.h"
#include "jni/bindings/device_choice.h"
#include "jni/bindings/flight_recorder.h"
#include "jni/hotspot/heap_access.h"
#include "jni/hotspot/heap_layout.h"
#include "jni/support/environment.h"
#include "jni/support/jvmti_memory.h"
#include "runtime/pages/page_tracker.h"
#include "runtime/report/json_report.h"
#include "runtime/support/idle_reaper.h"
#include "runtime/support/thread_pool.h"

namespace sunda::jni {
namespace {

/// Null until a stream has run.
std::atomic<const Dispatcher*> started = nullptr;
std::atomic<bool> hasListedDevices = false;

/// So that anyone can read what a GPU would run. A GPU that loads the kernel then writes its own code over this.
void dumpForAllTargets(const ir::Program& program, const Device::Dump& dump) {
  const auto dumpFor = [&](const codegen::Target& target) {
    try {
      (void)codegen::compile(program, target, [&](std::string_view extension, std::string_view text) {
        dump(extension == "ll" ? target.processor + ".ll" : std::string(extension), text);
      });
    } catch (const Declined& declined) {
      dump(target.processor + ".declined", declined.what());
    }
  };
  dump("ir", ir::print(program));
  dumpFor({codegen::Target::Architecture::Nvptx, "sm_90", "", 32});
  dumpFor({codegen::Target::Architecture::Amdgpu, "gfx90a", "", 64});
  dump("hsail", hsail::textOrRefusal(program));
}

std::shared_ptr<const ir::Program> compile(Classes& classes, Object work, const Profile& profile,
                                           const CompileOptions& options, const Device::Dump& dump) {
  const codegen::EffortScope effort(codegen::EffortScope::account());
  auto program = std::make_shared<const ir::Program>(frontend::compile(classes, work, profile, options));
  if (dump) dumpForAllTargets(*program, dump);
  return program;
}

Device* unnamedHost() { return options().devices.empty() ? &cpuDevice() : nullptr; }

/// The JVM loads its agents before it does anything else that takes time.
const auto kLoaded = std::chrono::steady_clock::now();

std::chrono::nanoseconds now() { return std::chrono::steady_clock::now() - kLoaded; }

Dispatcher::Effort effort() {
  const auto [cpuTime, cacheHits] = codegen::effortOfThisThread();
  return {cpuTime, cacheHits};
}

std::span<Device* const> listDevices() {
  const auto all = devices();
  hasListedDevices = true;
  return all;
}

bool expectsGpu() {
  return !options().devices.empty() || access("/dev/nvidiactl", F_OK) == 0 || access("/dev/kfd", F_OK) == 0;
}

/// The main class or jar, and its arguments.
std::string command() { return systemProperty("sun.java.command"); }

/// Lessons hold for one program, whatever its arguments, with the same devices and cores.
std::string keyOfLessons() {
  const std::string program = command();
  return fmt::format("lessons {} {} {} {}", program.substr(0, program.find(' ')), javaVersion(),
                     ThreadPool::processors(), fmt::join(options().devices, "+"));
}

std::string processorName() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    if (const size_t colon = line.find(": "); line.starts_with("model name") && colon != std::string::npos)
      return line.substr(colon + 2);
  }
  return "An unknown processor";
}

std::optional<std::string> whyNoResidentData() {
  return options().residentData ? PageTracker::refusal() : "GPUOffloadResidentData is off";
}

ProcessFacts factsOf(const Dispatcher* dispatcher) {
  const GcLockWaits waits = gcLockWaits();
  ProcessFacts facts{waits.collections, waits.total,     waits.longest,           whyNoResidentData(),
                     command(),         processorName(), ThreadPool::processors()};
  facts.elapsed = now();
  if (hasListedDevices) {
    facts.gpus.emplace();
    for (const Device* device : devices()) {
      if (!device->name().starts_with("cpu")) facts.gpus->push_back(device->name() + " " + device->description());
    }
  }
  if (!options().report.empty()) {
    facts.inStreams = dispatcher != nullptr ? dispatcher->inStreams.total() : std::chrono::nanoseconds();
    facts.onDevices = dispatcher != nullptr ? dispatcher->onDevices.total() : std::chrono::nanoseconds();
  }
  return facts;
}

const AtVmDeath kKeepLessons([](JNIEnv* /*env*/) {
  const Dispatcher* dispatcher = started;
  if (const auto lessons = dispatcher != nullptr ? dispatcher->lessons() : std::nullopt)
    codegen::Cache::shared().keep(keyOfLessons(), lessons->text());
});
const AtVmDeath kWriteReport([](JNIEnv* env) {
  if (!options().report.empty()) writeReport(env, options().report);
});
const AtVmDeath kStopReapers([](JNIEnv* /*env*/) { IdleReaper::stopAll(); });

}  // namespace

void writeReport(JNIEnv* /*env*/, const std::string& path) {
  const Dispatcher* dispatcher = started;
  const auto sites = dispatcher != nullptr ? dispatcher->statistics() : std::vector<SiteStatistics>();
  const std::string text = (path.ends_with(".html") ? htmlReport : jsonReport)(sites, factsOf(dispatcher));
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush))
    throw std::runtime_error(
        fmt::format("cannot write the report {}: {}", path, std::system_category().message(errno)));
}

Dispatcher& dispatcher() {
  static Dispatcher& one = []() -> Dispatcher& {
    disabledPasses() = options().disabledPasses;
    codegen::Cache::shared() = codegen::Cache(options().cache);
    const auto lessons = codegen::Cache::shared().find(keyOfLessons());
    auto* made = new Dispatcher(options(), objectLayout(),
                                {listDevices, unnamedHost, compile, say, now, beginEvent, effort,
                                 codegen::limitEffortOfThisThread, expectsGpu()},
                                lessons ? Lessons::parse(*lessons) : Lessons());
    started = made;
    return *made;
  }();
  return one;
}

}  // namespace sunda::jni
