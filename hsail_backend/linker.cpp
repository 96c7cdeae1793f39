#include "hsa/linker.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <lld/Common/CommonLinkerContext.h>
#include <lld/Common/Driver.h>
#include <llvm/Support/FileSystem.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <future>

#include "codegen/codegen.h"
#include "kernel/profile.h"

LLD_HAS_DRIVER(elf)

// lld starts every target that LLVM was built with, which would bring 40 MB of unused back ends into the agent.
#define SUNDA_ABSENT(name)                   \
  extern "C" {                               \
  void LLVMInitialize##name##TargetInfo() {} \
  void LLVMInitialize##name##Target() {}     \
  void LLVMInitialize##name##TargetMC() {}   \
  void LLVMInitialize##name##AsmPrinter() {} \
  void LLVMInitialize##name##AsmParser() {}  \
  }
SUNDA_ABSENT_TARGETS

namespace sunda::hsa {
namespace {

int checked(int result, const char* call) {
  if (result < 0) throw Declined(fmt::format("cannot link a code object: {}: {}", call, std::strerror(errno)));
  return result;
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  [[nodiscard]] std::string path() const { return fmt::format("/proc/self/fd/{}", number_); }

  void write(std::string_view bytes) const {
    while (!bytes.empty()) {
      bytes.remove_prefix(checked(static_cast<int>(::write(number_, bytes.data(), bytes.size())), "write"));
    }
  }

  [[nodiscard]] std::string readToEnd() const {
    llvm::SmallVector<char> bytes;
    if (llvm::Error error = llvm::sys::fs::readNativeFileToEOF(number_, bytes)) {
      throw Declined("cannot read a code object from lld: " + llvm::toString(std::move(error)));
    }
    return {bytes.begin(), bytes.end()};
  }

 private:
  int number_;
};

void runLld(const std::string& input, const std::string& output) {
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  const std::array arguments{"ld.lld", "-shared", "--no-undefined", "--threads=1", "-o", output.c_str(), input.c_str()};
  const bool linked = lld::elf::link(arguments, stream, stream, /*exitEarly=*/false, /*disableOutput=*/false);
  lld::CommonLinkerContext::destroy();
  if (!linked) throw Declined("cannot link a code object: " + llvm::StringRef(messages).split('\n').first.str());
}

}  // namespace

std::string link(std::string_view relocatable) {
  const Descriptor input(checked(memfd_create("sunda-kernel", MFD_CLOEXEC), "memfd_create"));
  input.write(relocatable);

  // For a regular file, lld would install signal handlers to delete it, in place of the JVM's. So it gets a pipe.
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe2");
  const Descriptor reading(ends[0]);
  std::future<std::string> codeObject;
  {
    const Descriptor writing(ends[1]);
    codeObject = std::async(std::launch::async, [&] { return reading.readToEnd(); });
    codegen::onCompilerThread([&] { runLld(input.path(), writing.path()); });
  }
  return codeObject.get();
}

}  // namespace sunda::hsa
