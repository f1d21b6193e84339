// MySQL's stored JSON, and the edits of a partial update. Input: a document, then edits.

#include "codecs/binlog/json_patch.h"
#include "codecs/formats/binary_json.h"
#include "codecs/formats/json_cells.h"
#include "codecs/sql/json_literal.h"
#include "tests/fuzz/support/fuzzing.h"

namespace millrace {
namespace {

std::string printed(std::string_view stored, JsonStyle style = {}) {
  Buffer text;
  append_binary_json(ExactCopy(stored, simd_padding).view(), text, style);
  require(is_json(text.view()), "a document prints as JSON", text.view());
  return std::string(text.view());
}

void write_everywhere(std::string_view stored, const std::string& text) {
  printed(stored, {.points_whole_doubles = false, .prints_var_strings = false});
  const ExactCopy padded(text, simd_padding);
  Arena arena;
  Cell cell{};
  unrefused("a copy reads what the binlog does", text, [&] { set_printed_json(cell, padded.view(), arena); });
  require_same(cell.bytes(), text, "a copy spells a document as the binlog does");
  Buffer sql;
  succeeds([&] { append_sql_stored_json(ExactCopy(stored, simd_padding).view(), sql); });
  succeeds([&] { append_sql_json(padded.view(), sql); });
}

}  // namespace

void fuzz(FuzzInput& input) {
  const ExactCopy document(input.piece());
  const ExactCopy edits(input.piece());
  std::string text;
  const bool sound = succeeds([&] { text = printed(document.view()); });
  if (sound) write_everywhere(document.view(), text);

  Buffer patched;
  append_patched_json(document.view(), edits.view(), patched);
  const std::string result = printed(patched.view());
  if (sound && edits.view().empty()) require_same(result, text, "no edits change nothing");
}

}  // namespace millrace
