// LLVM's text is the stable way to its decoder: the numbers of opcodes and operands are private to the target.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <vector>

#include "gfx90a/code.h"
#include "gfx90a/wave.h"
#include "machine.h"

namespace sim {
namespace {

using Kind = Operand::Kind;

const InstructionSet& instructionSet() {
  static const InstructionSet& set = *[] {
    auto* all = new InstructionSet;
    for (const auto add : {addScalarArithmetic, addControlFlow, addIntegerArithmetic, addFloatArithmetic, addDivision,
                           addComparisons, addPackedArithmetic, addMoves, addMemoryAccess}) {
      add(*all);
    }
    return all;
  }();
  return set;
}

[[noreturn]] void unknown(std::string_view what, std::string_view word) {
  throw IllegalOperation(fmt::format("unknown {} '{}'", what, word));
}

/// Takes `prefix` and `suffix` off `text`, if it has both.
bool strip(std::string_view& text, std::string_view prefix, std::string_view suffix = "") {
  if (text.size() < prefix.size() + suffix.size() || !text.starts_with(prefix) || !text.ends_with(suffix)) return false;
  text = text.substr(prefix.size(), text.size() - prefix.size() - suffix.size());
  return true;
}

i64 integer(std::string_view text) {
  const bool negative = strip(text, "-");
  const int base = strip(text, "0x") ? 16 : 10;
  u64 value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) unknown("operand", text);
  return static_cast<i64>(negative ? -value : value);
}

std::vector<std::string_view> wordsOf(std::string_view text) {
  std::vector<std::string_view> words;
  for (size_t start = 0; (start = text.find_first_not_of(" \t", start)) != std::string_view::npos;) {
    std::string_view word = text.substr(start, text.find_first_of(" \t", start) - start);
    start += word.size();
    strip(word, "", ",");
    words.push_back(word);
  }
  return words;
}

std::optional<Operand> namedOperand(std::string_view name) {
  const auto scalar = [](u16 index, uint8_t count) { return Operand{Kind::Scalar, count, index}; };
  const auto constant = [](u64 value) { return Operand{.kind = Kind::Integer, .integer = static_cast<i64>(value)}; };
  static const auto& named =
      *new std::map<std::string_view, Operand>{{"off", {}},
                                               {"vcc", scalar(Wave::kVcc, 2)},
                                               {"vcc_lo", scalar(Wave::kVcc, 1)},
                                               {"vcc_hi", scalar(Wave::kVcc + 1, 1)},
                                               {"exec", scalar(Wave::kExec, 2)},
                                               {"exec_lo", scalar(Wave::kExec, 1)},
                                               {"exec_hi", scalar(Wave::kExec + 1, 1)},
                                               {"flat_scratch_lo", scalar(Wave::kFlatScratch, 1)},
                                               {"flat_scratch_hi", scalar(Wave::kFlatScratch + 1, 1)},
                                               {"m0", scalar(Wave::kM0, 1)},
                                               {"src_shared_base", constant(Machine::kLdsAperture)},
                                               {"src_private_base", constant(Machine::kScratchAperture)},
                                               {"gpr_idx(SRC0)", constant(Wave::kIndexSource)},
                                               {"gpr_idx(DST)", constant(Wave::kIndexDestination)}};
  const auto found = named.find(name);
  return found == named.end() ? std::nullopt : std::optional(found->second);
}

/// "7" or "[4:7]".
Operand registers(Kind kind, int base, std::string_view range) {
  strip(range, "[", "]");
  const size_t colon = range.find(':');
  const i64 first = integer(range.substr(0, colon));
  const i64 last = colon == std::string_view::npos ? first : integer(range.substr(colon + 1));
  return {kind, static_cast<uint8_t>(last - first + 1), static_cast<u16>(base + first)};
}

Operand plainOperand(std::string_view word) {
  if (const auto named = namedOperand(word)) return *named;
  if (strip(word, "s")) return registers(Kind::Scalar, 0, word);
  if (strip(word, "v")) return registers(Kind::Vector, 0, word);
  if (strip(word, "a")) return registers(Kind::Vector, Wave::kAccumulators, word);
  if (word.find('.') == std::string_view::npos) {
    return {.kind = word.starts_with("0x") ? Kind::Literal : Kind::Integer, .integer = integer(word)};
  }
  Operand constant{.kind = Kind::Real};
  std::from_chars(word.begin(), word.end(), constant.real);
  return constant;
}

Operand parseOperand(std::string_view word) {
  const bool isNumber = word.size() > 1 && word[1] >= '0' && word[1] <= '9';
  const bool signExtend = strip(word, "sext(", ")");
  const bool negate = strip(word, "neg(", ")") || (!isNumber && strip(word, "-"));
  const bool absolute = strip(word, "|", "|");
  Operand operand = plainOperand(word);
  operand.signExtend = signExtend;
  operand.negate = negate;
  operand.absolute = absolute;
  return operand;
}

Selection selection(std::string_view name) {
  if (strip(name, "BYTE_")) return {static_cast<uint8_t>(8 * integer(name)), 8};
  if (strip(name, "WORD_")) return {static_cast<uint8_t>(16 * integer(name)), 16};
  if (name != "DWORD") unknown("selection", name);
  return {};
}

/// "0,1,1", lowest bit first.
uint8_t bits(std::string_view list) {
  uint8_t result = 0;
  for (size_t i = 0; 2 * i < list.size(); ++i) result |= (list[2 * i] == '1' ? 1 : 0) << i;
  return result;
}

bool parsePackedModifier(std::string_view word, Instruction& instruction) {
  const std::pair<std::string_view, uint8_t*> lists[] = {{"op_sel:[", &instruction.selectLow},
                                                         {"op_sel_hi:[", &instruction.selectHigh},
                                                         {"neg_lo:[", &instruction.negateLow},
                                                         {"neg_hi:[", &instruction.negateHigh}};
  for (const auto& [prefix, field] : lists) {
    if (!strip(word, prefix, "]")) continue;
    *field = bits(word);
    return true;
  }
  return false;
}

bool parseModifier(std::string_view word, size_t firstSource, Instruction& instruction) {
  if (strip(word, "offset:") || strip(word, "offset0:")) {
    instruction.offset = static_cast<i32>(integer(word));
  } else if (strip(word, "offset1:")) {
    instruction.secondOffset = static_cast<i32>(integer(word));
  } else if (strip(word, "dst_sel:")) {
    instruction.operands[0].selection = selection(word);
  } else if (strip(word, "src0_sel:")) {
    instruction.operands[firstSource].selection = selection(word);
  } else if (strip(word, "src1_sel:")) {
    instruction.operands[firstSource + 1].selection = selection(word);
  } else if (strip(word, "dst_unused:UNUSED_")) {
    using enum Instruction::Unused;
    instruction.unused = word == "PAD" ? Pad : word == "SEXT" ? SignExtend : Preserve;
  } else if (word == "glc") {
    instruction.globallyCoherent = true;
  } else if (word == "clamp") {
    instruction.clamp = true;
  } else {
    // A cache hint; and a flag that the presence of the address operand already tells.
    return word == "slc" || word == "offen";
  }
  return true;
}

void countRegisters(const Operand& operand, Instruction& instruction) {
  if (operand.kind != Kind::Vector) return;
  const bool isAccumulator = operand.index >= Wave::kAccumulators;
  u16& needed = isAccumulator ? instruction.accumulators : instruction.vectorRegisters;
  needed = std::max<u16>(needed, operand.index % Wave::kAccumulators + operand.count);
}

void parseInto(Instruction& instruction, std::vector<std::string_view> words) {
  std::string_view mnemonic = words.front();
  for (const std::string_view encoding : {"_e32", "_e64", "_sdwa"}) strip(mnemonic, "", encoding);
  // Memory is never late here, so there is nothing to count.
  if (mnemonic == "s_waitcnt") words.resize(1);

  const size_t firstSource = mnemonic.find("_co_") == std::string_view::npos ? 1 : 2;
  size_t count = 0;
  for (size_t i = 1; i < words.size(); ++i) {
    if (parseModifier(words[i], firstSource, instruction)) continue;
    if (mnemonic.starts_with("v_pk_") && parsePackedModifier(words[i], instruction)) continue;
    if (count == instruction.operands.size()) unknown("modifier", words[i]);
    instruction.operands[count] = parseOperand(words[i]);
    countRegisters(instruction.operands[count++], instruction);
  }
  // These add to their destination.
  for (const std::string_view family : {"v_mac_", "v_fmac_", "v_dot2c_", "v_dot4c_"}) {
    if (mnemonic.starts_with(family)) instruction.operands[3] = instruction.operands[0];
  }

  const auto handler = instructionSet().find(fmt::format("{}{}", mnemonic, instruction.clamp ? " clamp" : ""));
  if (handler == instructionSet().end()) unknown("opcode", mnemonic);
  instruction.run = handler->second;
}

}  // namespace

Instruction parseInstruction(std::string_view text) {
  Instruction instruction;
  instruction.text = text.substr(text.find_first_not_of('\t'));
  try {
    parseInto(instruction, wordsOf(text));
  } catch (const IllegalOperation& error) {
    throw IllegalOperation(fmt::format("{} in '{}'", error.what(), instruction.text));
  }
  return instruction;
}

}  // namespace sim
