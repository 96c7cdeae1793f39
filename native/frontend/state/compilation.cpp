#include "frontend/state/compilation.h"

#include <algorithm>

#include "bytecode/linking.h"

namespace sunda::frontend {

Compilation::Compilation(Classes& classes, const Profile& profile, const CompileOptions& options, ParseFacts& facts)
    : classes(classes),
      profile(profile),
      options(options),
      facts(facts),
      program{.info = {.layout = options.layout},
              .capabilities = options.capabilities,
              .disproved = profile.disproved,
              .groupUse = profile.groupUse,
              .trustsLoopTests = profile.trustsLoopTests,
              .hasFewItems = profile.hasFewItems,
              .callsDiffer = profile.callsDiffer},
      arguments(classes, profile, program),
      samples(classes, arguments, facts.reachable) {}

ir::Function& Compilation::addFunction(ir::Function::Role role, std::string name) {
  return *program.functions.emplace_back(std::make_unique<ir::Function>(*program.pool, role, std::move(name)));
}

const MethodFlow* Compilation::flowOf(const Method& method) {
  auto& flow = facts.flows[&method];
  if (!flow) {
    if (const Code* code = classes.code(method)) flow = std::make_unique<MethodFlow>(method, *code);
  }
  return flow.get();
}

const std::vector<const Field*>& Compilation::fieldsOf(const Class& type) {
  const auto [entry, isNew] = fields_.try_emplace(&type);
  if (isNew) entry->second = instanceFields(type);
  return entry->second;
}

ir::Stamp Compilation::declared(const Class& from, std::string_view descriptor, const ir::Stamp& origin) {
  return typeOf(descriptor) == Type::Reference ? declared(classes.find(&from, classNameIn(descriptor)), origin)
                                               : ir::Stamp{};
}

ir::Stamp Compilation::declared(const Class* type, const ir::Stamp& origin) {
  const Class* innermost = type;
  while (innermost && innermost->elementClass) innermost = innermost->elementClass;
  if (innermost && innermost->flags.isInterface()) type = nullptr;
  // A temporary may refer to the heap, but never the heap to a temporary.
  return {.type = type, .exact = type && hasNoSubtypes(*type), .heap = true, .arena = origin.arena};
}

void Compilation::dependOn(const Class& type) {
  if (std::ranges::count(program.info.classes, &type) == 0) program.info.classes.push_back(&type);
}

Compilation::Mark Compilation::mark(ir::Function& function, ir::Block* block) const {
  return {&function,
          block,
          block->nodes.size(),
          function.blocks.size(),
          program.functions.size(),
          arguments.size(),
          callees.size(),
          size,
          inlinedInOrder.size(),
          program.info.likelyArenaBytes};
}

void Compilation::rollBack(const Mark& mark) {
  mark.block->nodes.resize(mark.nodes);
  mark.block->successors.clear();
  mark.function->blocks.resize(mark.blocks);
  program.functions.resize(mark.functions);
  arguments.truncate(mark.arguments);
  callees.resize(mark.callees);
  size = mark.size;
  for (; inlinedInOrder.size() > mark.inlined; inlinedInOrder.pop_back()) inlined.erase(inlinedInOrder.back());
  program.info.likelyArenaBytes = mark.likelyArenaBytes;
}

}  // namespace sunda::frontend
