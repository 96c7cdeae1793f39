#include "jni/bindings/wiring.h"

#include <fmt/core.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "codegen/cache.h"
#include "codegen/codegen.h"
#include "frontend/frontend.h"
#include "hsail/hsail.h"
#include "jni/bindings/device_choice.h"
#include "jni/bindings/flight_recorder.h"
#include "jni/hotspot/heap_access.h"
#include "jni/hotspot/heap_layout.h"
#include "jni/support/environment.h"
#include "runtime/pages/page_tracker.h"
#include "runtime/report/json_report.h"
#include "runtime/support/idle_reaper.h"

namespace sunda::jni {
namespace {

/// Null until a stream has run.
std::atomic<const Dispatcher*> started = nullptr;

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
  auto program = std::make_shared<const ir::Program>(frontend::compile(classes, work, profile, options));
  if (dump) dumpForAllTargets(*program, dump);
  return program;
}

Device* unnamedHost() { return options().devices.empty() ? &cpuDevice() : nullptr; }

std::chrono::nanoseconds now() { return std::chrono::steady_clock::now().time_since_epoch(); }

std::optional<std::string> whyNoResidentData() {
  return options().residentData ? PageTracker::refusal() : "GPUOffloadResidentData is off";
}

void writeReport(JNIEnv* /*env*/) {
  const std::string& path = options().report;
  if (path.empty()) return;
  const Dispatcher* dispatcher = started;
  const auto sites = dispatcher != nullptr ? dispatcher->statistics() : std::vector<SiteStatistics>();
  const GcLockWaits waits = gcLockWaits();
  const auto format = path.ends_with(".html") ? htmlReport : jsonReport;
  const std::string text = format(sites, {waits.collections, waits.total, waits.longest, whyNoResidentData()});
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    say(fmt::format("cannot write the report {}: {}", path, std::system_category().message(errno)));
  }
}

const AtVmDeath kWriteReport(writeReport);
const AtVmDeath kStopReapers([](JNIEnv* /*env*/) { IdleReaper::stopAll(); });

}  // namespace

Dispatcher& dispatcher() {
  static Dispatcher& one = []() -> Dispatcher& {
    disabledPasses() = options().disabledPasses;
    codegen::Cache::shared() = codegen::Cache(options().cache);
    auto* made = new Dispatcher(options(), objectLayout(), {devices, unnamedHost, compile, say, now, beginEvent});
    started = made;
    return *made;
  }();
  return one;
}

}  // namespace sunda::jni
