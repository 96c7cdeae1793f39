#include "codegen/codegen.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "codegen/functions.h"
#include "codegen/pipeline.h"

namespace sunda::codegen {
namespace {

using enum Target::Architecture;

/// Left alone, LLVM prints an error and ends the process.
void keepErrors(const llvm::DiagnosticInfo* diagnostic, void* errors) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

void withModule(const Target& target, const std::function<void(llvm::Module&)>& fill,
                const std::function<void(llvm::Module&, const Pipeline&)>& use) {
  onCompilerThread([&] {
    std::string errors;
    llvm::LLVMContext context;
    context.setDiagnosticHandlerCallBack(keepErrors, &errors);
    llvm::Module module("sunda", context);
    const Pipeline pipeline(target);
    pipeline.prepare(module);
    fill(module);
    pipeline.optimise(module);
    use(module, pipeline);
    if (!errors.empty()) throw Declined("LLVM failed: " + errors);
  });
}

void lower(const ir::Program& program, const Target& target, llvm::Module& module) {
  addEntries(program, target, lowerFunctions(program, target, module));
}

void parse(std::string_view text, const Target& target, llvm::Module& module) {
  llvm::SMDiagnostic error;
  const std::string terminated(text);
  if (llvm::parseAssemblyInto(llvm::MemoryBufferRef(terminated, "sunda"), &module, nullptr, error)) {
    throw Declined("LLVM cannot read line " + std::to_string(error.getLineNo()) + ": " + error.getMessage().str());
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
  std::string code;
  withModule(
      target, [&](llvm::Module& module) { lower(program, target, module); },
      [&](llvm::Module& module, const Pipeline& pipeline) {
        if (dump) {
          std::string text;
          llvm::raw_string_ostream(text) << module;
          dump("ll", text);
          if (target.architecture != Nvptx)
            dump(target.architecture == Host ? "s" : "amdgpu.s", pipeline.emit(*llvm::CloneModule(module), true));
        }
        code = pipeline.emit(module, target.architecture == Nvptx);
        if (dump && target.architecture == Nvptx) dump("ptx", code);
      });
  return code;
}

std::string compileIr(std::string_view text, const Target& target) {
  std::string code;
  withModule(
      target, [&](llvm::Module& module) { parse(text, target, module); },
      [&](llvm::Module& module, const Pipeline& pipeline) {
        code = pipeline.emit(module, target.architecture == Nvptx);
      });
  return code;
}

void withOptimisedModule(const ir::Program& program, const Target& target,
                         const std::function<void(llvm::Module&)>& visit) {
  withModule(
      target, [&](llvm::Module& module) { lower(program, target, module); },
      [&](llvm::Module& module, const Pipeline& /*pipeline*/) { visit(module); });
}

}  // namespace sunda::codegen
