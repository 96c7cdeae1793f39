#include "jni/support/library_image.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <mutex>
#include <span>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker chooses these names
extern "C" __attribute__((visibility("hidden"))) Elf64_Ehdr __ehdr_start;
using Constructor = void();
extern "C" __attribute__((visibility("hidden"))) Constructor *const sunda_llvm_constructors,
    *const sunda_llvm_constructors_end;

/// No static object of this library is ever destroyed. The JVM exits without waiting for daemon threads, and one of
/// them may be in the middle of LLVM, whose options and tables would vanish under it.
extern "C" int __wrap___cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) { return 0; }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace sunda::jni {

void constructLlvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    for (Constructor* each : std::span(&sunda_llvm_constructors, &sunda_llvm_constructors_end)) each();
  });
}

void releaseLoadedPages() {
  auto* const base = reinterpret_cast<char*>(&__ehdr_start);
  const auto page = static_cast<size_t>(getpagesize());
  const auto* const first = reinterpret_cast<const Elf64_Phdr*>(base + __ehdr_start.e_phoff);
  for (const Elf64_Phdr& segment : std::span(first, __ehdr_start.e_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    const size_t start = (segment.p_vaddr + page - 1) / page * page;
    const size_t end = (segment.p_vaddr + segment.p_memsz) / page * page;
    // Advice only: where it is refused, as for locked memory, the pages just stay.
    if (start < end) (void)madvise(base + start, end - start, MADV_DONTNEED);
  }
}

}  // namespace sunda::jni
