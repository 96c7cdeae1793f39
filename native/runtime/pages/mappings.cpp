// A read lease is granted only while nobody has the file open for writing, through a mapping either. So between two
// leases the file is unchanged, unless inotify has seen a writer close it, or someone truncate it by name.
#include "runtime/pages/mappings.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <list>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/pages/write_protection.h"

namespace sunda {
namespace {

// Debian 12's headers are older than this.
struct Query {
  static constexpr uint64_t kReadable = 1;
  static constexpr uint64_t kWritable = 2;

  uint64_t size = sizeof(Query);
  uint64_t wanted = kReadable;
  uint64_t address = 0;
  Range addresses;
  uint64_t access = 0;
  uint64_t pageBytes = 0;
  uint64_t offset = 0;
  uint64_t inode = 0;
  uint64_t device = 0;
  uint32_t nameBytes = 0;
  uint32_t buildIdBytes = 0;
  char* name = nullptr;
  char* buildId = nullptr;
};

bool ask(Query& query) {
  static const int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  return ioctl(maps, _IOWR('f', 17, Query), &query) == 0;
}

}  // namespace

std::optional<Mapping> mappingAt(uint64_t address) {
  Query first{.address = address};
  if (!ask(first)) return std::nullopt;
  Mapping mapping{first.addresses, (first.access & Query::kWritable) != 0, first.inode, first.device, first.offset};
  for (Query next{.address = mapping.addresses.end};
       first.inode == 0 && ask(next) && next.inode == 0 && next.access == first.access;
       next = {.address = mapping.addresses.end}) {
    mapping.addresses.end = next.addresses.end;
  }
  return mapping;
}

uint64_t copyReadable(Range from, std::byte* to) {
  for (uint64_t done = 0;;) {
    const iovec source{reinterpret_cast<void*>(from.start + done), from.size() - done};
    const iovec target{to + done, source.iov_len};
    const ssize_t bytes = done < from.size() ? process_vm_readv(getpid(), &target, 1, &source, 1, 0) : 0;
    if (bytes <= 0) return done;
    done += bytes;
  }
}

/// As one mapping shows it.
struct FileLease::File {
  Mapping mapping;
  int descriptor = -1;
  int changes = -1;  ///< An inotify instance.
  uint64_t version = 0;
  uint64_t bytes = 0;
  int leases = 0;
  std::vector<Range> seen;

  [[nodiscard]] bool isShownBy(const Mapping& other) const {
    return other.inode == mapping.inode && other.device == mapping.device &&
           other.addresses.start - other.offset == mapping.addresses.start - mapping.offset;
  }

  /// Closing any descriptor of a file would release the program's own locks on it.
  [[nodiscard]] bool isLocked() const {
    flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  }

  [[nodiscard]] bool hasChanged() const {
    std::array<char, 4096> events;
    bool changed = version == 0;
    while (read(changes, events.data(), events.size()) > 0) changed = true;
    return changed;
  }
};

struct FileLease::Files {
  /// Each takes two descriptors, and one of the user's 128 inotify instances.
  static constexpr size_t kMost = 16;

  std::mutex mutex;
  std::list<File> all;
  uint64_t versions = 0;

  void closeUnmapped() {
    all.remove_if([](const File& file) {
      const auto now = mappingAt(file.mapping.addresses.start);
      if (file.leases > 0 || (now && file.isShownBy(*now)) || file.isLocked()) return false;
      close(file.descriptor);
      close(file.changes);
      return true;
    });
  }

  File* find(const Mapping& mapping) {
    const auto known = std::ranges::find_if(all, [&](const File& file) { return file.isShownBy(mapping); });
    if (known != all.end()) return &*known;
    closeUnmapped();
    std::array<char, PATH_MAX> path{};
    Query query{.address = mapping.addresses.start, .nameBytes = path.size(), .name = path.data()};
    struct stat status{};
    const bool isThatFile = ask(query) && stat(path.data(), &status) == 0 && status.st_ino == mapping.inode;
    if (all.size() == kMost || !isThatFile || !S_ISREG(status.st_mode)) return nullptr;
    File& file = all.emplace_back(File{.mapping = mapping,
                                       .descriptor = open(path.data(), O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                                       .changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK)});
    const std::string own = fmt::format("/proc/self/fd/{}", file.descriptor);
    if (inotify_add_watch(file.changes, own.c_str(), IN_MODIFY | IN_CLOSE_WRITE) < 0)
      close(std::exchange(file.changes, -1));
    return &file;
  }
};

FileLease::Files& FileLease::files() {
  static auto& instance = *new Files;
  return instance;
}

std::unique_ptr<FileLease> FileLease::take(const Mapping& mapping, Range addresses) {
  std::unique_lock lock(files().mutex);
  File* file = mapping.isWritable || addresses.end > mapping.addresses.end ? nullptr : files().find(mapping);
  if (file == nullptr || file->changes < 0) return nullptr;
  // A writer that waits raises a signal, by default one that ends the process. It gets its turn when the last lease
  // ends.
  const bool isLeased = file->leases > 0 ? fcntl(file->descriptor, F_GETLEASE) == F_RDLCK
                                         : fcntl(file->descriptor, F_SETSIG, SIGURG) == 0 &&
                                               fcntl(file->descriptor, F_SETLEASE, F_RDLCK) == 0;
  if (!isLeased) return nullptr;
  file->leases++;
  if (file->hasChanged()) {
    struct stat status{};
    file->bytes = fstat(file->descriptor, &status) == 0 ? status.st_size : 0;
    file->version = ++files().versions;
    file->seen.clear();
  }
  const bool isWhole = addresses.end - mapping.addresses.start + mapping.offset <= file->bytes;
  file->mapping = mapping;
  lock.unlock();
  std::unique_ptr<FileLease> lease(new FileLease(*file, roundOut(addresses, kPageBytes)));
  return isWhole ? std::move(lease) : nullptr;
}

FileLease::~FileLease() {
  const std::lock_guard lock(files().mutex);
  if (--file_.leases == 0) fcntl(file_.descriptor, F_SETLEASE, F_UNLCK);
}

std::optional<uint64_t> FileLease::versionOf(Range pages) {
  const std::lock_guard lock(files().mutex);
  for (const File& file : files().all) {
    if (file.leases > 0 && overlap(file.mapping.addresses, pages) == pages) return file.version;
  }
  return std::nullopt;
}

bool FileLease::needsDisk() const {
  const std::lock_guard lock(files().mutex);
  if (std::ranges::any_of(without({pages_}, file_.seen), isOnDisk)) return true;
  file_.seen = united(file_.seen, {pages_});
  return false;
}

bool isOnDisk(Range addresses) {
  // A disk reads so many in the time for which a collection may wait.
  constexpr ptrdiff_t kFewPages = 256;
  constexpr uint64_t kStep = 4096 * kPageBytes;
  const Range pages = roundOut(addresses, kPageBytes);
  ptrdiff_t absent = 0;
  for (uint64_t at = pages.start; at < pages.end && absent <= kFewPages; at += kStep) {
    std::vector<unsigned char> present(std::min(kStep, pages.end - at) / kPageBytes, 1);
    mincore(reinterpret_cast<void*>(at), present.size() * kPageBytes, present.data());
    absent += std::ranges::count_if(present, [](unsigned char each) { return (each & 1) == 0; });
  }
  return absent > kFewPages;
}

}  // namespace sunda
