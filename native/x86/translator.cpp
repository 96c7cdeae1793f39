#include "x86/translator.h"

#include "x86/method_writer.h"
#include "x86/reciprocals.h"

namespace sunda::x86 {
namespace {

std::vector<uint8_t> finish(ClassWriter& writer, std::string_view name) {
  writer.addField(ClassWriter::kStatic, translation::kCheckedField, "Z");
  return writer.finish(name, translation::kInstructions, "");
}

}  // namespace

Translation translate(const Routine& routine) {
  const size_t arity = routine.usualArguments.at(0).size();
  const std::string type = translation::classFor(routine.owner, routine.name);
  const std::string descriptor = "(" + std::string(arity, 'D') + ")D";
  const std::vector<Step> steps = readSteps(routine.image, routine.entry, routine.squareRoot);
  const Edges usual = edgesTaken(routine.image, steps, routine.usualArguments);

  Translation result;
  ClassWriter writer;
  auto add = [&](const MethodPlan& plan) {
    const auto flow = followSteps(routine.image, steps, arity, plan.expects ? &usual : nullptr);
    WrittenMethod method = writeMethod(writer, plan, *flow, routine.image);
    result.failure = flow->failure;
    result.longFields[plan.tableField] = std::move(method.table);
    if (method.usesReciprocals) result.intFields[std::string(kReciprocalsField)] = reciprocals();
  };
  const std::string whole(translation::kWholeMethod);
  add({type, std::string(translation::kUsualMethod), descriptor, "usualTables", type, whole, true});
  add({type, whole, descriptor, "tables", routine.owner, routine.name, false});
  writer.addField(ClassWriter::kStatic | ClassWriter::kFinal, kReciprocalsField, "[I");
  result.classFile = finish(writer, type);
  return result;
}

std::vector<uint8_t> emptyClass(std::string_view owner, std::string_view name) {
  ClassWriter writer;
  return finish(writer, translation::classFor(owner, name));
}

}  // namespace sunda::x86
