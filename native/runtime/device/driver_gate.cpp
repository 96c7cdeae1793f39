#include "runtime/device/driver_gate.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>
#include <vector>

namespace sunda {
namespace {

namespace fs = std::filesystem;

/// What the JDK and the drivers load. None of these keeps anything of the program's until its exit handlers run.
constexpr std::array kSystemLibraries{"linux-vdso.", "ld-linux", "libc.",      "libm.",          "libdl.",
                                      "libpthread.", "librt.",   "libz.",      "libstdc++.",     "libgcc_s.",
                                      "libnss_",     "libcuda.", "libnvidia-", "libhsa-runtime", "libhsakmt.",
                                      "libdrm",      "libelf.",  "libnuma."};

std::atomic<int> threadsInside = 0;
std::atomic<bool> isClosed = false;
std::atomic<void (*)()> closingAction = nullptr;
thread_local int depth = 0;  // A driver's callback may call it again.

bool hasOtherLibraries(std::string_view javaHome) {
  std::vector<fs::path> loaded;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* all) {
        static_cast<std::vector<fs::path>*>(all)->emplace_back(*library->dlpi_name ? library->dlpi_name
                                                                                   : "/proc/self/exe");
        return 0;
      },
      &loaded);
  Dl_info own{};
  dladdr(&threadsInside, &own);
  std::error_code error;
  const std::string jdk = fs::canonical(javaHome, error) / "";
  return error || std::ranges::any_of(loaded, [&](const fs::path& path) {
           const auto isNamed = [name = path.filename().string()](const char* start) {
             return name.starts_with(start);
           };
           if (std::ranges::any_of(kSystemLibraries, isNamed) || fs::equivalent(path, own.dli_fname, error))
             return false;
           return !fs::canonical(path, error).string().starts_with(jdk);
         });
}

void skipOtherHandlers(int status, void* /*argument*/) {
  if (threadsInside == 0) return;
  (void)std::fflush(nullptr);  // As exit does, which reports no failure either.
  _exit(status);
}

}  // namespace

DriverCall::DriverCall() {
  if (depth++ > 0) return;
  threadsInside++;
  if (!isClosed) return;
  threadsInside--;
  for (;;) pause();
}

DriverCall::~DriverCall() {
  if (--depth == 0) threadsInside--;
}

void atDriverGateClosing(void (*action)()) { closingAction = action; }

void closeDriverGate(std::string_view javaHome) {
  isClosed = true;
  // The handler that is registered last runs first.
  if (threadsInside > 0 && (hasOtherLibraries(javaHome) || on_exit(skipOtherHandlers, nullptr) != 0)) {
    while (threadsInside > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (const auto action = closingAction.load()) action();
}

}  // namespace sunda
