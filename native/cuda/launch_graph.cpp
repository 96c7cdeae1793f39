#include "cuda/launch_graph.h"

#include <algorithm>

#include "kernel/launch.h"

namespace sunda::cuda {
namespace {

template <class Use>
void withNode(const Launch& launch, Use use) {
  const void* parameter = launch.parameter.data();
  const KernelNode node{.function = launch.function,
                        .grid = {launch.blocks, 1, 1},
                        .block = {kBlockThreads, 1, 1},
                        .parameters = &parameter};
  use(&node);
}

}  // namespace

LaunchGraph::LaunchGraph(Context& context, std::span<const Launch> launches)
    : context_(context), launches_(launches.begin(), launches.end()), nodes_(launches.size()) {
  const Api& api = context.api;
  GraphHandle graph = nullptr;
  context(api.createGraph, &graph, 0);
  destroyGraph_ = context.undo(api.destroyGraph, graph);
  for (size_t i = 0; i < launches.size(); i++) {
    withNode(launches[i], [&](const KernelNode* node) {
      context(api.addNode, &nodes_[i], graph, i > 0 ? &nodes_[i - 1] : nullptr, i > 0 ? 1 : 0, node);
    });
  }
  context(api.instantiate, &executable_, graph, nullptr, nullptr, 0);
  destroyExecutable_ = context.undo(api.destroyExecutable, executable_);
}

bool LaunchGraph::fits(std::span<const Launch> launches) const {
  return std::ranges::equal(launches, launches_, {}, &Launch::function, &Launch::function);
}

void LaunchGraph::run(std::span<const Launch> launches, StreamHandle stream) {
  for (size_t i = 0; i < launches.size(); i++) {
    if (launches[i] == launches_[i]) continue;
    withNode(launches[i],
             [&](const KernelNode* node) { context_(context_.api.setNode, executable_, nodes_[i], node); });
    launches_[i] = launches[i];
  }
  context_(context_.api.launchGraph, executable_, stream);
}

}  // namespace sunda::cuda
