#include "state/letter_file.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>
#include <utility>

#include "model/failure.h"
#include "state/digest.h"
#include "state/letter_format.h"

namespace millrace {
namespace {

constexpr std::string_view letters_suffix = ".jsonl";

/// Just after the last line end that lies before `end`, or 0.
uint64_t line_start_before(File& file, uint64_t end) {
  std::array<char, 4096> block{};
  while (end > 0) {
    const uint64_t start = end - std::min<uint64_t>(end, block.size());
    file.seek(start);
    const std::string_view bytes(block.data(), file.read(block.data(), end - start));
    if (const size_t found = bytes.rfind('\n'); found != std::string_view::npos) return start + found + 1;
    end = start;
  }
  return 0;
}

std::optional<uint64_t> ordinal_at(File& file, uint64_t start) {
  std::array<char, letter_head_bytes> head{};
  file.seek(start);
  return ordinal_of_letter({head.data(), file.read(head.data(), head.size())});
}

uint64_t length_before(File& file, uint64_t next_ordinal) {
  uint64_t length = line_start_before(file, file.size());
  for (uint64_t end = length; end > 0;) {
    const uint64_t start = line_start_before(file, end - 1);
    if (start + 1 == end) break;
    // A power cut may leave lines that are no letters among those that were not synced.
    if (const auto ordinal = ordinal_at(file, start)) {
      if (*ordinal < next_ordinal) break;
      length = start;
    }
    end = start;
  }
  return length;
}

void settle(File& file, const MarkHead& resumed) {
  // A lane that has never committed counts from 1 again: these letters are from an earlier one of its name.
  const uint64_t length = length_before(file, resumed.epoch == 0 ? UINT64_MAX : resumed.next_ordinal);
  file.truncate(length);
  if (length > 0 && line_start_before(file, length - 1) != length - 1) file.write("\n");
  file.sync();
}

}  // namespace

std::filesystem::path letter_folder(const std::filesystem::path& state_folder) {
  return state_folder / "dead-letters";
}

std::filesystem::path lane_file(const std::filesystem::path& folder, const std::string& lane, std::string_view suffix) {
  constexpr size_t name_length = 16;
  return folder / digest(lane).substr(0, name_length).append(suffix);
}

LetterFile::LetterFile(const std::filesystem::path& folder, const std::string& lane, const MarkHead& resumed)
    : path_(lane_file(folder, lane, letters_suffix)) {
  if (!std::filesystem::exists(path_)) return;
  try {
    settle(file_.emplace(path_, O_RDWR | O_APPEND), resumed);
  } catch (const Failure& failure) {
    throw failure.fault() == Fault::blocked ? failure.at(path_.string()) : failure;
  }
}

void LetterFile::read_all(const std::filesystem::path& folder, const std::function<void(std::string_view)>& use) {
  if (!std::filesystem::exists(folder)) return;
  const std::set<std::filesystem::path> paths(std::filesystem::directory_iterator(folder), {});
  for (const std::filesystem::path& path : paths) {
    if (path.extension() != letters_suffix) continue;
    std::ifstream file(path, std::ios::binary);
    std::string line;
    // A last line without its end is still being written.
    for (uint64_t number = 1; std::getline(file, line) && !file.eof(); ++number) {
      try {
        if (!line.empty()) use(line);
      } catch (const Failure& failure) {
        throw failure.fault() == Fault::blocked ? failure.at(path.string() + ':' + std::to_string(number)) : failure;
      }
    }
    if (!file.eof()) throw system_failure("read " + path.string());
  }
}

void LetterFile::append(std::string_view letter) {
  constexpr size_t worth_a_write = size_t{256} << 10;
  unwritten_.append(letter).push_back('\n');
  unsynced_ = true;
  if (unwritten_.size() >= worth_a_write) write_out();
}

void LetterFile::sync() {
  if (!unsynced_) return;
  write_out();
  if (file_) file_->sync();
  unsynced_ = false;
}

void LetterFile::write_out() {
  if (!file_) {
    create_folder(path_.parent_path());
    file_.emplace(path_, O_RDWR | O_APPEND | O_CREAT);
    sync_folder(path_.parent_path());
  }
  file_->write(std::exchange(unwritten_, {}));
}

}  // namespace millrace
