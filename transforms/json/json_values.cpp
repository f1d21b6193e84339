#include "transforms/json/json_values.h"

#include "codecs/text/json_text.h"

namespace millrace {
namespace {

std::string_view unquoted(std::string_view json, Arena& arena) {
  if (json.find('\\') == std::string_view::npos) return json.substr(1, json.size() - 2);
  // The parser takes only arrays and objects.
  char* const list = arena.allocate<char>(json.size() + 2);
  char* const end = write_text(write_text(write_text(list, "["), json), "]");
  thread_local JsonDocument document;
  return document.parse({list, end}, arena, {}).begin()->text;
}

}  // namespace

JsonValue json_value_of(std::string_view json, Arena& arena) {
  switch (json.front()) {
    case '"': return {.text = unquoted(json, arena), .kind = JsonKind::string};
    case '[': return {.text = json, .kind = JsonKind::array};
    case '{': return {.text = json, .kind = JsonKind::object};
    case 't':
    case 'f': return {.text = json, .kind = JsonKind::boolean};
    case 'n': return {.text = json, .kind = JsonKind::null};
    default: return {.text = json, .kind = JsonKind::number};
  }
}

void append_json(const JsonValue& value, Buffer& out) {
  if (value.kind == JsonKind::string) {
    append_json_string(value.text, out);
  } else {
    out.append(value.text);
  }
}

}  // namespace millrace
