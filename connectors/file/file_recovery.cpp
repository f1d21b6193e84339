#include "connectors/file/file_recovery.h"

#include <fmt/core.h>
#include <libdeflate.h>

#include <algorithm>
#include <array>

#include "connectors/file/own_records.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {

FileState FileState::of(File& file, uint64_t length, bool closed) {
  std::array<char, 256> last{};
  const size_t count = std::min<uint64_t>(length, last.size());
  file.seek(length - count);
  return {length, libdeflate_crc32(0, last.data(), file.read(last.data(), count)), closed};
}

std::string FileState::encode() const {
  return fmt::format("{} {} {}", length, checksum, closed ? "closed" : "open");
}

std::optional<FileState> FileState::decode(std::string_view stored) {
  const std::vector<std::string_view> fields = split(stored, ' ');
  if (fields.size() != 3) return std::nullopt;
  const auto length = parse_number<uint64_t>(fields[0]);
  const auto checksum = parse_number<uint32_t>(fields[1]);
  if (!length || !checksum || (fields[2] != "open" && fields[2] != "closed")) return std::nullopt;
  return FileState{*length, *checksum, fields[2] == "closed"};
}

uint64_t length_to_keep(File& file, const MarkHead& head) {
  const uint64_t size = file.size();
  if (head.sink_state.empty()) return size;
  const std::optional<FileState> state = FileState::decode(head.sink_state);
  if (!state) {
    throw Failure(
        Fault::blocked, fmt::format("the stored length of {} is damaged", file.path().string()),
        "restore the state folder; or, to go on in the file as it is, run `millrace state set` with no position");
  }
  if (size < state->length || FileState::of(file, state->length, false).checksum != state->checksum) {
    throw Failure(Fault::blocked,
                  fmt::format("{} no longer holds the {} bytes that the job has committed: it was shortened, replaced "
                              "or edited",
                              file.path().string(), state->length),
                  "put the file back; or, to go on in the file as it is, run `millrace state set` with no position");
  }
  if (size == state->length) return size;
  if (state->closed) {
    if (!holds_record_start(file, state->length)) return size;
    throw Failure(Fault::blocked,
                  fmt::format("{} has records after byte {}, of which the job's state knows nothing",
                              file.path().string(), state->length),
                  fmt::format("if the state is an older copy, run `truncate -s {}` on the file; if another job wrote "
                              "them, run `millrace state set` with no position",
                              state->length));
  }
  const std::optional<uint64_t> foreign = first_foreign_line(file, state->length, head.next_ordinal);
  if (!foreign) return state->length;
  if (*foreign == state->length && !holds_record_start(file, state->length)) return size;
  throw Failure(Fault::blocked,
                fmt::format("{} has uncommitted records after byte {}, and among them, from byte {}, text that the job "
                            "did not write",
                            file.path().string(), state->length, *foreign),
                fmt::format("save what you need of that, then run `truncate -s {}` on the file", state->length));
}

}  // namespace millrace
