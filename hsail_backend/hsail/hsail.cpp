// Modules, functions, control flow and calls.
#include "hsail/hsail.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include <utility>

#include "codegen/codegen.h"
#include "hsail/expand.h"
#include "hsail/refusal.h"
#include "hsail/writer.h"

namespace sunda::hsail {
namespace {

using llvm::BasicBlock;
using llvm::dyn_cast;

bool isEntry(const llvm::Function& function) { return function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL; }

unsigned widthOf(llvm::Type* type, const llvm::Function& function) {
  return function.getDataLayout().getTypeSizeInBits(type).getFixedValue() > 32 ? 64 : 32;
}

/// HSAIL allows one output argument, and Sunda's functions give a status as well as a value. So results pass through a
/// private variable, a word for each, which the caller reads at once.
std::string resultsOf(const llvm::Function& function) { return nameOf(function) + "_results"; }

std::string signatureOf(const llvm::Function& function) {
  std::vector<std::string> parameters;
  for (const llvm::Argument& argument : function.args()) {
    if (llvm::Type* block = argument.getParamByRefType()) {
      const uint64_t bytes = function.getDataLayout().getTypeAllocSize(block);
      parameters.push_back(fmt::format("align(8) kernarg_u8 %a{}[{}]", argument.getArgNo(), bytes));
    } else {
      parameters.push_back(fmt::format("{}_u{} %a{}", isEntry(function) ? "kernarg" : "arg",
                                       widthOf(argument.getType(), function), argument.getArgNo()));
    }
  }
  return fmt::format("{} {}{}({})", isEntry(function) ? "prog kernel" : "function", nameOf(function),
                     isEntry(function) ? "" : "()", fmt::join(parameters, ", "));
}

class FunctionWriter {
 public:
  explicit FunctionWriter(const llvm::Function& function) : function_(function), out_(function) {
    for (const BasicBlock& block : function) numbers_.try_emplace(&block, numbers_.size());
  }

  std::string write() && {
    for (const llvm::Argument& argument : function_.args()) {
      const char* how = argument.hasByRefAttr() ? "lda_kernarg" : isEntry(function_) ? "ld_kernarg" : "ld_arg";
      out_.emit("{}_u{} {}, [%a{}]", how, out_.width(&argument), out_.result(argument), argument.getArgNo());
    }
    for (const BasicBlock& block : function_) {
      out_.text += fmt::format("@b{}:\n", numbers_.at(&block));
      for (const llvm::Instruction& instruction : block) {
        if (!writeControl(instruction) && !writeArithmetic(out_, instruction) &&
            !writeMemoryAccess(out_, instruction)) {
          refuse(instruction.getOpcodeName());
        }
        out_.registers.dropTemporaries();
      }
    }
    return fmt::format("\n{} {{\n{}{}}};\n", signatureOf(function_), variables_, out_.text);
  }

 private:
  bool writeControl(const llvm::Instruction& instruction) {
    const auto* invocation = dyn_cast<llvm::CallInst>(&instruction);
    const llvm::Function* callee = invocation != nullptr ? invocation->getCalledFunction() : nullptr;
    if (callee != nullptr && !callee->isDeclaration()) {
      call(*invocation, *callee);
    } else if (const auto* branch = dyn_cast<llvm::BranchInst>(&instruction)) {
      if (branch->isConditional()) jumpIfEqual(instruction, branch->getCondition(), "0", *branch->getSuccessor(1));
      jump(instruction, *branch->getSuccessor(0));
    } else if (const auto* choice = dyn_cast<llvm::SwitchInst>(&instruction)) {
      for (const auto& option : choice->cases()) {
        jumpIfEqual(instruction, choice->getCondition(), out_.use(option.getCaseValue()), *option.getCaseSuccessor());
      }
      jump(instruction, *choice->getDefaultDest());
    } else if (const auto* slot = dyn_cast<llvm::AllocaInst>(&instruction)) {
      allocate(*slot);
    } else if (llvm::isa<llvm::ReturnInst, llvm::UnreachableInst>(instruction)) {
      leave(instruction.getNumOperands() > 0 ? instruction.getOperand(0) : nullptr);
    } else {
      return llvm::isa<llvm::PHINode>(instruction);
    }
    return true;
  }

  void allocate(const llvm::AllocaInst& slot) {
    if (!slot.isStaticAlloca()) refuse("a dynamic alloca");
    const unsigned number = names_++;
    variables_ += fmt::format("  align({}) private_u8 %p{}[{}];\n", slot.getAlign().value(), number,
                              slot.getAllocationSize(slot.getDataLayout())->getFixedValue());
    out_.emit("lda_private_u32 {}, [%p{}]", out_.result(slot), number);
  }

  /// A block's phis all take their values at once, so one that another needs is read first.
  void jump(const llvm::Instruction& from, const BasicBlock& to) {
    std::vector<std::string> moves;
    for (const llvm::PHINode& phi : to.phis()) {
      const llvm::Value* value = phi.getIncomingValueForBlock(from.getParent());
      const auto* other = dyn_cast<llvm::PHINode>(value);
      for (const auto& [part, type] : llvm::enumerate(partsOf(phi.getType()))) {
        const unsigned width = out_.registers.widthFor(type);
        std::string source = out_.use(value, part);
        if (other != nullptr && other->getParent() == &to) {
          const std::string copy = out_.registers.temporary(width);
          out_.emit("mov_b{} {}, {}", width, copy, std::exchange(source, copy));
        }
        moves.push_back(fmt::format("mov_b{} {}, {}", width, out_.result(phi, part), source));
      }
    }
    for (const std::string& move : moves) out_.emit("{}", move);
    out_.emit("br @b{}", numbers_.at(&to));
    out_.registers.dropTemporaries();
  }

  void jumpIfEqual(const llvm::Instruction& from, const llvm::Value* value, const std::string& number,
                   const BasicBlock& to) {
    const bool direct = to.phis().empty();
    out_.emit("cmp_{}_b1_{} $c0, {}, {}", direct ? "eq" : "ne", out_.type(value), out_.use(value), number);
    if (direct) return out_.emit("cbr_b1 $c0, @b{}", numbers_.at(&to));
    const unsigned otherwise = names_++;
    out_.emit("cbr_b1 $c0, @n{}", otherwise);
    jump(from, to);
    out_.text += fmt::format("@n{}:\n", otherwise);
  }

  void call(const llvm::CallInst& call, const llvm::Function& callee) {
    std::vector<std::string> arguments;
    out_.text += "  {\n";
    for (const llvm::Value* argument : call.args()) {
      arguments.push_back(fmt::format("%x{}", names_++));
      out_.emit("  arg_u{} {}", out_.width(argument), arguments.back());
    }
    for (const auto& [argument, name] : llvm::zip(call.args(), arguments)) {
      out_.emit("  st_arg_u{} {}, [{}]", out_.width(argument), out_.use(argument), name);
    }
    out_.emit("  call {}()({})", nameOf(callee), fmt::join(arguments, ", "));
    out_.text += "  }\n";
    for (const auto& [part, type] : llvm::enumerate(partsOf(call.getType()))) {
      out_.emit("ld_private_u{} {}, [{}][{}]", out_.registers.widthFor(type), out_.result(call, part),
                resultsOf(callee), 8 * part);
    }
  }

  void leave(const llvm::Value* results) {
    if (results != nullptr) {
      for (const auto& [part, type] : llvm::enumerate(partsOf(results->getType()))) {
        out_.emit("st_private_u{} {}, [{}][{}]", out_.registers.widthFor(type), out_.use(results, part),
                  resultsOf(function_), 8 * part);
      }
    }
    out_.emit("ret");
  }

  const llvm::Function& function_;
  Writer out_;
  std::string variables_;
  llvm::DenseMap<const BasicBlock*, unsigned> numbers_;
  unsigned names_ = 0;
};

/// The tables that LLVM makes of switches.
std::string definitionOf(llvm::GlobalVariable& variable) {
  const llvm::DataLayout& layout = variable.getDataLayout();
  std::vector<uint64_t> bytes(layout.getTypeAllocSize(variable.getValueType()));
  for (size_t i = 0; i < bytes.size(); ++i) {
    const auto* byte = llvm::dyn_cast_or_null<llvm::ConstantInt>(llvm::ConstantFoldLoadFromConstPtr(
        &variable, llvm::Type::getInt8Ty(variable.getContext()), llvm::APInt(64, i), layout));
    if (byte == nullptr) refuse("the variable " + variable.getName());
    bytes[i] = byte->getZExtValue();
  }
  return fmt::format("align(8) const global_u8 {}[{}] = u8[]({});\n", nameOf(variable), bytes.size(),
                     fmt::join(bytes, ", "));
}

}  // namespace

std::string print(llvm::Module& module) {
  std::string declarations = "module &sunda:1:0:$full:$large:$near;\n";
  for (llvm::GlobalVariable& variable : module.globals()) {
    declarations += definitionOf(variable);
    llvm::convertUsersOfConstantsToInstructions(&variable);
  }
  std::string definitions;
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    expand(function);
    definitions += FunctionWriter(function).write();
    if (isEntry(function)) continue;
    declarations += fmt::format("decl {};\n", signatureOf(function));
    if (const size_t results = partsOf(function.getReturnType()).size()) {
      declarations += fmt::format("private_u64 {}[{}];\n", resultsOf(function), results);
    }
  }
  return declarations + definitions;
}

std::string compile(const ir::Program& program) {
  // Its address spaces and scopes are HSA's own. No other trait of the processor reaches the optimised module.
  const codegen::Target target{.architecture = codegen::Target::Architecture::Amdgpu, .processor = "gfx90a"};
  std::string text;
  codegen::withOptimisedModule(program, target, [&](llvm::Module& module) { text = print(module); });
  return text;
}

std::string textOrRefusal(const ir::Program& program) {
  try {
    return compile(program);
  } catch (const Declined& refusal) {
    return fmt::format("// {}\n", refusal.what());
  }
}

}  // namespace sunda::hsail
