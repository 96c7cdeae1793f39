#include "codegen/codegen.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "codegen/cache.h"
#include "codegen/effort.h"
#include "codegen/functions.h"
#include "codegen/pipeline.h"
#include "options/optional_passes.h"

namespace sunda::codegen {
namespace {

using enum Target::Architecture;

/// Of an unoptimised module for the host. It is right within a factor of two.
constexpr std::chrono::microseconds kTimeForAnInstruction{30};

/// Left alone, LLVM prints an error and ends the process.
void keepErrors(const llvm::DiagnosticInfo* diagnostic, void* errors) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

using Fill = std::function<void(llvm::Module&)>;

void withModule(const Target& target, const Fill& fill,
                const std::function<void(llvm::Module&, const Pipeline&, const std::string& errors)>& use) {
  EffortScope::Account& account = EffortScope::account();
  onCompilerThread(
      [&] {
        const EffortScope effort(account);
        std::string errors;
        llvm::LLVMContext context;
        context.setDiagnosticHandlerCallBack(keepErrors, &errors);
        llvm::Module module("sunda", context);
        const Pipeline pipeline(target);
        pipeline.prepare(module);
        fill(module);
        pipeline.markFunctions(module);
        use(module, pipeline, errors);
        if (!errors.empty()) throw Declined("LLVM failed: " + errors);
      },
      target.architecture == Amdgpu);
}

std::string textOf(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

/// The unoptimised module holds all that the code owes to the program and the JVM, so it is the cache's key, with
/// what is then done to it.
std::string generate(const Target& target, const Fill& fill, const Dump& dump) {
  std::string code;
  EffortScope::Account& account = EffortScope::account();
  withModule(target, fill, [&](llvm::Module& module, const Pipeline& pipeline, const std::string& errors) {
    std::string input = pipeline.processor() + "\n" + disabledPasses().to_string() + "\n";
    llvm::raw_string_ostream stream(input);
    llvm::WriteBitcodeToFile(module, stream);
    if (auto kept = dump ? std::nullopt : Cache::shared().find(input)) {
      code = std::move(*kept);
      EffortScope::countCacheHit(account);
      return;
    }
    if (target.architecture == Host)
      EffortScope::requireTime(account, kTimeForAnInstruction * module.getInstructionCount());
    module.getContext().setDiscardValueNames(!dump);
    pipeline.optimise(module);
    if (dump) dump("ll", textOf(module));
    if (dump && target.architecture != Nvptx)
      dump(target.architecture == Host ? "s" : "amdgpu.s", pipeline.emit(*llvm::CloneModule(module), true));
    code = pipeline.emit(module, target.architecture == Nvptx);
    if (dump && target.architecture == Nvptx) dump("ptx", code);
    if (!dump && errors.empty()) Cache::shared().keep(input, code);
  });
  return code;
}

void lower(const ir::Program& program, const lanes::Plan& plan, const Target& target, llvm::Module& module) {
  const SimdGroupKernel simdGroups(program, plan, target, module);
  addEntries(program, target, simdGroups, lowerFunctions(program, target, simdGroups, module));
  if (plan.width > 1) module.addModuleFlag(llvm::Module::Error, kMaskBitsFlag, plan.valueBits);
}

/// AMD's kernels take a structure as a pointer into constant memory.
void takeByReference(llvm::Function& function) {
  llvm::LLVMContext& context = function.getContext();
  auto* type =
      llvm::FunctionType::get(function.getReturnType(), {llvm::PointerType::get(context, kAmdgpuConstantSpace)}, false);
  auto* entry = llvm::Function::Create(type, function.getLinkage(), "", function.getParent());
  entry->takeName(&function);
  entry->addParamAttr(0, llvm::Attribute::getWithByRefType(context, function.getParamByValType(0)));
  entry->addParamAttr(0, llvm::Attribute::getWithAlignment(context, llvm::Align(8)));
  entry->splice(entry->begin(), &function);
  llvm::IRBuilder<> builder(&entry->front().front());
  function.getArg(0)->replaceAllUsesWith(builder.CreateAddrSpaceCast(entry->getArg(0), builder.getPtrTy()));
  function.eraseFromParent();
}

void parse(std::string_view text, const Target& target, llvm::Module& module) {
  llvm::SMDiagnostic error;
  const std::string terminated(text);
  if (llvm::parseAssemblyInto(llvm::MemoryBufferRef(terminated, "sunda"), &module, nullptr, error)) {
    throw Declined("LLVM cannot read line " + std::to_string(error.getLineNo()) + ": " + error.getMessage().str());
  }
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (target.architecture == Amdgpu && function.hasParamAttribute(0, llvm::Attribute::ByVal))
      takeByReference(function);
  }
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && !function.hasLocalLinkage() && function.getReturnType()->isVoidTy())
      makeEntry(function, target);
  }
  llvm::Function* thread = module.getFunction("sunda.thread");
  while (thread && !thread->use_empty()) {
    auto* call = llvm::cast<llvm::CallInst>(thread->user_back());
    llvm::BasicBlock& body = call->getFunction()->front();
    Emitter emit(target, *call->getFunction());
    call->replaceAllUsesWith(emit.thread());
    emit.CreateBr(&body);
    call->eraseFromParent();
  }
}

}  // namespace

std::string compile(const ir::Program& program, const Target& target, const Dump& dump) {
  return compile(program, lanes::Plan(program, 0), target, dump);
}

std::string compile(const ir::Program& program, const lanes::Plan& plan, const Target& target, const Dump& dump) {
  return generate(target, [&](llvm::Module& module) { lower(program, plan, target, module); }, dump);
}

std::string compileIr(std::string_view text, const Target& target) {
  return generate(target, [&](llvm::Module& module) { parse(text, target, module); }, {});
}

void withOptimisedModule(const ir::Program& program, const Target& target,
                         const std::function<void(llvm::Module&)>& visit) {
  withModule(
      target, [&](llvm::Module& module) { lower(program, lanes::Plan(program, 0), target, module); },
      [&](llvm::Module& module, const Pipeline& pipeline, const std::string& /*errors*/) {
        pipeline.optimise(module);
        visit(module);
      });
}

}  // namespace sunda::codegen
