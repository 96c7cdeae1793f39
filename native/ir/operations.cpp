#include "ir/operations.h"

#include <array>

namespace sunda::ir {
namespace {

struct Operation {
  std::string_view name;
  Kind kind;
};

#define SUNDA_OPERATION(name, kind) Operation{#name, Kind::kind},
constexpr std::array kOperations{SUNDA_OPERATIONS(SUNDA_OPERATION)};
#undef SUNDA_OPERATION

}  // namespace

Kind kindOf(Op op) { return kOperations.at(static_cast<size_t>(op)).kind; }

std::string_view nameOf(Op op) { return kOperations.at(static_cast<size_t>(op)).name; }

Op operationOf(Merge merge) {
  constexpr std::array kOperations{Op::Add, Op::Add, Op::And, Op::Or, Op::Xor, Op::Min, Op::Max};
  return kOperations.at(static_cast<size_t>(merge));
}

}  // namespace sunda::ir
