// Makes the handler of a vector instruction from a function of one lane. The function's types say how the operands
// are read and written.
#pragma once

#include <algorithm>
#include <concepts>
#include <type_traits>
#include <utility>

#include "gfx90a/wave.h"

namespace sim {

/// The result of an instruction that has a lane mask as a second destination.
template <class T>
struct Flagged {
  T value;
  bool flag;
};

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, u64, u32>;

/// A 16-bit result clears the upper half of its register.
template <class T>
BitsOf<T> toBits(T value) {
  if constexpr (std::floating_point<T>) {
    return std::bit_cast<BitsOf<T>>(value);
  } else {
    return static_cast<std::make_unsigned_t<T>>(value);
  }
}

template <class T>
T fromBits(BitsOf<T> bits) {
  if constexpr (std::floating_point<T>) {
    return std::bit_cast<T>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
inline constexpr Widening kWidening =
    std::floating_point<T> ? Widening::HighHalf : (std::is_signed_v<T> ? Widening::Sign : Widening::Zero);

template <class T>
class Source {
 public:
  Source(const Wave& wave, const Operand& operand) {
    if constexpr (sizeof(T) == 8) {
      bits_ = &wave.read(operand, spare_, kWidening<T>);
    } else {
      bits_ = &wave.read(operand, spare_);
    }
  }
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() = default;

  T operator[](int lane) const { return fromBits<T>((*bits_)[lane]); }

 private:
  const Lanes<BitsOf<T>>* bits_;
  Lanes<BitsOf<T>> spare_;
};

/// A lane mask in a pair of scalar registers.
template <>
class Source<bool> {
 public:
  Source(const Wave& wave, const Operand& operand) : mask_(wave.scalar64(operand)) {}

  bool operator[](int lane) const { return (mask_ >> lane & 1) != 0; }

 private:
  u64 mask_;
};

template <class T>
struct Result {
  static constexpr size_t kDestinations = 1;
  Lanes<BitsOf<T>> bits;

  void set(int lane, T value) { bits[lane] = toBits(value); }
  void write(Wave& wave, const Instruction& instruction) {
    if constexpr (std::floating_point<T>) {
      if (instruction.clamp) {
        for (auto& lane : bits) lane = toBits(fromBits<T>(lane) > 0 ? std::min<T>(fromBits<T>(lane), 1) : 0);
      }
    }
    wave.write(instruction, bits);
  }
};

template <>
struct Result<bool> {
  static constexpr size_t kDestinations = 1;
  Lanes<uint8_t> flags;

  void set(int lane, bool value) { flags[lane] = value ? 1 : 0; }
  void write(Wave& wave, const Instruction& instruction) const { wave.writeMask(instruction.operands[0], flags); }
};

template <class T>
struct Result<Flagged<T>> {
  static constexpr size_t kDestinations = 2;
  Result<T> values;
  Result<bool> flags;

  void set(int lane, Flagged<T> value) {
    values.set(lane, value.value);
    flags.set(lane, value.flag);
  }
  void write(Wave& wave, const Instruction& instruction) {
    values.write(wave, instruction);
    wave.writeMask(instruction.operands[1], flags.flags);
  }
};

/// Working out all lanes is faster if the compiler can make vector code of it. The function must then accept garbage.
enum class Evaluate : uint8_t { AllLanes, ActiveLanes };

template <Evaluate kEvaluate, class Function, class Signature = decltype(&Function::operator())>
struct Lanewise;

template <Evaluate kEvaluate, class Function, class R, class... Parameters>
struct Lanewise<kEvaluate, Function, R (Function::*)(Parameters...) const> {
  static void run(Wave& wave, const Instruction& instruction) {
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      evaluate(wave, instruction, Source<Parameters>(wave, instruction.operands[Result<R>::kDestinations + kIndex])...);
    }(std::index_sequence_for<Parameters...>());
  }

  static void evaluate(Wave& wave, const Instruction& instruction, const Source<Parameters>&... sources) {
    Result<R> result;
    if constexpr (kEvaluate == Evaluate::AllLanes) {
      for (int lane = 0; lane < kLanes; ++lane) result.set(lane, Function()(sources[lane]...));
    } else {
      result = {};
      wave.forActiveLanes([&](int lane) { result.set(lane, Function()(sources[lane]...)); });
    }
    result.write(wave, instruction);
  }
};

template <class Function>
Handler lanewise(Function) {
  return Lanewise<Evaluate::AllLanes, Function>::run;
}

template <class Function>
Handler activeLanewise(Function) {
  return Lanewise<Evaluate::ActiveLanes, Function>::run;
}

}  // namespace sim
