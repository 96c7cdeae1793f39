#include "hsail/writer.h"

#include <llvm/IR/GlobalVariable.h>

#include <algorithm>

#include "hsail/refusal.h"

namespace sunda::hsail {

std::string nameOf(const llvm::GlobalValue& global) {
  std::string name = global.getName().str();
  std::ranges::replace(name, '.', '_');
  return "&" + name;
}

std::string Writer::type(const llvm::Value* value, bool isSigned) const {
  return fmt::format("{}{}", value->getType()->isFloatingPointTy() ? 'f' : isSigned ? 's' : 'u', width(value));
}

std::string Writer::use(const llvm::Value* value, size_t part) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(value);
  if (constant == nullptr) return result(*value, part);
  if (constant->getType()->isStructTy()) return use(constant->getAggregateElement(part));
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(constant)) return std::to_string(integer->getZExtValue());

  const std::string target = registers.temporary(width(value));
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(constant)) {
    emit("mov_b{} {}, {:#x}", width(value), target, real->getValue().bitcastToAPInt().getZExtValue());
  } else if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(constant)) {
    emit("lda_global_u64 {}, [{}]", target, nameOf(*variable));
  } else if (constant->isNullValue() || llvm::isa<llvm::UndefValue>(constant)) {
    emit("mov_b{} {}, 0", width(value), target);
  } else {
    refuse("the constant " + spelling(*constant));
  }
  return target;
}

std::string Writer::useAs(bool isSigned, const llvm::Value* value) {
  if (!isSigned || !value->getType()->isIntegerTy()) return use(value);
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value)) return std::to_string(integer->getSExtValue());
  const unsigned spare = width(value) - value->getType()->getIntegerBitWidth();
  if (spare == 0) return use(value);
  std::string target = registers.temporary(width(value));
  emit("shl_u{} {}, {}, {}", width(value), target, use(value), spare);
  emit("shr_s{0} {1}, {1}, {2}", width(value), target, spare);
  return target;
}

void Writer::narrow(const llvm::Value& value) {
  if (!value.getType()->isIntegerTy()) return;
  const unsigned bits = value.getType()->getIntegerBitWidth();
  if (bits != width(&value)) emit("and_b{0} {1}, {1}, {2:#x}", width(&value), result(value), (uint64_t{1} << bits) - 1);
}

}  // namespace sunda::hsail
