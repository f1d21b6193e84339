#include "state/state_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "model/failure.h"

namespace millrace {
namespace {

constexpr std::string_view marks_folder = "marks";

}  // namespace

File lock_folder(const std::filesystem::path& folder, const std::string& user, const std::string& alternative) {
  create_folder(folder);
  File lock(folder / "lock", O_RDWR | O_CREAT);
  // A process that has just been killed holds on for a moment.
  constexpr int attempts = 50;
  for (int attempt = 1; !lock.try_lock(); ++attempt) {
    if (attempt == attempts) {
      throw Failure(Fault::environment,
                    fmt::format("{} is already running: process {} holds the lock on {}", user,
                                read_text_file(lock.path(), 1024), folder.string()),
                    "stop that process first, or " + alternative);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  const std::string process = std::to_string(::getpid());
  lock.write(process);
  lock.truncate(process.size());
  return lock;
}

StateFolder::StateFolder(const std::filesystem::path& path, const std::string& job)
    : path_(path),
      lock_(lock_folder(path, "the job " + job, "give this job another job.name")),
      marks_(path / marks_folder, job) {}

std::filesystem::path StateFolder::default_path(const std::filesystem::path& job_file, const std::string& job) {
  std::string name;
  for (const char c : job) {
    const auto byte = static_cast<unsigned char>(c);
    const bool special = c == '/' || c == '%' || byte < ' ' || (c == '.' && name.empty());
    name += special ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return job_file.parent_path() / ".millrace" / name;
}

Marks StateFolder::peek(const std::filesystem::path& path, const std::string& job) {
  return MarkStore::peek(path / marks_folder, job);
}

}  // namespace millrace
