// Chooses, for each agent, between the heap itself and a mirror.
//
// A fault in place cannot be undone, so a kernel runs there only if all that it could ever reach is visible. Unless
// that is so by default, only committed pages can be opened; and while a kernel runs, the heap may grow and another
// thread may store a reference that leads into the new part.
#include "hsa/devices.h"

#include <fmt/format.h>

#include <algorithm>

#include "hsa/driver.h"
#include "runtime/executor/driver_device.h"

namespace sunda::hsa {
namespace {

/// The kernel touches only objects that are its arguments, and shares no atomic with the JVM's threads.
bool staysInFootprint(const Footprint& footprint) {
  const auto isPlain = [](const Footprint::Access& access) {
    return access.target == Footprint::kNoNode && !access.added;
  };
  return footprint.regions.empty() && std::ranges::all_of(footprint.nodes, [&](const Footprint::Node& node) {
           return std::ranges::all_of(node.fields, isPlain) && (!node.elements || isPlain(*node.elements));
         });
}

/// One agent, which runs in place the kernels that are safe there, and the others on a mirror.
class PartlyInPlace final : public Device {
 public:
  PartlyInPlace(std::unique_ptr<Device> inPlace, std::unique_ptr<Device> mirrored)
      : inPlace_(std::move(inPlace)), mirrored_(std::move(mirrored)) {}

  std::string name() const override { return inPlace_->name(); }
  std::string description() const override { return inPlace_->description(); }
  Capabilities capabilities() const override { return inPlace_->capabilities(); }
  bool usable() const override { return inPlace_->usable() && mirrored_->usable(); }

  std::unique_ptr<Kernel> load(std::shared_ptr<const ir::Program> program, const Dump& dump) override {
    Device& device = staysInFootprint(program->info.footprint) ? *inPlace_ : *mirrored_;
    return device.load(std::move(program), dump);
  }

 private:
  std::unique_ptr<Device> inPlace_;
  std::unique_ptr<Device> mirrored_;
};

std::unique_ptr<Device> deviceFor(const std::string& name, const Agent& agent, const HeapRange& heap) {
  const auto with = [&](HeapAccess access) { return makeDevice(makeDriver(name, agent, heap, access), heap); };
  if (!agent.integrated) return with(HeapAccess::Mirror);
  if (agent.hostAccess == Agent::HostAccess::ByDefault) return with(HeapAccess::Direct);
  if (agent.hostAccess == Agent::HostAccess::ByLocking) {
    // Each lock has an offset of its own and a kernel has one base, so it is the whole heap or nothing.
    return with(heap.fixed ? HeapAccess::Locked : HeapAccess::Mirror);
  }
  if (heap.fixed) return with(HeapAccess::GrantedWhole);
  return std::make_unique<PartlyInPlace>(with(HeapAccess::GrantedFootprint), with(HeapAccess::Mirror));
}

}  // namespace

std::vector<std::unique_ptr<Device>> findDevices(const HeapRange& heap) {
  const std::vector<Agent> agents = findAgents();
  std::vector<std::unique_ptr<Device>> devices;
  std::string whyNone = "the HSA runtime has no GPU agent";
  for (size_t i = 0; i < agents.size(); ++i) {
    try {
      devices.push_back(deviceFor(fmt::format("hsa:{}", i), agents[i], heap));
    } catch (const DeviceError& error) {
      whyNone = error.what();
    }
  }
  if (devices.empty()) throw DeviceError(whyNone);
  return devices;
}

}  // namespace sunda::hsa
