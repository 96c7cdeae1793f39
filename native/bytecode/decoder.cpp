#include "bytecode/decoder.h"

namespace sunda {
namespace {

using enum Opcode;

class Decoder {
 public:
  explicit Decoder(std::span<const uint8_t> code) : code_(code) {}

  [[nodiscard]] bool atEnd() const { return at_ == code_.size(); }

  Bytecode next() {
    Bytecode result{.bci = at_};
    result.opcode = static_cast<Opcode>(take(1));
    const bool wide = result.opcode == Wide;
    if (wide) result.opcode = static_cast<Opcode>(take(1));
    if (result.opcode > JsrW) throw MalformedClass("unknown opcode");
    if (!readLocal(result, wide ? 2 : 1) && !readBranch(result)) readOperands(result);
    result.next = at_;
    return result;
  }

 private:
  uint32_t take(unsigned bytes) {
    if (code_.size() - at_ < bytes) throw MalformedClass("truncated instruction");
    uint32_t value = 0;
    for (unsigned i = 0; i < bytes; i++) value = value << 8 | code_[at_++];
    return value;
  }

  int32_t takeSigned(unsigned bytes) {
    const unsigned unused = 32 - 8 * bytes;
    return static_cast<int32_t>(take(bytes) << unused) >> unused;
  }

  uint32_t takeTarget(const Bytecode& from, unsigned bytes) {
    const uint32_t target = from.bci + takeSigned(bytes);
    if (target >= code_.size()) throw MalformedClass("branch out of the method");
    return target;
  }

  bool readLocal(Bytecode& result, unsigned width) {
    const Opcode op = result.opcode;
    if (isBetween(op, Iload0, Aload3) || isBetween(op, Istore0, Astore3)) {
      const int step = op - (op <= Aload3 ? Iload0 : Istore0);
      result.opcode = (op <= Aload3 ? Iload : Istore) + step / 4;
      result.index = step % 4;
    } else if (isBetween(op, Iload, Aload) || isBetween(op, Istore, Astore) || op == Iinc || op == Ret) {
      result.index = take(width);
      if (op == Iinc) result.value = takeSigned(width);
    } else {
      return false;
    }
    return true;
  }

  bool readBranch(Bytecode& result) {
    const Opcode op = result.opcode;
    if (op == Tableswitch || op == Lookupswitch) {
      readSwitch(result);
    } else if (op == GotoW || op == JsrW) {
      result.opcode = op == GotoW ? Goto : Jsr;
      result.target = takeTarget(result, 4);
    } else if (result.hasTarget()) {
      result.target = takeTarget(result, 2);
    } else {
      return false;
    }
    return true;
  }

  void readSwitch(Bytecode& result) {
    take((4 - at_ % 4) % 4);
    result.target = takeTarget(result, 4);
    if (result.opcode == Tableswitch) {
      const int64_t low = takeSigned(4);
      const int64_t high = takeSigned(4);
      for (int64_t key = low; key <= high; key++) {
        result.cases.push_back({static_cast<int32_t>(key), takeTarget(result, 4)});
      }
    } else {
      for (uint32_t left = take(4); left > 0; left--) result.cases.push_back({takeSigned(4), takeTarget(result, 4)});
    }
    result.opcode = Lookupswitch;
  }

  void readOperands(Bytecode& result) {
    const Opcode op = result.opcode;
    if (isBetween(op, IconstM1, Iconst5) || op == Bipush || op == Sipush) {
      result.value = op <= Iconst5 ? op - Iconst0 : takeSigned(op == Bipush ? 1 : 2);
      result.opcode = Sipush;
    } else if (isBetween(op, Ldc, Ldc2W)) {
      result.index = take(op == Ldc ? 1 : 2);
      result.opcode = Ldc;
    } else if (op == Newarray) {
      result.value = takeSigned(1);
    } else if (isBetween(op, Getstatic, Anewarray) || op == Checkcast || op == Instanceof || op == Multianewarray) {
      result.index = take(2);
      if (op == Multianewarray) result.value = static_cast<int32_t>(take(1));
      if (op == Invokeinterface || op == Invokedynamic) take(2);
    }
  }

  std::span<const uint8_t> code_;
  uint32_t at_ = 0;
};

}  // namespace

bool Bytecode::hasTarget() const {
  return isBetween(opcode, Ifeq, Jsr) || opcode == Lookupswitch || opcode == Ifnull || opcode == Ifnonnull;
}

bool Bytecode::fallsThrough() const { return !isBetween(opcode, Goto, Return) && opcode != Athrow; }

std::vector<Bytecode> decode(std::span<const uint8_t> code) {
  std::vector<Bytecode> result;
  for (Decoder decoder(code); !decoder.atEnd();) result.push_back(decoder.next());
  return result;
}

}  // namespace sunda
