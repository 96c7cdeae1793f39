// The disassembler's text is parsed, since that is all that LLVM's installed headers can name an instruction by.
#include "x86/instruction.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <llvm/ADT/StringRef.h>

#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "codegen/pipeline.h"

namespace sunda::x86 {
namespace {

using llvm::StringRef;
using Kind = Operand::Kind;

std::map<std::string, Operand, std::less<>> registersByName() {
  std::map<std::string, Operand, std::less<>> all;
  const std::array<std::string, 8> kOld{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
  for (uint32_t n = 0; n < 16; n++) {
    auto add = [&](const std::string& name, uint32_t bytes) { all[name] = {Kind::Register, bytes, n}; };
    const std::string stem = n < kOld.size() ? kOld[n] : "r" + std::to_string(n);
    const bool isOld = n < kOld.size();
    add(isOld ? "r" + stem : stem, 8);
    add(isOld ? "e" + stem : stem + "d", 4);
    add(isOld ? stem : stem + "w", 2);
    add(n < 4 ? stem.substr(0, 1) + "l" : stem + (isOld ? "l" : "b"), 1);
    if (n < 4) all[stem.substr(0, 1) + "h"] = {.kind = Kind::Register, .bytes = 1, .number = n, .isHighByte = true};
    all["xmm" + std::to_string(n)] = {Kind::Vector, 16, n};
  }
  return all;
}

const Operand* findRegister(StringRef name) {
  static const auto& registers = *new auto(registersByName());
  const auto found = registers.find(std::string_view(name));
  return found == registers.end() ? nullptr : &found->second;
}

int64_t numberIn(StringRef text) {
  int64_t number = 0;
  if (text.getAsInteger(0, number)) throw Untranslatable("the operand " + text.str());
  return number;
}

/// One of the terms of "r11 + 8*rdx - 64".
void addTerm(Operand& address, StringRef term, bool negative, uint64_t next) {
  const auto [factor, scaled] = term.split('*');
  const Operand* named = findRegister(scaled.empty() ? term : scaled);
  if (term == "rip") {
    address.isAbsolute = true;
    address.value += static_cast<int64_t>(next);
  } else if (!named || named->bytes != 8) {
    address.value += negative ? -numberIn(term) : numberIn(term);
  } else if (scaled.empty() && !address.number) {
    address.number = named->number;
  } else {
    address.index = named->number;
    address.scale = scaled.empty() ? 1 : numberIn(factor);
  }
}

Operand parseOperand(StringRef text, uint64_t next) {
  if (const Operand* named = findRegister(text)) return *named;
  if (!text.ends_with("]")) return {.value = numberIn(text)};

  const auto [prefix, inside] = text.drop_back().split('[');
  Operand address{.kind = Kind::Memory, .isThreadLocal = prefix.ends_with("fs:")};
  constexpr std::array kSizes{"byte", "word", "dword", "qword", "xmmword"};
  for (size_t i = 0; i < kSizes.size(); i++) {
    if (prefix.starts_with(kSizes[i])) address.bytes = 1 << i;
  }
  bool negative = false;
  for (StringRef rest = inside; !rest.empty();) {
    const auto [term, after] = rest.split(' ');
    if (term == "+" || term == "-") {
      negative = term == "-";
    } else {
      addTerm(address, term, negative, next);
    }
    rest = after;
  }
  return address;
}

void* newContext() {
  static std::once_flag registered;
  std::call_once(registered, [] {
    // LLVM's list of targets has no lock, so they are registered in one place: by the first pipeline.
    const codegen::Pipeline pipeline{codegen::Target{}};
    LLVMInitializeX86Disassembler();
  });
  LLVMDisasmContextRef context = LLVMCreateDisasm("x86_64-unknown-linux-gnu", nullptr, 0, nullptr, nullptr);
  if (!context) throw Untranslatable("LLVM has no disassembler");
  LLVMSetDisasmOptions(context, LLVMDisassembler_Option_AsmPrinterVariant);  // Intel's syntax states all sizes.
  return context;
}

}  // namespace

std::span<const uint8_t> Image::from(uint64_t address) const {
  for (const std::span<const uint8_t> segment : segments) {
    const uint64_t offset = address - reinterpret_cast<uintptr_t>(segment.data());
    if (offset < segment.size()) return segment.subspan(offset);
  }
  return {};
}

Disassembler::Disassembler(const Image& image) : image_(image), context_(newContext(), LLVMDisasmDispose) {}

Instruction Disassembler::at(uint64_t address) const {
  const std::span<const uint8_t> bytes = image_.from(address);
  std::array<char, 128> text{};
  const size_t size = bytes.empty() ? 0
                                    : LLVMDisasmInstruction(context_.get(), const_cast<uint8_t*>(bytes.data()),
                                                            bytes.size(), address, text.data(), text.size());
  if (size == 0) throw Untranslatable("bytes that are no instruction");
  StringRef line = StringRef(text.data()).trim();
  // Compilers and linkers pad jumps with these. With a string instruction `rep` means more, but there is no rule for
  // one.
  for (const char* prefix : {"addr32", "data16", "notrack", "repne", "rep"}) {
    if (line.consume_front(prefix)) line = line.ltrim();
  }
  auto [mnemonic, rest] = line.split('\t');
  Instruction instruction{mnemonic.str(), {}, address + size};
  while (!rest.empty()) {
    const auto [operand, after] = rest.split(',');
    instruction.operands.push_back(parseOperand(operand.trim(), instruction.next));
    rest = after;
  }
  return instruction;
}

std::optional<uint64_t> Disassembler::targetOf(const Instruction& jump) const {
  const Operand& operand = jump.operands.at(0);
  if (operand.kind == Kind::Immediate) return jump.next + operand.value;
  const std::span<const uint8_t> entry = image_.from(operand.isAbsolute ? operand.value : 0);
  uint64_t target = 0;
  if (entry.size() < sizeof target) return std::nullopt;
  std::memcpy(&target, entry.data(), sizeof target);
  return target;
}

}  // namespace sunda::x86
