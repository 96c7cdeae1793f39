#include "tools.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <hsa/hsa.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>

#include "kernel/launch.h"

namespace sunda::hsail::test {
namespace {

/// What a kernel built by gccbrig takes; its launcher fills in all but the packet and the arguments.
struct LaunchData {
  const hsa_kernel_dispatch_packet_t* packet = nullptr;
  std::array<uint64_t, 12> launchersOwn{};
  const void* arguments = nullptr;
};

}  // namespace

Library::Library(std::string_view source, const char* sourceName, const char* command) {
  llvm::SmallString<64> name;
  if (llvm::sys::fs::createUniqueDirectory("sunda-hsail", name)) throw std::runtime_error("no temporary folder");
  const auto remove = llvm::make_scope_exit([&] { static_cast<void>(llvm::sys::fs::remove_directories(name)); });
  const std::string folder(name);
  std::ofstream(folder + "/" + sourceName, std::ios::binary) << source;

  std::string quoted;
  for (const char letter : folder) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  if (std::system(fmt::format("cd '{}' && ({}) >&2", quoted, command).c_str()) != 0) {
    throw std::runtime_error(fmt::format("failed: {}", command));
  }
  void* handle = dlopen((folder + "/kernel.so").c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  handle_.reset(handle, dlclose);
}

Library Library::fromHsail(std::string_view text) {
  // GCC's HSAIL runtime uses the maths library without saying so.
  return {text, "kernel.hsail",
          "HSAILasm kernel.hsail -o kernel.brig && "
          "gccbrig-11 -O1 -ffp-contract=off -fPIC -shared kernel.brig -o kernel.so -Wl,--no-as-needed -lm"};
}

Library Library::fromHostObject(std::string_view object) {
  return {object, "kernel.o", "gcc-11 -shared kernel.o -o kernel.so -lm"};
}

void* Library::find(const char* name) const {
  void* symbol = dlsym(handle_.get(), name);
  if (symbol == nullptr) throw std::runtime_error(dlerror());
  return symbol;
}

void Library::launch(const char* name, uint32_t threads, std::span<const uint64_t> arguments) const {
  const hsa_kernel_dispatch_packet_t packet{.setup = 1,
                                            .workgroup_size_x = kBlockThreads,
                                            .workgroup_size_y = 1,
                                            .workgroup_size_z = 1,
                                            .grid_size_x = threads,
                                            .grid_size_y = 1,
                                            .grid_size_z = 1,
                                            .private_segment_size = kCallStackBytes};
  LaunchData data{.packet = &packet, .arguments = arguments.data()};
  reinterpret_cast<void (*)(LaunchData*, void* groupSegment)>(find(name))(&data, nullptr);
}

}  // namespace sunda::hsail::test
