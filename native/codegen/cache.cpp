#include "codegen/cache.h"

#include <elf.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <unistd.h>

#include <span>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the linker chooses this name
extern "C" __attribute__((visibility("hidden"))) Elf64_Ehdr __ehdr_start;

namespace sunda::codegen {
namespace {

namespace fs = llvm::sys::fs;

constexpr uint64_t kMostBytes = 256 << 20;
constexpr size_t kDigestLength = 64;

std::string digestOf(std::initializer_list<std::string_view> parts) {
  llvm::BLAKE3 hash;
  for (const std::string_view part : parts) hash.update(part);
  return llvm::toHex(hash.final(), true);
}

/// The linker's hash of the library that this code is in, and so of the whole compiler. Empty if there is none.
std::string_view buildId() {
  const auto* const base = reinterpret_cast<const char*>(&__ehdr_start);
  const std::span segments(reinterpret_cast<const Elf64_Phdr*>(base + __ehdr_start.e_phoff), __ehdr_start.e_phnum);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    // Notes lie in the first loaded segment, which begins with the file's header.
    for (size_t at = segment.p_offset; at < segment.p_offset + segment.p_filesz;) {
      const auto& note = *reinterpret_cast<const Elf64_Nhdr*>(base + at);
      const size_t value = llvm::alignTo(at + sizeof note + note.n_namesz, segment.p_align);
      if (note.n_type == NT_GNU_BUILD_ID) return {base + value, note.n_descsz};
      at = llvm::alignTo(value + note.n_descsz, segment.p_align);
    }
  }
  return {};
}

}  // namespace

Cache::Cache(std::string folder) : folder_(buildId().empty() ? "" : std::move(folder)) {}

Cache& Cache::shared() {
  static Cache cache;
  return cache;
}

// What is loaded from it runs in this process, so nobody else may have been able to write it.
bool Cache::isPrivate() const {
  fs::file_status status;
  return !folder_.empty() && !fs::status(folder_, status) && status.getUser() == geteuid() &&
         (status.permissions() & (fs::group_write | fs::others_write)) == fs::no_perms;
}

// LLVM prunes only files with this prefix, so the folder may hold others.
std::string Cache::pathOf(std::string_view input) const {
  return folder_ + "/llvmcache-" + digestOf({buildId(), LLVM_VERSION_STRING " ", input});
}

std::optional<std::string> Cache::find(std::string_view input) const {
  if (!isPrivate()) return std::nullopt;
  const auto file = llvm::MemoryBuffer::getFile(pathOf(input), false, false, true);
  if (!file) return std::nullopt;
  const llvm::StringRef bytes = (*file)->getBuffer();
  const llvm::StringRef code = bytes.substr(kDigestLength);
  return bytes.take_front(kDigestLength) == digestOf({input, code}) ? std::optional(code.str()) : std::nullopt;
}

void Cache::keep(std::string_view input, std::string_view code) const {
  if (folder_.empty() || fs::create_directories(folder_, true, fs::owner_all) || !isPrivate()) return;
  const std::string path = pathOf(input);
  int descriptor = -1;
  llvm::SmallString<0> unfinished;
  if (fs::createUniqueFile(path + ".%%%%%%", descriptor, unfinished, fs::OF_None, fs::owner_read | fs::owner_write))
    return;
  llvm::raw_fd_ostream stream(descriptor, true);
  stream << digestOf({input, code}) << code;
  stream.close();
  if (stream.has_error() || fs::rename(unfinished, path)) unlink(unfinished.c_str());
  stream.clear_error();

  llvm::CachePruningPolicy policy;
  policy.MaxSizeBytes = kMostBytes;
  policy.Expiration = std::chrono::days(30);
  // LLVM's error is fatal if it cannot tell the free space.
  if (fs::disk_space(folder_)) llvm::pruneCache(folder_, policy);
}

}  // namespace sunda::codegen
