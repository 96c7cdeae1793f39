// Operations on registers: arithmetic, comparisons, conversions and the intrinsics that HSAIL has.
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include <array>
#include <map>
#include <string_view>
#include <utility>

#include "hsail/expand.h"
#include "hsail/refusal.h"
#include "hsail/writer.h"

namespace sunda::hsail {
namespace {

using llvm::Instruction;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

/// Up to the width. The last letter says how the operands are extended.
const std::map<unsigned, std::string_view> kOperations{
    {Instruction::Add, "add_u"},  {Instruction::Sub, "sub_u"},  {Instruction::Mul, "mul_u"},
    {Instruction::UDiv, "div_u"}, {Instruction::SDiv, "div_s"}, {Instruction::URem, "rem_u"},
    {Instruction::SRem, "rem_s"}, {Instruction::Shl, "shl_u"},  {Instruction::LShr, "shr_u"},
    {Instruction::AShr, "shr_s"}, {Instruction::And, "and_b"},  {Instruction::Or, "or_b"},
    {Instruction::Xor, "xor_b"},  {Instruction::FAdd, "add_f"}, {Instruction::FSub, "sub_f"},
    {Instruction::FMul, "mul_f"}, {Instruction::FDiv, "div_f"}, {Instruction::FNeg, "neg_f"}};

const std::map<Intrinsic::ID, std::string_view> kIntrinsics{
    {Intrinsic::fabs, "abs_f"},    {Intrinsic::sqrt, "sqrt_f"},        {Intrinsic::fma, "fma_f"},
    {Intrinsic::floor, "floor_f"}, {Intrinsic::ceil, "ceil_f"},        {Intrinsic::trunc, "trunc_f"},
    {Intrinsic::rint, "rint_f"},   {Intrinsic::copysign, "copysign_f"}};

/// In the order of LLVM's predicates, from FCMP_OEQ and from ICMP_EQ.
constexpr std::array kFloatComparisons{"eq",  "gt",  "ge",  "lt",  "le",  "ne",  "num",
                                       "nan", "equ", "gtu", "geu", "ltu", "leu", "neu"};
constexpr std::array kIntegerComparisons{"eq", "ne", "gt", "ge", "lt", "le", "gt", "ge", "lt", "le"};

/// Between registers of any two widths.
void resize(Writer& out, const std::string& target, unsigned to, const std::string& source, unsigned from,
            char sign = 'u') {
  if (to == from) return out.emit("mov_{}{} {}, {}", sign, to, target, source);
  out.emit("cvt_{0}{1}_{0}{2} {3}, {4}", sign, to, from, target, source);
}

void operation(Writer& out, const Instruction& instruction, std::string_view name,
               llvm::User::const_op_range operands) {
  std::vector<std::string> sources;
  for (const Value* operand : operands) sources.push_back(out.useAs(name.ends_with('s'), operand));
  if (instruction.isShift() && out.width(&instruction) == 64 && sources[1].starts_with('$')) {
    const std::string count = out.registers.temporary(32);
    resize(out, count, 32, std::exchange(sources[1], count), 64);
  }
  out.emit("{}{} {}, {}", name, out.width(&instruction), out.result(instruction), fmt::join(sources, ", "));
  if (!instruction.isBitwiseLogicOp()) out.narrow(instruction);
}

void compare(Writer& out, const llvm::CmpInst& comparison) {
  const auto predicate = comparison.getPredicate();
  const char* name = comparison.isFPPredicate() ? kFloatComparisons.at(predicate - llvm::CmpInst::FCMP_OEQ)
                                                : kIntegerComparisons.at(predicate - llvm::CmpInst::ICMP_EQ);
  const bool isSigned = comparison.isSigned();
  const std::string left = out.useAs(isSigned, comparison.getOperand(0));
  out.emit("cmp_{}_b1_{} $c0, {}, {}", name, out.type(comparison.getOperand(0), isSigned), left,
           out.useAs(isSigned, comparison.getOperand(1)));
  out.emit("cmov_b32 {}, $c0, 1, 0", out.result(comparison));
}

void convert(Writer& out, const Instruction& instruction, bool isSigned, std::string_view rounding = "") {
  const Value* source = instruction.getOperand(0);
  out.emit("cvt_{}{}_{} {}, {}", rounding, out.type(&instruction, isSigned), out.type(source, isSigned),
           out.result(instruction), out.useAs(isSigned, source));
  out.narrow(instruction);
}

bool cast(Writer& out, const Instruction& instruction) {
  const unsigned opcode = instruction.getOpcode();
  const Value* source = instruction.getOperand(0);
  switch (opcode) {
    case Instruction::FPExt:
    case Instruction::FPTrunc:
    case Instruction::UIToFP:
    case Instruction::SIToFP: convert(out, instruction, opcode == Instruction::SIToFP); return true;
    case Instruction::FPToUI:
    case Instruction::FPToSI: convert(out, instruction, opcode == Instruction::FPToSI, "zeroi_"); return true;
    case Instruction::AddrSpaceCast: return false;
    default: break;
  }
  const bool isSigned = opcode == Instruction::SExt;
  resize(out, out.result(instruction), out.width(&instruction), out.useAs(isSigned, source), out.width(source),
         isSigned ? 's' : 'u');
  if (opcode != Instruction::ZExt) out.narrow(instruction);
  return true;
}

/// The searches give all ones if they find nothing, so the answer is then the limit.
void countBits(Writer& out, const llvm::IntrinsicInst& call, std::string_view name, unsigned skipped = 0) {
  const unsigned width = out.width(&call);
  const std::string count = out.registers.temporary(32);
  out.emit("{}{} {}, {}", name, width, count, out.use(call.getArgOperand(0)));
  if (skipped > 0) out.emit("sub_u32 {0}, {0}, {1}", count, skipped);
  out.emit("min_u32 {0}, {0}, {1}", count, call.getType()->getIntegerBitWidth());
  resize(out, out.result(call), width, count, 32);
}

/// GCC takes a register that once held an id, or a copy of one, to hold it for ever.
void readId(Writer& out, const Instruction& instruction, std::string_view name) {
  out.emit("{}_u32 {}, 0", name, Registers::kForIds);
  out.emit("or_b32 {}, {}, 0", out.result(instruction), Registers::kForIds);
}

void intrinsic(Writer& out, const llvm::IntrinsicInst& call) {
  const Intrinsic::ID id = call.getIntrinsicID();
  if (call.isAssumeLikeIntrinsic() && call.use_empty()) return;
  if (const auto found = kIntrinsics.find(id); found != kIntrinsics.end())
    return operation(out, call, found->second, call.args());
  const unsigned spare = call.getType()->isIntegerTy() ? out.width(&call) - call.getType()->getIntegerBitWidth() : 0;
  switch (id) {
    case Intrinsic::amdgcn_workitem_id_x: return readId(out, call, "workitemid");
    case Intrinsic::amdgcn_workgroup_id_x: return readId(out, call, "workgroupid");
    case Intrinsic::ctpop: return countBits(out, call, "popcount_u32_b");
    case Intrinsic::cttz: return countBits(out, call, "lastbit_u32_u");
    case Intrinsic::ctlz: return countBits(out, call, "firstbit_u32_u", spare);
    case Intrinsic::bitreverse:
      out.emit("bitrev_b{} {}, {}", out.width(&call), out.result(call), out.use(call.getArgOperand(0)));
      return out.emit("shr_u{0} {1}, {1}, {2}", out.width(&call), out.result(call), spare);
    case Intrinsic::fptosi_sat:
      if (spare == 0) return convert(out, call, true, "zeroi_sat_");
      [[fallthrough]];
    default: refuse(call.getCalledFunction()->getName());
  }
}

/// What only moves registers, for structures as for scalars.
bool move(Writer& out, const Instruction& instruction) {
  const auto* insertion = llvm::dyn_cast<llvm::InsertValueInst>(&instruction);
  const auto* extraction = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction);
  const bool selects = llvm::isa<llvm::SelectInst>(instruction);
  if (!insertion && !extraction && !selects && !llvm::isa<llvm::FreezeInst>(instruction)) return false;

  if (selects) out.test(instruction.getOperand(0));
  for (const auto& [part, type] : llvm::enumerate(partsOf(instruction.getType()))) {
    const unsigned width = out.registers.widthFor(type);
    if (selects) {
      const std::string ifTrue = out.use(instruction.getOperand(1), part);
      out.emit("cmov_b{} {}, $c0, {}, {}", width, out.result(instruction, part), ifTrue,
               out.use(instruction.getOperand(2), part));
    } else if (insertion && insertion->getIndices()[0] == part) {
      out.emit("mov_b{} {}, {}", width, out.result(instruction, part), out.use(instruction.getOperand(1)));
    } else {
      out.emit("mov_b{} {}, {}", width, out.result(instruction, part),
               out.use(instruction.getOperand(0), extraction ? extraction->getIndices()[0] : part));
    }
  }
  return true;
}

}  // namespace

bool writeArithmetic(Writer& out, const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (const auto found = kOperations.find(instruction.getOpcode()); found != kOperations.end()) {
    operation(out, instruction, found->second, instruction.operands());
  } else if (const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction)) {
    compare(out, *comparison);
  } else if (const auto* builtIn = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
    intrinsic(out, *builtIn);
  } else if (call != nullptr && call->getCalledOperand()->getName() == kHighProduct) {
    operation(out, instruction, "mulhi_u", call->args());
  } else {
    return instruction.isCast() ? cast(out, instruction) : move(out, instruction);
  }
  return true;
}

}  // namespace sunda::hsail
