#pragma once

#include <filesystem>
#include <vector>

namespace millrace {

/// Says which files lie in some folders, wherever links and `..` lead at that moment.
class PathFence {
 public:
  enum class Verdict : uint8_t { inside, outside, reserved };

  /// All are absolute. `reserved` are files and folders that stay out of reach even inside `folders`.
  PathFence(std::vector<std::filesystem::path> folders, std::vector<std::filesystem::path> reserved);

  /// The file need not exist.
  [[nodiscard]] Verdict judge(const std::filesystem::path& absolute) const;
  [[nodiscard]] const std::vector<std::filesystem::path>& folders() const { return folders_; }

 private:
  /// These take a path without links or `..`.
  [[nodiscard]] bool leads_to_a_folder(const std::filesystem::path& real) const;
  [[nodiscard]] Verdict judge_real(const std::filesystem::path& real) const;

  std::vector<std::filesystem::path> folders_;
  std::vector<std::filesystem::path> reserved_;
};

}  // namespace millrace
