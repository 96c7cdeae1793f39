#include "runtime/transfer/shared_inputs.h"

#include <array>

#include "runtime/transfer/transfer_queue.h"

namespace sunda {

bool SharedInputs::areIn(const Walk& walk) { return totalSize(walk.common()) >= 2 * TransferQueue::kLongBytes; }

SharedInputs::SharedInputs(const Walk& walk, std::shared_ptr<const MirrorSpace> space, uint64_t base)
    : base(base), space_(std::move(space)), cards_(walk.common()), objects_(objectsOf(walk)) {}

std::vector<Range> SharedInputs::cardsFor(const Walk& walk) const {
  if (objectsOf(walk) != objects_) return {};
  return without(cards_, without(cards_, walk.common()));
}

std::vector<std::byte> SharedInputs::objectsOf(const Walk& walk) {
  std::vector<std::byte> objects;
  for (const Visit& visit : walk.visits()) {
    if (!walk.walker().nodes()[visit.node].common) continue;
    const std::array<uint64_t, 2> heading{visit.node, visit.rows};
    const auto headingBytes = std::as_bytes(std::span(heading));
    objects.insert(objects.end(), headingBytes.begin(), headingBytes.end());
    objects.insert(objects.end(), visit.objects(),
                   visit.objects() + visit.rows * walk.walker().layout().referenceBytes);
  }
  return objects;
}

}  // namespace sunda
