#include "jni/calls_dispatcher.h"

#include <fmt/core.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "frontend/frontend.h"
#include "hsail/hsail.h"
#include "jni/agent.h"
#include "jni/heap_access.h"
#include "runtime/report.h"

namespace sunda::jni {
namespace {

/// Null until a stream has run.
std::atomic<const Dispatcher*> started = nullptr;

std::shared_ptr<const ir::Program> compile(Classes& classes, Object work, const Profile& profile,
                                           const CompileOptions& options, const Device::Dump& dump) {
  auto program = std::make_shared<const ir::Program>(frontend::compile(classes, work, profile, options));
  if (dump) {
    dump("ir", ir::print(*program));
    dump("hsail", hsail::textOrRefusal(*program));
  }
  return program;
}

std::chrono::nanoseconds now() { return std::chrono::steady_clock::now().time_since_epoch(); }

void writeReport(JNIEnv* /*env*/) {
  const std::string& path = options().report;
  if (path.empty()) return;
  const Dispatcher* dispatcher = started;
  const auto sites = dispatcher != nullptr ? dispatcher->statistics() : std::vector<SiteStatistics>();
  const GateWaits waits = gateWaits();
  const std::string text = jsonReport(sites, {waits.collections, waits.total, waits.longest});
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    say(fmt::format("cannot write the report {}: {}", path, std::system_category().message(errno)));
  }
}

const AtVmDeath kWriteReport(writeReport);

}  // namespace

Dispatcher& dispatcher() {
  static Dispatcher& one = []() -> Dispatcher& {
    auto* made = new Dispatcher(options(), objectLayout(), {devices, compile, say, now});
    started = made;
    return *made;
  }();
  return one;
}

}  // namespace sunda::jni
