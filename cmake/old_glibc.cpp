// What Sunda, LLVM and libstdc++ use of glibc that 2.28 lacks, in terms of what it has. These definitions are hidden,
// so nothing else in the process sees them.
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <ctime>
#include <span>

namespace {

/// For the older functions, which know only the wall clock.
timespec onWallClock(clockid_t clock, const timespec& deadline) {
  constexpr int64_t kSecond = 1'000'000'000;
  timespec now{};
  timespec wall{};
  clock_gettime(clock, &now);
  clock_gettime(CLOCK_REALTIME, &wall);
  const int64_t nanos = kSecond + wall.tv_nsec + deadline.tv_nsec - now.tv_nsec;
  return {wall.tv_sec - 1 + (deadline.tv_sec - now.tv_sec) + nanos / kSecond, nanos % kSecond};
}

template <class Function>
Function* ofThisGlibc(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int statAt(const char* path, struct stat* result, int flags) {
  return static_cast<int>(syscall(SYS_newfstatat, AT_FDCWD, path, result, flags));
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, readability-inconsistent-*): glibc's names
extern "C" {

/// Zero is always safe: libstdc++ then counts references with atomics.
char __libc_single_threaded = 0;

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
  static auto* const real = ofThisGlibc<decltype(pthread_cond_clockwait)>("pthread_cond_clockwait");
  if (real) return real(condition, mutex, clock, deadline);
  const timespec wall = onWallClock(clock, *deadline);
  return pthread_cond_timedwait(condition, mutex, &wall);
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* deadline) noexcept {
  static auto* const real = ofThisGlibc<decltype(pthread_mutex_clocklock)>("pthread_mutex_clocklock");
  if (real) return real(mutex, clock, deadline);
  const timespec wall = onWallClock(clock, *deadline);
  return pthread_mutex_timedlock(mutex, &wall);
}

int stat(const char* path, struct stat* result) noexcept { return statAt(path, result, 0); }
int lstat(const char* path, struct stat* result) noexcept { return statAt(path, result, AT_SYMLINK_NOFOLLOW); }
int fstat(int file, struct stat* result) noexcept { return static_cast<int>(syscall(SYS_fstat, file, result)); }
int fstat64(int file, struct stat64* result) noexcept { return static_cast<int>(syscall(SYS_fstat, file, result)); }

/// Only LLVM's timers ask, and Sunda starts none.
struct mallinfo2 mallinfo2() noexcept { return {}; }

/// For the names of temporary files, which need not be secret.
uint32_t arc4random() noexcept {
  uint32_t bits = 0;
  return getentropy(&bits, sizeof bits) == 0 ? bits : static_cast<uint32_t>(__builtin_ia32_rdtsc());
}

// The older versions give the same values, and differ only in how they report errors.
__asm__(".symver oldExp, exp@GLIBC_2.2.5");
__asm__(".symver oldExp2, exp2@GLIBC_2.2.5");
__asm__(".symver oldLog, log@GLIBC_2.2.5");
__asm__(".symver oldLog2, log2@GLIBC_2.2.5");
__asm__(".symver oldPow, pow@GLIBC_2.2.5");
double oldExp(double), oldExp2(double), oldLog(double), oldLog2(double), oldPow(double, double);
double exp(double x) { return oldExp(x); }
double exp2(double x) { return oldExp2(x); }
double log(double x) { return oldLog(x); }
double log2(double x) { return oldLog2(x); }
double pow(double x, double y) { return oldPow(x, y); }

// Before 2.34 a program passed glibc the function that runs its static constructors. Later ones still take it.
using Main = int(int, char**, char**);
using Constructor = void(int, char**, char**);
[[gnu::visibility("hidden")]] extern Constructor *const __init_array_start, *const __init_array_end;
__asm__(".symver oldStartMain, __libc_start_main@GLIBC_2.2.5");
int oldStartMain(Main*, int, char**, Constructor*, void (*)(), void (*)(), void*);

int __libc_start_main(Main* main, int count, char** words, Constructor* /*none*/, void (*finish)(),
                      void (*finishLoader)(), void* stackEnd) {
  const auto construct = [](int count, char** words, char** environment) {
    for (Constructor* each : std::span(&__init_array_start, &__init_array_end)) each(count, words, environment);
  };
  return oldStartMain(main, count, words, construct, finish, finishLoader, stackEnd);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, readability-inconsistent-*)
