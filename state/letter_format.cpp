#include "state/letter_format.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "codecs/text/json_text.h"
#include "codecs/text/time_text.h"
#include "codecs/text/unicode.h"
#include "model/failure.h"
#include "model/json_text.h"
#include "model/text.h"
#include "state/other_format.h"

namespace millrace {
namespace {

using Json = nlohmann::ordered_json;

// The change comes last and is never parsed, since that would round its long numbers.
constexpr std::string_view change_key = R"(,"change":)";

Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

std::string time_text(int64_t microseconds) {
  std::array<char, time_room> text{};
  const CivilTime time = civil_time(static_cast<uint64_t>(microseconds));
  return std::string(text.data(), write_datetime(text.data(), time, 'T', max_time_scale)) + 'Z';
}

/// Takes `key`, a number and a comma from the front of `text`.
template <typename Integer>
std::optional<Integer> take_member(std::string_view& text, std::string_view key) {
  const size_t comma = text.find(',');
  if (!text.starts_with(key) || comma == std::string_view::npos) return std::nullopt;
  const auto number = parse_number<Integer>(text.substr(key.size(), comma - key.size()));
  text.remove_prefix(comma + 1);
  return number;
}

Json fields_before_change(std::string_view line) {
  const size_t change = line.find(change_key);
  const bool framed = ordinal_of_letter(line) && change != std::string_view::npos && line.ends_with('}');
  Json fields = Json::parse(framed ? std::string(line.substr(0, change)) + '}' : "", nullptr, false);
  if (fields.is_discarded()) {
    throw Failure(Fault::blocked, "a stored dead letter is damaged", "restore the file, or remove that line");
  }
  return fields;
}

std::string text_in(const Json& fields, const char* key) {
  const auto found = fields.find(key);
  return found != fields.end() && found->is_string() ? found->get<std::string>() : "";
}

std::string headline(const Json& fields) {
  std::string line = text_in(fields, "operation");
  if (const std::string table = text_in(fields, "table"); !table.empty()) {
    line += fmt::format(" of {}.{}", text_in(fields, "database"), table);
  }
  if (const std::string position = text_in(fields, "position"); !position.empty()) line += " at " + position;
  return fmt::format("{}, {}", line, text_in(fields, "ts"));
}

}  // namespace

void require_letter_format(int format) {
  if (format != letter_format) throw other_format("a stored dead letter", format, letter_format);
}

std::string encode_letter(const DeadLetter& letter) {
  const bool is_text = is_valid_utf8(letter.record);
  const Json fields{{"format", letter_format},
                    {"ordinal", letter.ordinal},
                    {"sink", letter.sink},
                    {"operation", letter.operation},
                    {"database", or_null(letter.table.database)},
                    {"table", or_null(letter.table.table)},
                    {"server", or_null(letter.server)},
                    {"position", or_null(letter.position)},
                    {"ts", time_text(letter.commit_time)},
                    {"cause", letter.cause},
                    {"withheld", letter.withheld},
                    {"sql", or_null(letter.sql)},
                    {"key", or_null(letter.key)},
                    {"record", is_text ? or_null(letter.record) : Json()},
                    {"raw", or_null(absl::Base64Escape(is_text ? letter.raw : letter.record))}};
  std::string line = json_text(fields);
  line.pop_back();
  line += change_key;
  line += letter.change.empty() ? std::string_view("null") : letter.change;
  line += '}';
  return line;
}

std::optional<uint64_t> ordinal_of_letter(std::string_view line) {
  const auto format = take_member<int>(line, R"({"format":)");
  if (!format) return std::nullopt;
  require_letter_format(*format);
  return take_member<uint64_t>(line, R"("ordinal":)");
}

std::string describe_letter(std::string_view line) {
  const Json fields = fields_before_change(line);
  std::string text = headline(fields) + '\n';
  for (const char* key : {"sink", "cause", "sql", "key", "record", "raw"}) {
    const std::string value = text_in(fields, key);
    if (value.empty()) continue;
    // Escaped, so that a source's text cannot steer the terminal or pass for another letter.
    const bool plain = std::ranges::none_of(value, [](unsigned char c) { return c < ' '; });
    text += fmt::format("  {}: {}\n", key, plain ? value : json_string(value));
  }
  if (fields.contains("withheld") && fields["withheld"] == true)
    text += "  withheld: its text may hold a password or a hidden value\n";
  std::string_view change = line.substr(line.find(change_key) + change_key.size());
  change.remove_suffix(1);
  if (change != "null") text += fmt::format("  change: {}\n", change);
  return text;
}

std::string headline_of_letter(std::string_view line) {
  return headline(fields_before_change(line));
}

}  // namespace millrace
