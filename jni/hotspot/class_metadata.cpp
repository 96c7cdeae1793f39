#include "jni/hotspot/class_metadata.h"

#include <fmt/core.h>

#include <bit>

#include "jni/support/jni_support.h"
#include "jni/support/jvmti_memory.h"

namespace sunda::jni {
namespace {

using vm::Address;
using vm::read;

int trailerFlag(std::string_view part) {
  return vm::intConstant(
      {fmt::format("ConstMethodFlags::_misc_has_{}", part), fmt::format("ConstMethod::_has_{}", part)});
}

struct Structs {
  size_t constants = vm::offsetOf({"InstanceKlass::_constants"});
  size_t operands = vm::offsetOf({"ConstantPool::_operands"});
  size_t arrayData = vm::offsetOf({"Array<u2>::_data"});
  size_t words = vm::offsetOf({"ConstMethod::_constMethod_size"});
  size_t flags = vm::offsetOf({"ConstMethod::_flags", "ConstMethod::_flags._flags"});
  size_t codeSize = vm::offsetOf({"ConstMethod::_code_size"});
  size_t maxStack = vm::offsetOf({"ConstMethod::_max_stack"});
  size_t maxLocals = vm::offsetOf({"ConstMethod::_max_locals"});

  int hasAnnotations = trailerFlag("method_annotations") | trailerFlag("parameter_annotations") |
                       trailerFlag("type_annotations") | trailerFlag("default_annotations");
  int hasSignature = trailerFlag("generic_signature");
  int hasParameters = trailerFlag("method_parameters");
  int hasThrows = trailerFlag("checked_exceptions");
  int hasHandlers = trailerFlag("exception_table");
};

const Structs& structs() {
  static const Structs instance;
  return instance;
}

/// The elements of an Array<u2>, which may be null.
std::span<const uint16_t> elementsOf(Address array) {
  if (!array) return {};
  return {reinterpret_cast<const uint16_t*>(array + structs().arrayData), static_cast<size_t>(read<int>(array))};
}

/// A ConstMethod ends in optional parts, which can only be found backwards: each table stands before its length.
class Trailer {
 public:
  explicit Trailer(Address method) : flags_(read<uint16_t>(method, structs().flags)) {
    const size_t annotations = std::popcount(static_cast<unsigned>(flags_ & structs().hasAnnotations));
    at_ = reinterpret_cast<const uint16_t*>(method +
                                            ((read<int>(method, structs().words) - annotations) * sizeof(void*)));
    if ((flags_ & structs().hasSignature) != 0) --at_;
  }

  std::vector<std::span<const uint16_t>> takeTable(int flag, size_t columns) {
    if ((flags_ & flag) == 0) return {};
    const size_t count = *--at_;
    at_ -= count * columns;
    std::vector<std::span<const uint16_t>> rows;
    rows.reserve(count);
    for (size_t row = 0; row < count; ++row) rows.emplace_back(at_ + (row * columns), columns);
    return rows;
  }

 private:
  int flags_;
  const uint16_t* at_;
};

std::vector<LineNumber> readLines(jmethodID method) {
  JvmtiMemory<jvmtiLineNumberEntry> table;
  const jvmtiError error = jvmti()->GetLineNumberTable(method, &table.count, &table.data);
  if (error != JVMTI_ERROR_ABSENT_INFORMATION) check(error, "GetLineNumberTable");
  std::vector<LineNumber> lines;
  for (const jvmtiLineNumberEntry& entry : table.items()) {
    lines.push_back({static_cast<uint16_t>(entry.start_location), static_cast<uint16_t>(entry.line_number)});
  }
  return lines;
}

/// The array starts with each method's position in it, in two halves.
std::vector<BootstrapMethod> readBootstrapMethods(Address klass) {
  const auto pool = read<Address>(klass, structs().constants);
  const auto operands = elementsOf(read<Address>(pool, structs().operands));
  auto position = [&](size_t index) { return operands[2 * index] | size_t{operands[(2 * index) + 1]} << 16; };
  std::vector<BootstrapMethod> methods;
  for (size_t index = 0; !operands.empty() && index < position(0) / 2; ++index) {
    const auto entry = operands.subspan(position(index));
    const auto arguments = entry.subspan(2, entry[1]);
    methods.push_back({entry[0], {arguments.begin(), arguments.end()}});
  }
  return methods;
}

}  // namespace

ClassConstants readConstants(jclass mirror, Address klass) {
  jint entries = 0;
  JvmtiMemory<unsigned char> bytes;
  check(jvmti()->GetConstantPool(mirror, &entries, &bytes.count, &bytes.data), "GetConstantPool");
  ByteReader reader(bytes.items());
  return {ConstantPool(reader, static_cast<uint16_t>(entries)), readBootstrapMethods(klass)};
}

MethodBody readBody(jmethodID method) {
  MethodBody body;
  JvmtiMemory<unsigned char> bytes;
  check(jvmti()->GetBytecodes(method, &bytes.count, &bytes.data), "GetBytecodes");
  body.bytes.assign(bytes.items().begin(), bytes.items().end());
  body.lines = readLines(method);

  const Address constMethod = vm::constMethodOf(method);
  if (read<uint16_t>(constMethod, structs().codeSize) != bytes.count)
    throw JvmError("a method changed while it was read");
  body.maxStack = read<uint16_t>(constMethod, structs().maxStack);
  body.maxLocals = read<uint16_t>(constMethod, structs().maxLocals);

  Trailer trailer(constMethod);
  trailer.takeTable(structs().hasParameters, 2);
  trailer.takeTable(structs().hasThrows, 1);
  for (const auto row : trailer.takeTable(structs().hasHandlers, 4))
    body.handlers.push_back({row[0], row[1], row[2], row[3]});
  return body;
}

}  // namespace sunda::jni
