#include "attach.h"

#include <fmt/core.h>

#include <filesystem>

#include "java.h"
#include "options/attach_request.h"
#include "options/parser.h"
#include "running_jvm.h"

namespace sunda {
namespace {

std::string_view causeOf(AttachResult result) {
  switch (result) {
    case AttachResult::BadSwitch: return "refused a switch; its stderr says why";
    case AttachResult::MissingDevice: return "cannot use a device that was named; its stderr says why";
    case AttachResult::UnsupportedJvm: return "cannot offload; its stderr says why";
    case AttachResult::AlreadyRunning: return "runs Sunda already, with switches that cannot be changed";
    case AttachResult::NotRunning: return "does not run Sunda; use sunda --attach first";
    case AttachResult::CannotWrite: return "cannot write that file; its stderr says why";
    default: return "has another version of Sunda loaded";
  }
}

void requireDone(const RunningJvm& jvm, AttachResult result) {
  if (result != AttachResult::Done) throw std::runtime_error(fmt::format("JVM {} {}", jvm.pid(), causeOf(result)));
}

void ask(const RunningJvm& jvm, const std::string& library, const std::string& request) {
  requireDone(jvm, static_cast<AttachResult>(jvm.loadAgent(library, request)));
}

}  // namespace

void attach(std::span<const std::string> words) {
  if (words.empty()) throw BadSwitch("Usage: sunda --attach PID [switches]");
  Options checked;
  std::string switches;
  for (const std::string& word : words.subspan(1)) {
    if (!isSundaArgument(word)) {
      refuseMistypedPrefix(word);
      throw BadSwitch(fmt::format("Unexpected '{}': --attach takes a process id and Sunda's own switches", word));
    }
    applyArgument(checked, word);
    switches += (switches.empty() ? "" : ",") + asAgentString(word);
  }
  if (!checked.offload) throw BadSwitch("With -GPUOffload there is nothing to attach");
  const RunningJvm jvm(words.front());
  // A second copy of the library would know nothing of the first.
  const auto loaded = jvm.library("libsunda.so");
  const std::string library = loaded.value_or(findLibrary());
  if (!loaded && !jvm.sees(library)) {
    throw std::runtime_error(
        fmt::format("JVM {} does not see {}: put it at that path in its container", jvm.pid(), library));
  }
  ask(jvm, library, switches);
  fmt::print("Attached to JVM {}\n", jvm.pid());
}

void requestReport(std::span<const std::string> words) {
  if (words.size() != 2 || words[1].empty()) throw BadSwitch("Usage: sunda --report PID FILE");
  const std::string file = std::filesystem::absolute(words[1]);
  try {
    requireReportEnding(words[1]);
  } catch (const BadSwitch& cause) {
    throw BadSwitch(fmt::format("Bad file '{}' for --report: {}", words[1], cause.what()));
  }
  const RunningJvm jvm(words.front());
  const auto library = jvm.library("libsunda.so");
  if (!library) return requireDone(jvm, AttachResult::NotRunning);
  ask(jvm, *library, std::string(kReportRequest) + file);
  fmt::print("Wrote {}\n", file);
}

}  // namespace sunda
