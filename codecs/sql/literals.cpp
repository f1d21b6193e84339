#include "codecs/sql/literals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "codecs/text/blocks.h"
#include "codecs/text/json_text.h"
#include "codecs/text/number_text.h"
#include "model/failure.h"

namespace millrace {
namespace {

/// Appends the first `size` bytes of the block at `text`, with each quote and backslash doubled.
[[gnu::always_inline]] inline void append_block(const char* text, size_t size, Buffer& out) {
  char* next = out.reserve(2 * Block::size);
  const Block block(text);
  uint32_t doubled = block.equal_to('\'') | block.equal_to('\\');
  if (doubled == 0) {
    std::memcpy(next, text, Block::size);
    out.commit(next + size);
    return;
  }
  for (const char byte : std::string_view(text, size)) {
    next[0] = next[1] = byte;
    next += 1 + (doubled & 1U);
    doubled >>= 1U;
  }
  out.commit(next);
}

}  // namespace

void append_sql_text(std::string_view utf8, Buffer& out) {
  out.append("'");
  for (; utf8.size() >= Block::size; utf8.remove_prefix(Block::size)) append_block(utf8.data(), Block::size, out);
  // The text need not be padded.
  std::array<char, Block::size> last{};
  append_block(last.data(), utf8.copy(last.data(), last.size()), out);
  out.append("'");
}

void append_sql_bytes(std::string_view bytes, Buffer& out) {
  out.append("_binary");
  append_sql_text(bytes, out);
}

void require_finite(double value) {
  if (!std::isfinite(value)) {
    throw Failure(Fault::blocked, "SQL has no spelling for an infinite number or NaN",
                  "correct the row on the server, and set this change aside with `millrace skip`");
  }
}

void append_sql_double(double value, Buffer& out) {
  require_finite(value);
  char* const start = out.reserve(number_room + 2);
  char* const end = write_shortest(start, value);
  out.commit(std::find(start, end, 'e') == end ? write_text(end, "e0") : end);
}

}  // namespace millrace
