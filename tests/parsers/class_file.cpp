// Any bytes, as a class file and as a method's code, are read or refused with MalformedClass.
#include "bytecode/class_file.h"

#include <cstdlib>

#include "bytecode/class_patch.h"

namespace {

using namespace sunda;
using Bytes = std::span<const uint8_t>;

template <class Read>
bool accepted(const Read& read) {
  try {
    read();
    return true;
  } catch (const MalformedClass&) {
    return false;
  }
}

void readConstants(Bytes bytes) {
  ByteReader reader(bytes);
  const ClassHeader header(reader);
  for (uint16_t index = 0; index < header.pool.count(); index++) {
    accepted([&] { static_cast<void>(header.pool.constant(index)); });
  }
}

void readCode(Bytes bytes) {
  uint32_t position = 0;
  for (const Bytecode& bytecode : decode(bytes)) {
    if (bytecode.bci != position || bytecode.next <= position || bytecode.next > bytes.size()) std::abort();
    position = bytecode.next;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
  const Bytes bytes(data, size);
  const Redirection redirection{"main", "parallel", "Hook"};
  std::vector<uint8_t> patched;
  accepted([&] { readConstants(bytes); });
  accepted([&] { readCode(bytes); });
  if (accepted([&] { patched = redirectCalls(bytes, {&redirection, 1}); }) &&
      !accepted([&] { readConstants(patched); }))
    std::abort();
  return 0;
}
