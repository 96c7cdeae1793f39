// Loads, stores, atomics and fences.
#include <llvm/Support/AMDGPUAddrSpace.h>

#include <map>
#include <string_view>

#include "hsail/refusal.h"
#include "hsail/writer.h"

namespace sunda::hsail {
namespace {

using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;
using llvm::Instruction;
using llvm::Value;

const std::map<AtomicRMWInst::BinOp, std::pair<std::string_view, char>> kAtomics{
    {AtomicRMWInst::Add, {"add", 'u'}}, {AtomicRMWInst::Sub, {"sub", 'u'}}, {AtomicRMWInst::Xchg, {"exch", 'b'}},
    {AtomicRMWInst::And, {"and", 'b'}}, {AtomicRMWInst::Or, {"or", 'b'}},   {AtomicRMWInst::Xor, {"xor", 'b'}},
    {AtomicRMWInst::Min, {"min", 's'}}, {AtomicRMWInst::Max, {"max", 's'}}};

/// Only an entry's parameters lie in the constant address space.
std::string_view segmentOf(const Value* pointer) {
  switch (const unsigned space = pointer->getType()->getPointerAddressSpace()) {
    case llvm::AMDGPUAS::FLAT_ADDRESS: return "";
    case llvm::AMDGPUAS::GLOBAL_ADDRESS: return "_global";
    case llvm::AMDGPUAS::CONSTANT_ADDRESS: return "_kernarg";
    case llvm::AMDGPUAS::PRIVATE_ADDRESS: return "_private";
    default: refuse("the address space " + llvm::Twine(space));
  }
}

/// As "_scacq_agent". All of HSAIL's orders but the relaxed one are sequentially consistent.
std::string orderOf(const Instruction& instruction, AtomicOrdering ordering) {
  const bool acquires = llvm::isAcquireOrStronger(ordering) && !llvm::isa<llvm::StoreInst>(instruction);
  const bool releases = llvm::isReleaseOrStronger(ordering) && !llvm::isa<llvm::LoadInst>(instruction);
  const char* order = acquires && releases ? "scar" : acquires ? "scacq" : releases ? "screl" : "rlx";
  const bool onAgent =
      llvm::getAtomicSyncScopeID(&instruction) == instruction.getContext().getOrInsertSyncScopeID("agent");
  return fmt::format("_{}_{}", order, onAgent ? "agent" : "system");
}

unsigned bitsInMemory(const Instruction& instruction, const Value* value) {
  const unsigned bits = instruction.getDataLayout().getTypeStoreSizeInBits(value->getType());
  if (!value->getType()->isSingleValueType() || !llvm::isPowerOf2_32(bits) || (instruction.isAtomic() && bits < 32)) {
    refuse(fmt::format("{} {} of {}", instruction.isAtomic() ? "an atomic" : "a", instruction.getOpcodeName(),
                       spelling(*value->getType())));
  }
  return bits;
}

void load(Writer& out, const llvm::LoadInst& load) {
  const Value* pointer = load.getPointerOperand();
  const std::string how = load.isAtomic()
                              ? fmt::format("atomic_ld{}{}_b", segmentOf(pointer), orderOf(load, load.getOrdering()))
                              : fmt::format("ld{}_u", segmentOf(pointer));
  out.emit("{}{} {}, [{}]", how, bitsInMemory(load, &load), out.result(load), out.use(pointer));
}

void store(Writer& out, const llvm::StoreInst& store) {
  const Value* pointer = store.getPointerOperand();
  const unsigned bits = bitsInMemory(store, store.getValueOperand());
  const std::string value = out.use(store.getValueOperand());
  if (!store.isAtomic()) return out.emit("st{}_u{} {}, [{}]", segmentOf(pointer), bits, value, out.use(pointer));
  out.emit("atomicnoret_st{}{}_b{} [{}], {}", segmentOf(pointer), orderOf(store, store.getOrdering()), bits,
           out.use(pointer), value);
}

void update(Writer& out, const AtomicRMWInst& update) {
  const auto found = kAtomics.find(update.getOperation());
  if (found == kAtomics.end()) refuse("an atomic " + AtomicRMWInst::getOperationName(update.getOperation()));
  const auto [name, type] = found->second;
  const std::string address = out.use(update.getPointerOperand());
  out.emit("atomic_{}{}{}_{}{} {}, [{}], {}", name, segmentOf(update.getPointerOperand()),
           orderOf(update, update.getOrdering()), type, bitsInMemory(update, &update), out.result(update), address,
           out.use(update.getValOperand()));
}

void exchange(Writer& out, const llvm::AtomicCmpXchgInst& exchange) {
  const unsigned bits = bitsInMemory(exchange, exchange.getCompareOperand());
  const std::string address = out.use(exchange.getPointerOperand());
  const std::string expected = out.use(exchange.getCompareOperand());
  out.emit("atomic_cas{}{}_b{} {}, [{}], {}, {}", segmentOf(exchange.getPointerOperand()),
           orderOf(exchange, exchange.getMergedOrdering()), bits, out.result(exchange), address, expected,
           out.use(exchange.getNewValOperand()));
  out.emit("cmp_eq_b1_u{} $c0, {}, {}", bits, out.result(exchange), expected);
  out.emit("cmov_b32 {}, $c0, 1, 0", out.result(exchange, 1));
}

}  // namespace

bool writeMemoryAccess(Writer& out, const Instruction& instruction) {
  switch (instruction.getOpcode()) {
    case Instruction::Load: load(out, llvm::cast<llvm::LoadInst>(instruction)); return true;
    case Instruction::Store: store(out, llvm::cast<llvm::StoreInst>(instruction)); return true;
    case Instruction::AtomicRMW: update(out, llvm::cast<AtomicRMWInst>(instruction)); return true;
    case Instruction::AtomicCmpXchg: exchange(out, llvm::cast<llvm::AtomicCmpXchgInst>(instruction)); return true;
    case Instruction::Fence:
      out.emit("memfence{}", orderOf(instruction, llvm::cast<llvm::FenceInst>(instruction).getOrdering()));
      return true;
    default: return false;
  }
}

}  // namespace sunda::hsail
