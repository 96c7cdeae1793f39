#include <catch2/catch.hpp>
#include <csignal>
#include <vector>

#include "gpu.h"
#include "hsa/isa.h"
#include "hsa/linker.h"
#include "runtime/device/copy_kernel.h"

using namespace sunda;
using namespace sunda::hsa;
using Catch::Contains;

namespace {

std::vector<void (*)(int)> signalHandlers() {
  std::vector<void (*)(int)> handlers;
  for (int number = 1; number < SIGRTMIN; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

}  // namespace

TEST_CASE("linking leaves every signal handler alone", "[linker]") {
  const auto before = signalHandlers();
  CHECK(readMetadata(link(test::relocatableKernels())).kernels.contains("increment"));
  CHECK(signalHandlers() == before);
}

TEST_CASE("lld's complaint is passed on, and it works again afterwards", "[linker]") {
  CHECK_THROWS_WITH(link("not an object"), Contains("cannot link a code object"));
  CHECK_NOTHROW(link(test::relocatableKernels()));
}

TEST_CASE("a kernel that takes too long to optimise is declined", "[linker]") {
  codegen::Target target = targetFor("amdgcn-amd-amdhsa--gfx1030", 32);
  target.compileTime = {};
  CHECK_THROWS_WITH(codegen::compileIr(moveKernelIr(), target), "optimising the kernel takes over 0 s");
}

TEST_CASE("a truncated code object is refused before the runtime sees it", "[linker]") {
  CHECK_THROWS_AS(readMetadata(link(test::relocatableKernels()).substr(0, 700)), Declined);
}

TEST_CASE("code is made for exactly the ISA that the runtime names", "[linker]") {
  const auto [name, lanes] = GENERATE(table<std::string, uint32_t>({{"gfx90a:sramecc+:xnack-", 64},
                                                                    {"gfx942:sramecc+:xnack+", 64},
                                                                    {"gfx1030", 32},
                                                                    {"gfx1100", 32},
                                                                    {"gfx1151", 32}}));
  const std::string isa = "amdgcn-amd-amdhsa--" + name;
  const Metadata metadata = readMetadata(link(codegen::compileIr(moveKernelIr(), targetFor(isa, lanes))));
  CHECK(metadata.isa == isa);
  const KernelMetadata& kernel = metadata.kernels.at(kMoveEntry);
  CHECK(kernel.wavefrontThreads == lanes);
  CHECK(kernel.argumentBytes == sizeof(MoveList));
  CHECK_FALSE(kernel.hasHiddenArguments);
}

TEST_CASE("an ISA that LLVM lacks is named", "[linker]") {
  CHECK_THROWS_WITH(targetFor("amdgcn-amd-amdhsa--gfx9999:xnack-", 64),
                    Contains("cannot generate code for") && Contains("gfx9999"));
  CHECK_THROWS_AS(targetFor("", 64), DeviceError);
}
