// A device that runs each launch twice: the HSAIL, and the CPU device's code in a copy of the process. Both start from
// the same memory and take the items in the same order, so their records and partials must be equal word for word.
// What they store in the heap shows in the program's output.
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "codegen/codegen.h"
#include "cpu/host_driver.h"
#include "cpu/host_queue.h"
#include "hsa/devices.h"
#include "hsa/isa.h"
#include "hsa/linker.h"
#include "hsail/hsail.h"
#include "runtime/executor/driver_device.h"
#include "tools.h"

namespace sunda::hsa {
namespace {

using hsail::test::Library;
using Words = std::vector<uint64_t>;

/// The agent would recover from an exception, and hide it.
[[noreturn]] void fail(const std::string& what) {
  fmt::print(stderr, "HSAIL: {}\n", what);
  std::_Exit(EXIT_FAILURE);
}

class Twins final : public Module {
 public:
  explicit Twins(const ir::Program& program)
      : foldWords_(program.info.foldWords),
        hsail_(Library::fromHsail(hsail::compile(program))),
        host_(Library::fromHostObject(codegen::compile(program, {}))) {}

  uint32_t residentThreads() const override { return 2; }

  void run(Queue::Entry entry, uint32_t threads, std::span<const uint64_t> parameters) const {
    static std::mutex oneAtATime;
    const std::lock_guard lock(oneAtATime);
    const char* name = entry == Queue::Entry::Items ? kItemsEntry : kCombineEntry;
    const auto& header = *reinterpret_cast<const LaunchHeader*>(parameters.data());
    const auto onHost = reinterpret_cast<cpu::HostModule::Entry>(host_.find(name));

    const Words expected = inCopyOfProcess([&] {
      for (uint32_t thread = 0; thread < threads; ++thread) onHost(&header, thread);
      return outcome(entry, header);
    });
    hsail_.launch(name, threads, parameters);
    const Words actual = outcome(entry, header);
    const auto [ours, theirs] = std::ranges::mismatch(actual, expected);
    if (ours == actual.end() && theirs == expected.end()) return;
    fail(fmt::format("{} differs from the CPU's at word {} of {}", name, ours - actual.begin(), expected.size()));
  }

 private:
  /// The control block, the records, and the partials that hold a value.
  Words outcome(Queue::Entry entry, const LaunchHeader& header) const {
    const auto& control = *reinterpret_cast<const Control*>(header.control);
    Words words{control.failed, control.nextBatch, control.recordWords};
    const auto append = [&](uint64_t address, uint64_t count) {
      words.insert(words.end(), reinterpret_cast<uint64_t*>(address), reinterpret_cast<uint64_t*>(address) + count);
    };
    if (entry == Queue::Entry::Items) append(header.records, control.recordWords);
    const uint64_t runs = entry == Queue::Entry::Items
                              ? std::min(control.nextBatch, divideUp(header.end - header.first, header.batchItems))
                              : divideUp(header.end, header.batchItems);
    for (uint64_t run = 0; foldWords_ > 0 && run < runs; ++run) {
      const uint64_t partial = header.partials + run * (1 + foldWords_) * sizeof(uint64_t);
      append(partial, *reinterpret_cast<uint64_t*>(partial) != 0 ? 1 + foldWords_ : 1);
    }
    return words;
  }

  static Words inCopyOfProcess(const std::function<Words()>& work) {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
    const pid_t child = fork();
    if (child == 0) {
      const Words words = work();
      std::fwrite(words.data(), sizeof(uint64_t), words.size(), file.get());
      std::_Exit(std::fflush(file.get()));
    }
    int status = 0;
    if (waitpid(child, &status, 0) != child || status != 0) fail("the CPU's code did not finish");
    std::fseek(file.get(), 0, SEEK_END);
    Words words(std::ftell(file.get()) / sizeof(uint64_t));
    std::rewind(file.get());
    words.resize(std::fread(words.data(), sizeof(uint64_t), words.size(), file.get()));
    return words;
  }

  uint32_t foldWords_;
  Library hsail_;
  Library host_;
};

/// Never ticks: a stop that came at different times would part the twins.
class TwinQueue final : public Queue {
 public:
  void copy(Direction direction, uint64_t target, uint64_t source, uint64_t bytes) override {
    host_.copy(direction, target, source, bytes);
  }
  void move(const MoveList& moves, uint32_t blocks) override { host_.move(moves, blocks); }
  void launch(const Module& module, Entry entry, uint32_t threads, std::span<const uint64_t> parameters) override {
    host_.wait({});
    static_cast<const Twins&>(module).run(entry, threads, parameters);
  }
  void wait(const std::function<void()>&) override { host_.wait({}); }
  void raise(uint64_t address, uint32_t stop) override { host_.raise(address, stop); }

 private:
  cpu::HostQueue host_;
};

/// The simulator's runtime is older than most of these, so they can only be compiled and linked.
void dumpForOtherProcessors(const ir::Program& program, const Device::Dump& dump) {
  const std::pair<std::string, uint32_t> processors[] = {
      {"gfx942:sramecc+:xnack+", 64}, {"gfx1030", 32}, {"gfx1100", 32}, {"gfx1100", 64}, {"gfx1151", 32}};
  for (const auto& [name, lanes] : processors) {
    const codegen::Target target = targetFor("amdgcn-amd-amdhsa--" + name, lanes);
    dump(fmt::format("{}-{}.hsaco", target.processor, lanes), link(codegen::compile(program, target)));
  }
}

class TwinDriver final : public cpu::HostDriver {
 public:
  TwinDriver() : HostDriver(Placement::InPlace) {}

  std::string name() const override { return "hsa:0"; }
  std::unique_ptr<Queue> newQueue() override { return std::make_unique<TwinQueue>(); }
  Loader compile(const ir::Program& program, const Device::Dump& dump) override {
    return [this, &program, dump] { return load(program, dump); };
  }

  std::unique_ptr<Module> load(const ir::Program& program, const Device::Dump& dump) {
    try {
      if (dump) dumpForOtherProcessors(program, dump);
      return std::make_unique<Twins>(program);
    } catch (const std::exception& error) {
      fail(error.what());
    }
  }
};

}  // namespace

std::vector<std::unique_ptr<Device>> findDevices(const HeapRange& heap) {
  std::vector<std::unique_ptr<Device>> devices;
  devices.push_back(makeDevice(std::make_unique<TwinDriver>(), heap));
  return devices;
}

}  // namespace sunda::hsa
