#include "runtime/dispatch/kernel_versions.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "kernel/declined_for_now.h"
#include "runtime/dispatch/arguments.h"
#include "runtime/dispatch/exiting_kernel.h"
#include "runtime/dispatch/mapped_memory.h"
#include "runtime/dispatch/pipeline.h"
#include "runtime/pages/page_tracker.h"
#include "runtime/support/thread_pool.h"

namespace sunda {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostVersions = 24;
constexpr double kWidestGroup = 64;
/// To objects of the heap, for an item that stores its own objects there.
constexpr double kUsualReferences = 2;
/// A driver that rejects a kernel fails just as one does that is full. Callers rest ever longer between these tries.
constexpr int kMostFailuresInARow = 8;
/// Compiling loads classes, and a class loader may need a lock that the waiting thread holds.
constexpr auto kLongestWaitForAnother = 30s;
/// With more items a GPU has no use for groups of threads; with a quarter as many, hardly any for one thread an item.
constexpr int64_t kMostItemsForGroups = 16 << 10;
constexpr int64_t kItemsForEachCore = 24;
/// Items that meet mostly do so with their neighbours.
constexpr int64_t kItemsToCheckAhead = 1024;
/// Of so many for each core, one SIMD group is under a hundredth.
constexpr int64_t kExpendableItems = 2000;
/// About what it takes to compile a kernel again.
constexpr auto kLongestOutsideGroups = 500ms;

/// A class loader may itself run a parallel stream.
class NotReentrant {
 public:
  NotReentrant() {
    if (active) throw DeclinedForNow("it was called by a class loader during a compilation");
    active = true;
  }
  NotReentrant(const NotReentrant&) = delete;
  NotReentrant& operator=(const NotReentrant&) = delete;
  ~NotReentrant() { active = false; }

 private:
  static inline thread_local bool active = false;
};

bool isDead(const KernelVersion& version, Classes& classes) {
  return std::ranges::any_of(version.info().classes,
                             [&](const Class* type) { return type->loader && classes.mirror(*type) == nullptr; });
}

KernelVersions::List onDevice(KernelVersions::List list, const Device& device) {
  std::erase_if(list, [&](const auto& version) { return &version->device != &device; });
  return list;
}

/// Counts one element, each way, of every array in which each item has elements of its own. What stays on the device
/// only comes back.
double leastBytesPerItem(const KernelInfo& info, bool inputsStay) {
  const auto followsItems = [](const Window& window) {
    const auto& terms = window.scale.terms;
    return !window.quotient && terms.size() == 1 && terms.front().arguments.empty() && terms.front().coefficient != 0;
  };
  double bytes = 0;
  for (const Footprint::Node& node : info.footprint.nodes) {
    const auto& elements = node.elements;
    if (!elements || std::ranges::none_of(elements->windows, followsItems)) continue;
    const bool isSent = !inputsStay && (elements->read || !elements->overwritten);
    bytes += info.layout.sizeOf(elements->type) * ((isSent ? 1 : 0) + (elements->written ? 1 : 0));
  }
  return bytes;
}

/// An argument's path without the way to the program's function, which leads through the JDK's and javac's fields.
std::string asInSource(std::string_view path) {
  if (!path.starts_with("work.")) return std::string(path);
  const size_t synthetic = path.rfind('$');
  if (synthetic == std::string_view::npos)
    return std::string(path.substr(path.rfind('.', path.rfind(".length") - 1) + 1));
  const std::string_view rest = path.substr(synthetic + 1);
  if (path.substr(0, synthetic).ends_with(".val")) return std::string(rest);  // An inner class's captured variable.
  const size_t dot = rest.find('.');
  if (dot != std::string_view::npos && rest.substr(dot) != ".length") return std::string(rest.substr(dot + 1));
  return fmt::format("{}captured variable {}", dot == std::string_view::npos ? "" : "the length of ",
                     rest.substr(0, dot));
}

std::string certainExitOf(const KernelInfo& info) {
  return "every item would exit at " + describe(info.exits[info.certainExit.value_or(0)]);
}

}  // namespace

bool mayPass(const std::exception& error) {
  if (dynamic_cast<const Declined*>(&error) != nullptr) return dynamic_cast<const DeclinedForNow*>(&error) != nullptr;
  return dynamic_cast<const std::logic_error*>(&error) == nullptr;
}

KernelVersion::KernelVersion(std::shared_ptr<const ir::Program> program, Profile profile, Device& device,
                             const DeoptProfile& deoptProfile)
    : program(std::move(program)),
      profile(std::move(profile)),
      device(device),
      referencesPerItem(info().hasEffects && info().arenaHoldsReferences && info().hasLoops ? kUsualReferences : 0),
      exits(info(), deoptProfile, device.capabilities().spreads),
      arguments(info()) {}

void KernelVersion::requireKernel() const {
  if (!kernel) throw Declined(certainExitOf(info()));
}

std::shared_ptr<const KernelVersions::List> KernelVersions::list() const {
  const std::lock_guard lock(mutex_);
  return list_;
}

void KernelVersions::compile(Jvm& jvm, Object work, Device& device, const List& seen, KernelVersion* better,
                             bool fixesAtOnce) {
  const NotReentrant notReentrant;
  Classes& classes = jvm.classes();
  std::unique_lock lock(mutex_);
  OfDevice& own = devices_[&device];
  lock.unlock();
  const std::unique_lock turn(own.compiling, kLongestWaitForAnother);
  if (!turn) throw DeclinedForNow("another thread is taking too long to compile it");
  if (onDevice(*list(), device) != onDevice(seen, device)) return;
  std::unique_ptr<Event> event;
  const auto record = [&](const std::string& declined) {
    if (event) event->commit({{"site", pipeline_.site().name()}, {"device", device.name()}, {"declined", declined}});
  };
  try {
    forgetGoneReceivers(classes);
    Profile profile = nextProfile(device, better);
    event = pipeline_.dispatcher().services().beginEvent(Event::Kind::Compilation);
    const auto version = build(jvm, work, device, std::move(profile), fixesAtOnce && !own.hasCompiled);
    own.hasCompiled = own.hasCompiled || !version->warmsUp;
    add(version, better);
    if (version->warmsUp) event.reset();
    record(version->kernel ? "" : certainExitOf(version->info()));
  } catch (const TooLongForNow&) {
    throw;  // That is no failure, and whatever asked for this kernel still does.
  } catch (const std::exception& error) {
    record(error.what());
    lock.lock();
    if (better == nullptr || better->warmsUp) refuse(own, error);
    pipeline_.trace("keeps its kernel, since a better one failed: {}", error.what());
    if (!mayPass(error) || ++own.failuresInARow >= kMostFailuresInARow) {
      if (better->outdated) deoptProfile_.stopRecompiling();
      own.specialisationsLeft = 0;
    }
    better->outdated = false;
    better->toBeFixed.clear();
    lock.unlock();
  }
  pipeline_.dispatcher().compiled(classes);
}

void KernelVersions::refuse(OfDevice& own, const std::exception& error) {
  if (mayPass(error) && ++own.failuresInARow < kMostFailuresInARow) throw DeclinedForNow(error.what());
  own.refusal = own.refusal.value_or(error.what());
  throw Declined(error.what());
}

KernelLimits KernelVersions::screen(Classes& classes, Object work, Capabilities capabilities) {
  const NotReentrant notReentrant;
  const Translation translation = translate(classes, work, capabilities, profileFor(capabilities), false, {});
  {
    const std::lock_guard lock(mutex_);
    translations_.push_back(translation);
  }
  const KernelInfo& info = translation.program->info;
  const bool warmsUp = warmUpExitOf(info).has_value();
  if (info.certainExit && !warmsUp && !canAvoid(info.exits[*info.certainExit])) throw Declined(certainExitOf(info));
  KernelLimits limits{
      leastBytesPerItem(info, pipeline_.dispatcher().options().residentData && !PageTracker::refusal())};
  // The code beyond such an exit has not been seen.
  if (warmsUp || info.certainExit) return limits;
  if (!info.spread) limits.threadsPerItem = info.hasGroups ? kWidestGroup : 1;
  limits.jvmTimePerItem = info.exitsAlways ? kTimeToResume : info.defersAlways ? kTimeForObjects : 0;
  return limits;
}

// A class that the JVM's own items have left alone is not initialised by one more.
std::optional<uint32_t> KernelVersions::warmUpExitOf(const KernelInfo& info) const {
  const Policy* policy = pipeline_.policy();
  const bool isInVain = info.warmUpExit && info.exits[*info.warmUpExit].reason == Reason::Uninitialised &&
                        policy != nullptr && policy->hasMeasuredJvm();
  return isInVain ? std::nullopt : info.warmUpExit;
}

void KernelVersions::translateAhead(Classes& classes, Object work, Capabilities capabilities, bool fixesAtOnce) {
  const NotReentrant notReentrant;
  Translation translation = translate(classes, work, capabilities, profileFor(capabilities), fixesAtOnce, {});
  const std::lock_guard lock(mutex_);
  translations_.push_back(std::move(translation));
}

void KernelVersions::forgetTranslations(Object work) {
  std::vector<Translation> old;  // Freed after the lock.
  const std::lock_guard lock(mutex_);
  old = translations_;
  std::erase_if(translations_, [&](const Translation& each) { return each.work == work; });
}

void KernelVersions::forgetGoneReceivers(Classes& classes) {
  std::unique_lock lock(mutex_);
  std::set<const Class*> gone = deoptProfile_.classes();
  lock.unlock();
  std::erase_if(gone, [&](const Class* type) { return classes.mirror(*type) != nullptr; });
  lock.lock();
  deoptProfile_.forget(gone);
}

Profile KernelVersions::profileFor(Capabilities capabilities) const {
  const std::lock_guard lock(mutex_);
  Profile profile = deoptProfile_.profile();
  const int64_t items = pipeline_.fewestItems();
  profile.groupUse = items > kMostItemsForGroups                             ? GroupUse::Never
                     : items > kMostItemsForGroups / 4 || runsOutsideGroups_ ? GroupUse::Sometimes
                                                                             : GroupUse::Mostly;
  profile.trustsLoopTests = pipeline_.dispatcher().options().policy == Options::Policy::Adaptive ||
                            items >= kExpendableItems * (capabilities.spreads ? 2 : ThreadPool::processors());
  profile.hasFewItems = items < kItemsForEachCore * ThreadPool::processors();
  profile.callsDiffer = pipeline_.mostItems() / 3 > items / 2;
  return profile;
}

Profile KernelVersions::nextProfile(const Device& device, const KernelVersion* better) {
  Profile profile = profileFor(device.capabilities());
  const std::lock_guard lock(mutex_);
  if (const auto& refusal = devices_[&device].refusal; refusal && better == nullptr) throw Declined(*refusal);
  if (onDevice(*list_, device).size() >= kMostVersions && (better == nullptr || !better->outdated)) {
    throw Declined(fmt::format("its {} kernels are all for other classes of objects", kMostVersions));
  }
  if (better != nullptr) {
    profile.constants = better->profile.constants;
    if (!better->outdated) profile.constants.insert(better->toBeFixed.begin(), better->toBeFixed.end());
  }
  return profile;
}

KernelVersions::Translation KernelVersions::translate(Classes& classes, Object work, Capabilities capabilities,
                                                      Profile profile, bool fixesAtOnce, const Device::Dump& dump) {
  if (fixesAtOnce) {
    Translation general = translate(classes, work, capabilities, profile, false, dump);
    for (const Argument& argument : general.program->info.arguments) {
      // The source's bounds differ between the parts of one call.
      if (argument.worthFixing && !argument.path.starts_with("work.source")) profile.constants.insert(argument.path);
    }
    if (profile == general.profile) return general;
  }
  if (const std::lock_guard lock(mutex_); !dump) {
    for (const Translation& known : translations_) {
      if (known.work == work && known.capabilities == capabilities && known.profile == profile) return known;
    }
  }
  const Dispatcher& dispatcher = pipeline_.dispatcher();
  CompileOptions options{.layout = dispatcher.layout(),
                         .capabilities = capabilities,
                         .exactMath = dispatcher.options().exactMath,
                         .forcedExit = dispatcher.options().forcedExit};
  if (options.forcedExit) *options.forcedExit += forcedExitShift_;
  auto program = dispatcher.services().compile(classes, work, profile, options, dump);
  return {work, capabilities, std::move(profile), std::move(program)};
}

bool KernelVersions::dropFalseAssumptions(Jvm& jvm, Object work, const Device& device, const KernelInfo& info,
                                          Profile& profile) {
  const auto roots =
      info.dependences.assumptions.empty() ? std::nullopt : ArgumentRoots::hold(info, work, jvm.classes());
  if (!roots) return false;
  std::vector<uint32_t> disproved;
  jvm.withGcLock([&](const GcLock::Held& held) {
    const int64_t items = std::min(pipeline_.fewestItems(), kItemsToCheckAhead);
    if (const auto arguments = roots->read(jvm, held))
      disproved = device.disprove(info, {.arguments = *arguments, .end = items}, held);
  });
  const std::lock_guard lock(mutex_);
  const size_t known = profile.disproved.size();
  for (const uint32_t number : disproved) {
    const Exit& exit = info.exits[number];
    if (deoptProfile_.canAvoid(exit) && deoptProfile_.learn(exit, profile))
      profile.disproved.emplace(exit.cause, exit.reason);
  }
  if (profile.disproved.size() > known) deoptProfile_.recompiled();
  return profile.disproved.size() > known;
}

std::shared_ptr<KernelVersion> KernelVersions::build(Jvm& jvm, Object work, Device& device, Profile profile,
                                                     bool fixesAtOnce) {
  Dispatcher& dispatcher = pipeline_.dispatcher();
  const auto started = dispatcher.services().clock();
  const Device::Dump dump = dispatcher.newDump(pipeline_.site());
  Translation translation = translate(jvm.classes(), work, device.capabilities(), profile, fixesAtOnce, dump);
  while (dropFalseAssumptions(jvm, work, device, translation.program->info, profile))
    translation = translate(jvm.classes(), work, device.capabilities(), profile, fixesAtOnce, dump);
  const std::optional<uint32_t> warmUpExit = warmUpExitOf(translation.program->info);

  std::unique_lock lock(mutex_);
  deoptProfile_.expectArenas(translation.program->info.likelyArenaBytes, pipeline_.fewestItems());
  auto version = std::make_shared<KernelVersion>(std::move(translation.program), std::move(translation.profile), device,
                                                 deoptProfile_);
  const KernelInfo& info = version->info();
  if (warmUpExit && (info.exits[*warmUpExit].reason == Reason::ThreadLocal || warmUpsLeft_-- > 0)) {
    version->kernel = std::make_unique<ExitingKernel>(*warmUpExit);
    version->warmsUp = true;
    return version;
  }
  const bool isUseless = info.certainExit && !deoptProfile_.canAvoid(info.exits[*info.certainExit]);
  lock.unlock();
  if (!isUseless) version->kernel = withMappedMemory(device.load(version->program, dump), *version->program);

  const auto time = dispatcher.services().clock() - started;
  pipeline_.site().update([&](SiteStatistics& site) {
    site.compilations++;
    site.total.compile += time;
  });
  std::vector<std::string> fixed;
  std::ranges::transform(version->profile.constants, std::back_inserter(fixed), asInSource);
  const std::string form = version->kernel ? version->kernel->form() : "";
  pipeline_.trace("compiled for {} in {:.1f} ms, with {} arguments and {} exits{}{}{}{}", device.name(), millisOf(time),
                  info.arguments.size(), info.exits.size(), fixed.empty() ? "" : ", fixing ", fmt::join(fixed, ", "),
                  form.empty() ? "" : "; ", form);
  return version;
}

void KernelVersions::add(const std::shared_ptr<KernelVersion>& version, KernelVersion* better) {
  const std::lock_guard lock(mutex_);
  List list = *list_;
  if (better != nullptr && better->outdated) {
    if (!better->warmsUp) deoptProfile_.recompiled();
    const auto place = std::ranges::find(list, better, &List::value_type::get);
    list.insert(place == list.end() ? place : list.erase(place), version);
  } else {
    list.insert(list.begin(), version);
  }
  if (better != nullptr) better->toBeFixed.clear();
  devices_[&version->device].failuresInARow = 0;
  list_ = std::make_shared<const List>(std::move(list));
}

void KernelVersions::drop(const KernelVersion& version) {
  auto before = list();  // Frees the kernel after the lock.
  const std::lock_guard lock(mutex_);
  List list = *list_;
  if (std::erase_if(list, [&](const auto& other) { return other.get() == &version; }) == 0) return;
  list_ = std::make_shared<const List>(std::move(list));
  devices_[&version.device].refusal.reset();
  pipeline_.trace("drops a kernel, since a class that it uses was unloaded or redefined");
}

void KernelVersions::dropDead(Classes& classes) {
  const auto versions = list();
  for (const auto& version : *versions) {
    if (isDead(*version, classes)) drop(*version);
  }
}

void KernelVersions::moveForcedExit(uint32_t step) {
  constexpr int kPastTheEnd = 4;  // A single one may have been in code that was found to be dead.
  const auto before = list();
  const std::lock_guard lock(mutex_);
  if (before->empty() || kernelsWithoutForcedExit_ == kPastTheEnd) return;
  const bool wasForced = std::ranges::count(before->front()->info().exits, Reason::Forced, &Exit::reason) > 0;
  kernelsWithoutForcedExit_ = wasForced ? 0 : kernelsWithoutForcedExit_ + 1;
  if (kernelsWithoutForcedExit_ == kPastTheEnd) {
    return pipeline_.trace("has had exits forced throughout its {} bytecodes", forcedExitShift_.load());
  }
  forcedExitShift_ += step;
  list_ = std::make_shared<const List>();
}

void KernelVersions::called(KernelVersion& version, std::span<const uint64_t> arguments) {
  const std::lock_guard lock(mutex_);
  int& specialisationsLeft = devices_[&version.device].specialisationsLeft;
  if (specialisationsLeft == 0 || !version.toBeFixed.empty()) return;
  version.toBeFixed = version.arguments.takeSteady(arguments);
  if (!version.toBeFixed.empty()) specialisationsLeft--;
  version.arguments.called(arguments);
}

bool KernelVersions::asksForBetter(const KernelVersion& version) const {
  const std::lock_guard lock(mutex_);
  return version.outdated || !version.toBeFixed.empty();
}

KernelVersions::Limits KernelVersions::limits(const KernelVersion& version) const {
  const std::lock_guard lock(mutex_);
  return {version.exits.trustedItems(), version.exits.recordLimit(),
          version.info().usesArena ? deoptProfile_.arenaBytes() : 0};
}

std::optional<int64_t> KernelVersions::cutBefore(const KernelVersion& version, const ExitCounts& counts) {
  const std::lock_guard lock(mutex_);
  // A larger arena needs no compilation, so even the first items can have it.
  for (const auto& [number, items] : counts.itemsByExit) {
    const Exit& exit = version.info().exits[number];
    const auto [first, last] = std::ranges::minmax(items);
    const bool isFrequent = std::ssize(items) > 1 && 8 * std::ssize(items) > last - first;
    if (exit.reason != Reason::Arena || !isFrequent || !deoptProfile_.canAvoid(exit)) continue;
    learn(version.profile, exit);
    return last + 1;
  }
  return version.exits.cutBefore(counts, deoptProfile_);
}

bool KernelVersions::canAvoid(const Exit& exit) const {
  const std::lock_guard lock(mutex_);
  return deoptProfile_.canAvoid(exit);
}

void KernelVersions::ran(KernelVersion& version, const SliceSummary& slice) {
  const std::vector<Exit>& exits = version.info().exits;
  const std::lock_guard lock(mutex_);
  version.arguments.ran(slice.kernelTime);
  for (const Receiver& receiver : slice.receivers) deoptProfile_.saw(exits[receiver.exit], *receiver.type);
  // One that waits for a thread-local value has that among its arguments, and serves other threads later.
  if (const auto exit = version.info().warmUpExit; exit && version.warmsUp) {
    version.outdated = exits[*exit].reason == Reason::Uninitialised;
    return;
  }
  if (version.outdated) return;
  if (version.profile.groupUse == GroupUse::Mostly && version.info().hasGroups && !slice.ranInGroups &&
      version.timeOutsideGroups < kLongestOutsideGroups &&
      (version.timeOutsideGroups += slice.kernelTime) >= kLongestOutsideGroups) {
    version.outdated = runsOutsideGroups_ = true;
    pipeline_.trace("is to be compiled again, since its items often have one thread each");
  }

  std::set<std::pair<BytecodePosition, Reason>> learnt;
  for (const uint32_t number :
       version.exits.frequentExits(slice.counts, slice.itemsBegun, slice.recordWords, slice.wasCut, deoptProfile_)) {
    const Exit& exit = exits[number];
    const bool isArena = exit.reason == Reason::Arena;
    if (!learnt.emplace(isArena ? BytecodePosition{} : exit.cause, exit.reason).second) continue;
    if (learn(version.profile, exit)) version.outdated = true;
  }
}

bool KernelVersions::learn(const Profile& known, const Exit& exit) {
  const bool needsKernel = deoptProfile_.learn(exit, known);
  if (needsKernel) {
    pipeline_.trace("is to be compiled again, since items often exit at {}: {}", exit.line, exit.detail);
  } else if (exit.reason == Reason::Arena) {
    pipeline_.trace("gives each item {} KB for its temporaries, after exits at {}", deoptProfile_.arenaBytes() / 1024,
                    exit.line);
  }
  return needsKernel;
}

}  // namespace sunda
