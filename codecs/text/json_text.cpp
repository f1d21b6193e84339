#include "codecs/text/json_text.h"

#include <modp_b64.h>

#include <algorithm>

#include "codecs/text/blocks.h"
#include "codecs/text/byte_spellings.h"
#include "codecs/text/unicode.h"

namespace millrace {
namespace {

constexpr size_t longest_escape = 6;

constexpr ByteSpellings escapes(escaped_for_json);

/// Writes the first `size` bytes of the block at `text`.
[[gnu::always_inline]] inline char* write_escaped_block(char* out, const char* text, size_t size) {
  if ((Block(text).needing_escape() & Block::first(size)) != 0) [[unlikely]] {
    return escapes.write(out, {text, size});
  }
  std::memcpy(out, text, Block::size);
  return out + size;
}

[[gnu::always_inline]] inline char* write_escaped(char* out, std::string_view text) {
  for (; text.size() > Block::size; text.remove_prefix(Block::size)) {
    out = write_escaped_block(out, text.data(), Block::size);
  }
  return write_escaped_block(out, text.data(), text.size());
}

}  // namespace

void append_json_string(std::string_view text, Buffer& out) {
  // Room for the worst case is taken a piece at a time, so that a huge value does not claim six times its size.
  constexpr size_t piece = 4096;
  const auto room = [&] { return out.reserve((std::min(text.size(), piece) * longest_escape) + 2); };
  char* next = room();
  *next++ = '"';
  while (text.size() > piece) {
    out.commit(write_escaped(next, text.substr(0, piece)));
    text.remove_prefix(piece);
    next = room();
  }
  next = write_escaped(next, text);
  *next++ = '"';
  out.commit(next);
}

std::string json_string(std::string_view text) {
  Buffer padded;
  padded.append(valid_utf8(text));
  Buffer quoted;
  append_json_string(padded.view(), quoted);
  return std::string(quoted.view());
}

void append_base64(std::string_view bytes, Buffer& out) {
  char* const room = out.reserve(modp_b64_encode_len(bytes.size()));
  out.commit(room + modp_b64_encode(room, bytes.data(), bytes.size()));
}

}  // namespace millrace
