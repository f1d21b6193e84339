#include "connectors/file/own_records.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "model/buffer.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr std::string_view record_key = R"({"operation":")";

/// How the records of a format begin, and something that each has further on.
struct RecordShape {
  std::string_view opening;
  std::string_view sign;
};

constexpr std::string_view debezium_source = R"("source":{"version":")";
/// Of every format, since a job's may have been edited after a crash. Only the first two tell their positions.
constexpr auto shapes = std::to_array<RecordShape>({
    {record_key, record_key},
    {R"({"metadata":{"operation":")", record_key},
    {R"({"data":[{)", R"(,"isDdl":)"},
    {R"({"data":null,"database":)", R"(,"isDdl":)"},
    {R"({"schema":{"type":"struct")", debezium_source},
    {R"({"before":)", debezium_source},
    {R"({"source":{"version":")", debezium_source},
    {R"({"database":")", R"(,"data":{)"},
    {R"({"type":"table-)", R"(,"sql":")"},
    {R"({"type":"database-)", R"(,"sql":")"},
});

/// Takes the first of an archive of records.
std::string_view first_record(std::string_view line) {
  return line.substr(line.starts_with('[') ? 1 : 0);
}

bool could_start_record(std::string_view text) {
  text = first_record(text);
  return std::ranges::any_of(shapes, [&](const RecordShape& shape) {
    return text.starts_with(shape.opening) || shape.opening.starts_with(text);
  });
}

/// Null unless the line is a whole record.
const RecordShape* shape_of_line(std::string_view line) {
  if (!line.ends_with(line.starts_with('[') ? "}]" : "}")) return nullptr;
  const auto* const found = std::ranges::find_if(shapes, [&](const RecordShape& shape) {
    return first_record(line).starts_with(shape.opening) && line.find(shape.sign) != std::string_view::npos;
  });
  return found == shapes.end() ? nullptr : found;
}

std::optional<uint64_t> ordinal_in(std::string_view record) {
  constexpr std::string_view key = R"("binlog_position":")";
  constexpr size_t ordinal_digits = 16;
  const size_t found = record.find(key);
  if (found == std::string_view::npos) return std::nullopt;
  return parse_number<uint64_t>(record.substr(found + key.size(), ordinal_digits), 16);
}

/// An archive has several records, and the copied rows among them have none.
uint64_t last_ordinal_in(std::string_view line) {
  uint64_t last = ordinal_in(line).value_or(0);
  for (size_t at = line.find(record_key, 1); at != std::string_view::npos; at = line.find(record_key, at + 1)) {
    const size_t next = line.find(record_key, at + 1);
    last = std::max(last, ordinal_in(line.substr(at, next - at)).value_or(0));
  }
  return last;
}

/// Records that were joined with nothing between them, as a JSON array. A comma that lands in a string does no harm.
std::string as_array(std::string_view records) {
  std::string array = "[";
  for (const char letter : records) {
    if (letter == '{' && array.back() == '}') array += ',';
    array += letter;
  }
  return array + ']';
}

/// Tells whether lines are the records that a lane writes from one ordinal on.
class OwnLines {
 public:
  explicit OwnLines(uint64_t first_ordinal) : least_ordinal_(first_ordinal) {}

  /// `line` must be padded.
  bool accept(std::string_view line) {
    simdjson::dom::element record;
    simdjson::error_code error = parser_.parse(line.data(), line.size(), false).get(record);
    if (error == simdjson::TAPE_ERROR) error = parser_.parse(as_array(line)).get(record);
    // A DECIMAL may have more digits than the parser's numbers hold.
    const RecordShape* const shape = shape_of_line(line);
    if (shape == nullptr || (error != simdjson::SUCCESS && error != simdjson::NUMBER_ERROR)) return false;
    if (shape->sign != record_key) return true;
    // Copied rows have no position.
    if (line.substr(0, 40).find(R"({"operation":"read")") != std::string_view::npos) return true;
    const std::optional<uint64_t> ordinal = ordinal_in(line);
    if (!ordinal || *ordinal < least_ordinal_) return false;
    least_ordinal_ = *ordinal + 1;
    return true;
  }

 private:
  simdjson::dom::parser parser_;
  uint64_t least_ordinal_;
};

}  // namespace

std::optional<uint64_t> first_foreign_line(File& file, uint64_t start, uint64_t first_ordinal) {
  constexpr size_t step = size_t{1} << 20;
  OwnLines own(first_ordinal);
  Buffer text;
  file.seek(start);
  for (size_t got = step; got == step;) {
    const size_t searched = text.size();
    char* const room = text.reserve(step);
    got = file.read(room, step);
    text.commit(room + got);
    size_t line = 0;
    for (size_t end = text.view().find('\n', searched); end != std::string_view::npos;
         end = text.view().find('\n', line)) {
      if (!own.accept(text.view().substr(line, end - line))) return start + line;
      line = end + 1;
    }
    std::memmove(text.data(), text.data() + line, text.size() - line);
    text.truncate(text.size() - line);
    start += line;
    // A power cut can leave zeros where the last writes were to go.
    const std::string_view unfinished = text.view().substr(0, 64);
    if (!could_start_record(unfinished.substr(0, unfinished.find('\0')))) return start;
  }
  return std::nullopt;
}

bool holds_record_start(File& file, uint64_t start) {
  std::ifstream text(file.path(), std::ios::binary);
  text.seekg(static_cast<std::streamoff>(start));
  for (std::string line; std::getline(text, line);) {
    const auto is_inside = [&](const RecordShape& shape) {
      const size_t opening = line.find(shape.opening);
      return opening != std::string::npos && line.find(shape.sign, opening) != std::string::npos;
    };
    if (std::ranges::any_of(shapes, is_inside) || (!line.empty() && could_start_record(line))) return true;
  }
  return false;
}

std::optional<uint64_t> ordinal_after_last_record(File& file) {
  constexpr uint64_t searched_bytes = uint64_t{16} << 20;
  std::string end(std::min(file.size(), searched_bytes), '\0');
  file.seek(file.size() - end.size());
  end.resize(file.read(end.data(), end.size()));
  std::vector<std::string_view> lines = split(end, '\n');
  std::ranges::reverse(lines);
  std::optional<uint64_t> next;
  for (const std::string_view line : lines) {
    // Copied rows have no ordinal, so the search goes on past them.
    if (next.value_or(1) == 1 && shape_of_line(line) != nullptr) next = last_ordinal_in(line) + 1;
  }
  // A last record may be longer than what was searched.
  const bool cut_record = end.size() < file.size() && lines.size() <= 2 && end.ends_with("}\n");
  return !next && cut_record && holds_record_start(file, 0) ? 1 : next;
}

}  // namespace millrace
