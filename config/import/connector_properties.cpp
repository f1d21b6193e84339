#include "config/import/connector_properties.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "codecs/text/unicode.h"
#include "config/job_limits.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

Properties from_json(std::string_view text) {
  using nlohmann::json;
  json document;
  try {
    const auto within_limit = [](int depth, json::parse_event_t, json&) {
      if (static_cast<size_t>(depth) > most_nesting) {
        throw Failure(Fault::usage, fmt::format("it is nested past the limit of {} levels", most_nesting));
      }
      return true;
    };
    document = json::parse(text, within_limit, true, true);
  } catch (const json::parse_error& error) {
    const auto line = std::ranges::count(text.substr(0, error.byte), '\n') + 1;
    throw Failure(Fault::usage, fmt::format("the JSON is malformed at line {}", line), "correct it");
  } catch (const json::out_of_range&) {
    throw Failure(Fault::usage, "the JSON has a number out of range", "correct it");
  }
  Properties properties;
  if (document.contains("name") && document["name"].is_string()) properties["name"] = document["name"];
  const bool wrapped = document.contains("config") && document["config"].is_object();
  for (const auto& [name, value] : (wrapped ? document["config"] : document).items()) {
    if (!value.is_null()) properties[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return properties;
}

/// Java's escapes, of which `\u` is also JSON's.
std::string unescaped(std::string_view text) {
  constexpr size_t code_size = 6;
  std::string plain;
  while (!text.empty()) {
    size_t size = 0;
    while (size < text.size() && text.substr(size).starts_with("\\u")) size += code_size;
    if (size != 0) {
      const auto letters = nlohmann::json::parse(fmt::format("\"{}\"", text.substr(0, size)), nullptr, false);
      if (!letters.is_string()) throw Failure(Fault::usage, "a property has a bad \\u escape", "correct it");
      plain += letters.get<std::string>();
    } else if (text[0] == '\\' && text.size() > 1) {
      const size_t letter = std::string_view("tnrf").find(text[1]);
      plain += letter == std::string_view::npos ? text[1] : std::string_view("\t\n\r\f")[letter];
      size = 2;
    } else {
      plain += text[0];
      size = 1;
    }
    text.remove_prefix(std::min(size, text.size()));
  }
  return plain;
}

void add_property(std::string_view line, Properties& properties) {
  size_t end = 0;
  while (end < line.size() && std::string_view("=: \t").find(line[end]) == std::string_view::npos) {
    end += line[end] == '\\' ? 2 : 1;
  }
  std::string_view value = trimmed(line.substr(std::min(end, line.size())));
  if (value.starts_with('=') || value.starts_with(':')) value = trimmed(value.substr(1));
  properties[unescaped(line.substr(0, end))] = unescaped(value);
}

/// Java reads a properties file as Latin-1, though editors now save UTF-8.
std::string in_utf8(std::string_view text) {
  if (is_valid_utf8(text)) return std::string(text);
  std::string converted;
  std::array<char, 4> room{};
  for (const char byte : text) converted.append(room.data(), write_utf8(room.data(), static_cast<uint8_t>(byte)));
  return converted;
}

Properties from_lines(std::string_view text) {
  Properties properties;
  std::string whole;
  for (std::string_view line : split(text, '\n')) {
    line = trimmed(line);
    if (whole.empty() && (line.empty() || line.starts_with('#') || line.starts_with('!'))) continue;
    const bool continues = (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
    whole += line.substr(0, line.size() - (continues ? 1 : 0));
    if (!continues) add_property(std::exchange(whole, {}), properties);
  }
  if (!whole.empty()) add_property(whole, properties);
  return properties;
}

/// With Debezium Server's names as Kafka Connect has them.
Properties under_connect_names(const Properties& properties) {
  using Renaming = std::pair<std::string_view, std::string_view>;
  constexpr std::array renamings = std::to_array<Renaming>({{"debezium.source.", ""},
                                                            {"debezium.sink.kafka.producer.", "producer.override."},
                                                            {"debezium.format.key", "key.converter"},
                                                            {"debezium.format.value", "value.converter"},
                                                            {"debezium.transforms", "transforms"}});
  Properties renamed;
  for (const auto& [name, value] : properties) {
    const auto* const found =
        std::ranges::find_if(renamings, [&](const Renaming& one) { return name.starts_with(one.first); });
    if (name == "debezium.format.schemas.enable") {
      renamed.try_emplace("key.converter.schemas.enable", value);
      renamed.try_emplace("value.converter.schemas.enable", value);
    } else if (name != "debezium.sink.type" || value != "kafka") {
      renamed[found == renamings.end() ? name : std::string(found->second) + name.substr(found->first.size())] = value;
    }
  }
  return renamed;
}

}  // namespace

Properties read_connector(std::string_view text) {
  return under_connect_names(trimmed(text).starts_with('{') ? from_json(text) : from_lines(in_utf8(text)));
}

}  // namespace millrace
