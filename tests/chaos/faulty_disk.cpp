// A disk that can fill up and lose what was not synced, for the folder that MILLRACE_DISK names. The linker sends the
// program's calls here, RocksDB's too. tests/chaos/disk.py is the other half.

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string>

// NOLINTBEGIN(readability-identifier-naming): the linker chooses these names.
extern "C" {
ssize_t __real_write(int descriptor, const void* bytes, size_t size);
int __real_fsync(int descriptor);
}

namespace {

const char* const disk = std::getenv("MILLRACE_DISK");

bool is_full_for(int descriptor) {
  struct stat file{};
  return disk != nullptr && descriptor > STDERR_FILENO && fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) &&
         access(fmt::format("{}/full", disk).c_str(), F_OK) == 0;
}

}  // namespace

extern "C" ssize_t __wrap_write(int descriptor, const void* bytes, size_t size) {
  if (!is_full_for(descriptor)) return __real_write(descriptor, bytes, size);
  // The last block takes a part of the write.
  constexpr off_t block = 64;
  const off_t room = (block - lseek(descriptor, 0, SEEK_CUR) % block) % block;
  if (room > 0) return __real_write(descriptor, bytes, std::min(size, static_cast<size_t>(room)));
  errno = ENOSPC;
  return -1;
}

/// Notes how much of the file is safe, instead of waiting for a real disk.
extern "C" int __wrap_fsync(int descriptor) {
  if (disk == nullptr) return __real_fsync(descriptor);
  static const int notes =
      open(fmt::format("{}/synced", disk).c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, DEFFILEMODE);
  struct stat file{};
  if (fstat(descriptor, &file) != 0) return -1;
  const std::string note = fmt::format("{} {}\n", file.st_ino, file.st_size);
  return __real_write(notes, note.data(), note.size()) < 0 ? -1 : 0;
}

extern "C" int __wrap_fdatasync(int descriptor) {
  return __wrap_fsync(descriptor);
}
// NOLINTEND(readability-identifier-naming)
