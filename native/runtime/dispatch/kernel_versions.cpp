#include "runtime/dispatch/kernel_versions.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "kernel/declined_for_now.h"
#include "runtime/dispatch/pipeline.h"

namespace sunda {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostVariants = 24;
/// A driver that rejects a kernel fails just as one does that is full. Callers rest ever longer between these tries.
constexpr int kMostFailuresInARow = 8;
/// Compiling loads classes, and a class loader may need a lock that the waiting thread holds.
constexpr auto kLongestWaitForAnother = 30s;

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

bool isDead(const Variant& variant, Classes& classes) {
  return std::ranges::any_of(variant.info().classes,
                             [&](const Class* type) { return type->loader && classes.mirror(*type) == nullptr; });
}

Variants::List onDevice(Variants::List list, const Device& device) {
  std::erase_if(list, [&](const auto& variant) { return &variant->device != &device; });
  return list;
}

/// Counts one element, each way, of every array in which each item has elements of its own.
double leastBytesPerItem(const KernelInfo& info) {
  const auto slides = [](const Window& window) {
    const auto& terms = window.scale.terms;
    return terms.size() == 1 && terms.front().arguments.empty() && terms.front().coefficient != 0;
  };
  double bytes = 0;
  for (const Footprint::Node& node : info.footprint.nodes) {
    const auto& elements = node.elements;
    if (!elements || std::ranges::none_of(elements->windows, slides)) continue;
    bytes +=
        info.layout.sizeOf(elements->type) * (elements->written && (elements->read || !elements->overwritten) ? 2 : 1);
  }
  return bytes;
}

std::string certainExitOf(const KernelInfo& info) {
  return "every item would exit at " + describe(info.exits[info.certainExit.value_or(0)]);
}

}  // namespace

bool mayPass(const std::exception& error) {
  if (dynamic_cast<const Declined*>(&error) != nullptr) return dynamic_cast<const DeclinedForNow*>(&error) != nullptr;
  return dynamic_cast<const std::logic_error*>(&error) == nullptr;
}

Variant::Variant(std::shared_ptr<const ir::Program> program, Profile profile, Device& device, const Lessons& lessons)
    : program(std::move(program)),
      profile(std::move(profile)),
      device(device),
      exits(info(), lessons, device.capabilities().spreads),
      arguments(info()) {}

void Variant::requireKernel() const {
  if (!kernel) throw Declined(certainExitOf(info()));
}

std::shared_ptr<const Variants::List> Variants::list() const {
  const std::lock_guard lock(mutex_);
  return list_;
}

void Variants::compile(Classes& classes, Object work, Device& device, const List& seen, Variant* better,
                       bool fixesAtOnce) {
  const NotReentrant notReentrant;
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
    const bool isFirst = !std::exchange(own.hasCompiled, true);
    forgetGoneReceivers(classes);
    Profile profile = nextProfile(device, better);
    event = pipeline_.dispatcher().services().beginEvent(Event::Kind::Compilation);
    const auto variant = build(classes, work, device, std::move(profile), fixesAtOnce && isFirst);
    add(variant, better);
    record(variant->kernel ? "" : certainExitOf(variant->info()));
  } catch (const std::exception& error) {
    record(error.what());
    lock.lock();
    if (better == nullptr) refuse(own, error);
    pipeline_.trace("keeps its kernel, since a better one failed: {}", error.what());
    if (!mayPass(error) || ++own.failuresInARow >= kMostFailuresInARow) {
      if (better->outdated) lessons_.stopRecompiling();
      own.specialisationsLeft = 0;
    }
    better->outdated = false;
    better->toBeFixed.clear();
    lock.unlock();
  }
  pipeline_.dispatcher().compiled(classes);
}

void Variants::refuse(OfDevice& own, const std::exception& error) {
  if (mayPass(error) && ++own.failuresInARow < kMostFailuresInARow) throw DeclinedForNow(error.what());
  own.refusal = own.refusal.value_or(error.what());
  throw Declined(error.what());
}

double Variants::screen(Classes& classes, Object work) {
  const NotReentrant notReentrant;
  const auto program = translate(classes, work, {.sharedAtomics = true}, {}, {});
  const KernelInfo& info = program->info;
  if (info.certainExit && !canAvoid(info.exits[*info.certainExit])) throw Declined(certainExitOf(info));
  return leastBytesPerItem(info);
}

void Variants::forgetGoneReceivers(Classes& classes) {
  std::unique_lock lock(mutex_);
  std::set<const Class*> gone = lessons_.classes();
  lock.unlock();
  std::erase_if(gone, [&](const Class* type) { return classes.mirror(*type) != nullptr; });
  lock.lock();
  lessons_.forget(gone);
}

Profile Variants::nextProfile(const Device& device, const Variant* better) {
  const std::lock_guard lock(mutex_);
  if (const auto& refusal = devices_[&device].refusal; refusal && better == nullptr) throw Declined(*refusal);
  if (onDevice(*list_, device).size() >= kMostVariants && (better == nullptr || !better->outdated)) {
    throw Declined(fmt::format("its {} kernels are all for other classes of objects", kMostVariants));
  }
  Profile profile = lessons_.profile();
  if (better != nullptr) {
    profile.constants = better->profile.constants;
    if (!better->outdated) profile.constants.insert(better->toBeFixed.begin(), better->toBeFixed.end());
  }
  return profile;
}

std::shared_ptr<const ir::Program> Variants::translate(Classes& classes, Object work, Capabilities capabilities,
                                                       const Profile& profile, const Device::Dump& dump) const {
  const Dispatcher& dispatcher = pipeline_.dispatcher();
  CompileOptions options{.layout = dispatcher.layout(),
                         .capabilities = capabilities,
                         .exactMath = dispatcher.options().exactMath,
                         .forcedExit = dispatcher.options().forcedExit};
  if (options.forcedExit) *options.forcedExit += forcedExitShift_;
  return dispatcher.services().compile(classes, work, profile, options, dump);
}

std::shared_ptr<Variant> Variants::build(Classes& classes, Object work, Device& device, Profile profile,
                                         bool fixesAtOnce) {
  Dispatcher& dispatcher = pipeline_.dispatcher();
  const auto started = dispatcher.services().clock();
  const Device::Dump dump = dispatcher.newDump(pipeline_.site());
  auto program = translate(classes, work, device.capabilities(), profile, dump);
  for (const Argument& argument : program->info.arguments) {
    if (fixesAtOnce && argument.worthFixing) profile.constants.insert(argument.path);
  }
  if (fixesAtOnce && !profile.constants.empty())
    program = translate(classes, work, device.capabilities(), profile, dump);

  std::unique_lock lock(mutex_);
  auto variant = std::make_shared<Variant>(std::move(program), std::move(profile), device, lessons_);
  const KernelInfo& info = variant->info();
  const bool isUseless = info.certainExit && !lessons_.canAvoid(info.exits[*info.certainExit]);
  lock.unlock();
  if (!isUseless) variant->kernel = device.load(variant->program, dump);

  const auto time = dispatcher.services().clock() - started;
  pipeline_.site().update([&](SiteStatistics& site) {
    site.compilations++;
    site.total.compile += time;
  });
  const auto& fixed = variant->profile.constants;
  const std::string form = variant->kernel ? variant->kernel->form() : "";
  pipeline_.trace("compiled for {} in {:.1f} ms, with {} arguments and {} exits{}{}{}{}", device.name(), millisOf(time),
                  info.arguments.size(), info.exits.size(), fixed.empty() ? "" : ", fixing ", fmt::join(fixed, ", "),
                  form.empty() ? "" : "; ", form);
  return variant;
}

void Variants::add(const std::shared_ptr<Variant>& variant, Variant* better) {
  const std::lock_guard lock(mutex_);
  List list = *list_;
  if (better != nullptr && better->outdated) {
    lessons_.recompiled();
    const auto place = std::ranges::find(list, better, &List::value_type::get);
    list.insert(place == list.end() ? place : list.erase(place), variant);
  } else {
    list.insert(list.begin(), variant);
  }
  if (better != nullptr) better->toBeFixed.clear();
  devices_[&variant->device].failuresInARow = 0;
  list_ = std::make_shared<const List>(std::move(list));
}

void Variants::drop(const Variant& variant) {
  auto before = list();  // Frees the kernel after the lock.
  const std::lock_guard lock(mutex_);
  List list = *list_;
  if (std::erase_if(list, [&](const auto& other) { return other.get() == &variant; }) == 0) return;
  list_ = std::make_shared<const List>(std::move(list));
  devices_[&variant.device].refusal.reset();
  pipeline_.trace("drops a kernel, since a class that it uses was unloaded or redefined");
}

void Variants::dropDead(Classes& classes) {
  const auto variants = list();
  for (const auto& variant : *variants) {
    if (isDead(*variant, classes)) drop(*variant);
  }
}

void Variants::moveForcedExit(uint32_t step) {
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

void Variants::called(Variant& variant, std::span<const uint64_t> arguments) {
  const std::lock_guard lock(mutex_);
  int& specialisationsLeft = devices_[&variant.device].specialisationsLeft;
  if (specialisationsLeft == 0 || !variant.toBeFixed.empty()) return;
  variant.toBeFixed = variant.arguments.takeSteady(arguments);
  if (!variant.toBeFixed.empty()) specialisationsLeft--;
  variant.arguments.called(arguments);
}

bool Variants::asksForBetter(const Variant& variant) const {
  const std::lock_guard lock(mutex_);
  return variant.outdated || !variant.toBeFixed.empty();
}

Variants::Limits Variants::limits(const Variant& variant) const {
  const std::lock_guard lock(mutex_);
  return {variant.exits.longestSlice(), variant.exits.recordLimit(),
          variant.info().usesArena ? lessons_.arenaBytes() : 0};
}

std::optional<int64_t> Variants::cutBefore(const Variant& variant, const Tally& tally) const {
  const std::lock_guard lock(mutex_);
  return variant.exits.cutBefore(tally, lessons_);
}

bool Variants::canAvoid(const Exit& exit) const {
  const std::lock_guard lock(mutex_);
  return lessons_.canAvoid(exit);
}

void Variants::ran(Variant& variant, const SliceSummary& slice) {
  const std::vector<Exit>& exits = variant.info().exits;
  const std::lock_guard lock(mutex_);
  variant.arguments.ran(slice.kernelTime);
  for (const Receiver& receiver : slice.receivers) lessons_.saw(exits[receiver.exit], *receiver.type);
  if (variant.outdated) return;

  std::set<std::pair<BytecodePosition, Reason>> learnt;
  for (const uint32_t number :
       variant.exits.frequentExits(slice.tally, slice.itemsBegun, slice.recordWords, slice.wasCut, lessons_)) {
    const Exit& exit = exits[number];
    const bool isArena = exit.reason == Reason::Arena;
    if (!learnt.emplace(isArena ? BytecodePosition{} : exit.cause, exit.reason).second) continue;
    if (lessons_.learn(exit, variant.profile)) {
      variant.outdated = true;
      pipeline_.trace("is to be compiled again, since items often exit at {}: {}", exit.line, exit.detail);
    } else if (isArena) {
      pipeline_.trace("gives each item {} KB for its temporaries, after exits at {}", lessons_.arenaBytes() / 1024,
                      exit.line);
    }
  }
}

}  // namespace sunda
