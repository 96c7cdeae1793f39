// What is mapped at an address, and files that are kept from changing while a slice reads their mappings.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "runtime/support/range.h"

namespace sunda {

struct Mapping {
  Range addresses;
  bool isWritable = false;
  uint64_t inode = 0;  ///< Zero for anonymous memory.
  uint64_t device = 0;
  uint64_t offset = 0;  ///< In the file, of its first address.
};

/// The readable one that holds the address, joined with the anonymous ones that follow an anonymous one. Nothing if
/// there is none, or Linux is older than 6.11.
[[nodiscard]] std::optional<Mapping> mappingAt(uint64_t address);

/// Copies up to the first page that cannot be read, without a signal, and tells how many bytes that was.
[[nodiscard]] uint64_t copyReadable(Range from, std::byte* to);

/// Whether reading these addresses of a file would have to wait for a disk.
[[nodiscard]] bool isOnDisk(Range addresses);

/// While it lives, whoever opens the file for writing or truncates it has to wait.
class FileLease {
 public:
  /// Null if the file is open for writing, has been deleted or cut short, or belongs to another user.
  [[nodiscard]] static std::unique_ptr<FileLease> take(const Mapping& mapping, Range addresses);
  /// A number that changes whenever these pages may have, if they lie within a lease.
  [[nodiscard]] static std::optional<uint64_t> versionOf(Range pages);

  FileLease(const FileLease&) = delete;
  FileLease& operator=(const FileLease&) = delete;
  ~FileLease();

  /// As `isOnDisk`, but what has once been in memory is not looked at again.
  [[nodiscard]] bool needsDisk() const;

 private:
  struct File;
  struct Files;

  FileLease(File& file, Range pages) : file_(file), pages_(pages) {}
  [[nodiscard]] static Files& files();

  File& file_;
  Range pages_;
};

}  // namespace sunda
