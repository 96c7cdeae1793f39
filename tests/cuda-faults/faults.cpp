// Preloaded, this stands between Sunda and NVIDIA's driver. With CUDA_FAULT=NAME:N, the Nth call of that function
// fails without reaching the driver. Without it, the number of calls of each is printed at exit.
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

namespace {

/// All of the driver's parameters are words, and a function ignores those beyond its own.
using Words = std::array<uint64_t, 5>;
using Function = int (*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, Words);

constexpr int kUnknownError = 999;

struct Entry {
  const char* name = nullptr;
  Function real = nullptr;
  std::atomic<uint64_t> calls = 0;
};

std::array<Entry, 96> entries;
std::atomic<size_t> used = 0;

const char* fault() { return std::getenv("CUDA_FAULT"); }  // NOLINT(concurrency-mt-unsafe): nothing sets any

template <size_t number>
int forward(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, Words more) {
  Entry& entry = entries[number];
  const std::string call = std::string(entry.name) + ":" + std::to_string(++entry.calls);
  if (!fault() || call != fault()) return entry.real(a, b, c, d, e, f, more);
  static_cast<void>(std::fprintf(stderr, "injected %s\n", call.c_str()));
  return kUnknownError;
}

template <size_t... numbers>
constexpr std::array<Function, sizeof...(numbers)> forwarders(std::index_sequence<numbers...> /*all*/) {
  return {forward<numbers>...};
}

[[gnu::destructor]] void printCalls() {
  for (size_t i = 0; i < used && !fault(); i++) {
    static_cast<void>(std::fprintf(stderr, "called %s:%lu\n", entries[i].name, entries[i].calls.load()));
  }
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void* dlsym(void* handle, const char* name) noexcept {
  static const auto real = reinterpret_cast<void* (*)(void*, const char*)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
  void* found = real(handle, name);
  Dl_info caller{};
  if (!found || !std::string_view(name).starts_with("cu") || dladdr(__builtin_return_address(0), &caller) == 0 ||
      !std::string_view(caller.dli_fname).ends_with("libsunda.so")) {
    return found;
  }
  const size_t number = used++;
  entries.at(number).name = name;
  entries.at(number).real = reinterpret_cast<Function>(found);
  return reinterpret_cast<void*>(forwarders(std::make_index_sequence<entries.size()>()).at(number));
}
