#pragma once

#include <filesystem>
#include <string>

#include "model/file.h"
#include "state/mark_store.h"

namespace millrace {

/// Creates the folder if need be, and holds its lock. If another process does, the Failure names `user` and offers
/// `alternative`.
File lock_folder(const std::filesystem::path& folder, const std::string& user, const std::string& alternative);

/// A job's state folder, held by this process alone.
class StateFolder {
 public:
  /// Creates it if need be. Throws if another process holds it.
  StateFolder(const std::filesystem::path& path, const std::string& job);

  /// `.millrace/NAME` beside the job file, with anything in the name that is special in a path escaped.
  static std::filesystem::path default_path(const std::filesystem::path& job_file, const std::string& job);
  /// The marks in a folder that may be missing or in use. Writes nothing.
  static Marks peek(const std::filesystem::path& path, const std::string& job);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  MarkStore& marks() { return marks_; }

 private:
  std::filesystem::path path_;
  File lock_;
  MarkStore marks_;
};

}  // namespace millrace
