#include "runtime/dispatch/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "runtime/dispatch/pipeline.h"
#include "runtime/support/thread_pool.h"

namespace sunda {
namespace {

constexpr uint64_t kCompilationsForEachSweep = 16;
constexpr size_t kLongestFileName = 100;

/// A site's name comes from a class file, and must not lead out of the folder.
std::string asFileName(std::string name) {
  name.resize(std::min(name.size(), kLongestFileName));
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, '-');
  return name;
}

}  // namespace

Dispatcher::Dispatcher(const Options& options, const ObjectLayout& layout, Services services, Lessons earlier)
    : options_(options),
      layout_(layout),
      services_(std::move(services)),
      earlier_(std::move(earlier)),
      budget_{.now = [this] { return real(services_.clock().count()); },
              .cores = real(ThreadPool::processors()),
              .expectsGpu = services_.expectsGpu,
              .balance = earlier_.budget} {}

Dispatcher::~Dispatcher() = default;

bool Dispatcher::expectsMirror() const {
  if (options_.policy == Options::Policy::Adaptive && services_.unnamedHost() != nullptr) return services_.expectsGpu;
  return std::ranges::any_of(services_.devices(), [](const Device* device) { return device->capabilities().spreads; });
}

Pipeline& Dispatcher::define(Classes& classes, std::span<const FunctionObject> functions, const std::string& terminal,
                             Directives directives) {
  const std::string name = functions.empty() ? terminal : siteNameOf(classes, functions.front(), directives.caller);
  if (auto exclusion = exclusionOf(functions, options_)) directives.refusal = std::move(exclusion);
  const std::string fingerprint = fingerprintOf(classes, functions, terminal);
  const auto known = earlier_.byPipeline.find(fingerprint);
  Lesson lesson = known == earlier_.byPipeline.end() ? Lesson() : known->second;
  // Whoever asks why a stream stays on the JVM may have changed its code since, and needs today's answer.
  if (options_.trace || timesAll()) lesson.rest = {};
  if (timesAll()) lesson.trustedRuns = 0;

  const std::lock_guard lock(mutex_);
  Site*& site = sitesByName_[name];
  if (site == nullptr) site = &sites_.emplace_back(name);
  return *pipelines_.emplace_back(
      std::make_shared<Pipeline>(*this, *site, pipelinesDefined_++, directives, fingerprint, lesson));
}

void Dispatcher::forget(Pipeline& pipeline) {
  std::shared_ptr<Pipeline> owner;  // Frees its kernels after the lock.
  const std::lock_guard lock(mutex_);
  pipeline.retire();
  const auto place = std::ranges::find(pipelines_, &pipeline, &std::shared_ptr<Pipeline>::get);
  owner = std::move(*place);
  pipelines_.erase(place);
  pipeline.trace("frees a pipeline, since one of its classes was unloaded");
}

std::vector<SiteStatistics> Dispatcher::statistics() const {
  const std::lock_guard lock(mutex_);
  std::vector<SiteStatistics> statistics;
  std::map<const Site*, size_t> places;
  for (const Site& site : sites_) {
    places[&site] = statistics.size();
    statistics.push_back(site.statistics());
  }
  for (const auto& pipeline : pipelines_) {
    if (pipeline->policy() == nullptr) continue;
    std::vector<Comparison>& comparisons = statistics[places.at(&pipeline->site())].comparisons;
    std::ranges::move(pipeline->policy()->comparisons(), std::back_inserter(comparisons));
  }
  return statistics;
}

std::optional<Lessons> Dispatcher::lessons() const {
  const std::lock_guard lock(mutex_);
  Lessons lessons{budget_.leftOver()};
  for (const auto& pipeline : pipelines_) {
    if (const auto lesson = pipeline->policy() == nullptr ? std::nullopt : pipeline->policy()->lesson())
      lessons.byPipeline[pipeline->fingerprint()] = *lesson;
  }
  if (lessons.byPipeline.empty() && earlier_.byPipeline.empty()) return std::nullopt;
  return lessons;
}

Device::Dump Dispatcher::newDump(const Site& site) {
  if (options_.dump.empty()) return {};
  const std::string stem = fmt::format("{:03}-{}.", ++dumps_, asFileName(site.name()));
  return [this, stem](std::string_view extension, std::string_view text) {
    const std::filesystem::path folder(options_.dump);
    const auto path = folder / (stem + std::string(extension.substr(extension.starts_with('.') ? 1 : 0)));
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (!error && !(std::ofstream(path, std::ios::binary) << text << std::flush))
      error.assign(errno, std::system_category());
    if (error) services_.say(fmt::format("cannot write {}: {}", path.string(), error.message()));
  };
}

void Dispatcher::compiled(Classes& classes) {
  if (++compilations_ % kCompilationsForEachSweep != 0) return;
  std::unique_lock lock(mutex_);
  const auto pipelines = pipelines_;
  lock.unlock();
  for (const auto& pipeline : pipelines) pipeline->versions().dropDead(classes);
}

}  // namespace sunda
