#pragma once

#include <string_view>

#include "codecs/text/charset.h"
#include "model/buffer.h"

namespace millrace {

/// Appends a document in MySQL's stored form as compact, valid JSON, with each value as the server prints it. No bytes
/// at all mean `null`. `stored` must be padded. Throws as `throw_damaged` does; time and output stay linear in the
/// input whatever it holds.
void append_binary_json(std::string_view stored, Buffer& out, JsonStyle style = {});

/// Appends a key or a string of a document. Of one that is not UTF-8, a key and text that only holds surrogates are
/// mended as a column's text is; anything else is a binary string. `bytes` must be padded.
void append_document_string(std::string_view bytes, bool is_key, Buffer& out);

/// Calls `use` with a working object that suits a document of `size` bytes. A long one gets an object of its own, whose
/// memory is given back at once.
template <typename Scratch>
auto with_scratch(size_t size, const auto& use) {
  constexpr size_t longest_usual_document = size_t{64} << 10;
  thread_local Scratch usual;
  if (size <= longest_usual_document) return use(usual);
  Scratch own;
  return use(own);
}

/// Calls `use` with the text of a stored document, padded.
void with_printed_json(std::string_view stored, JsonStyle style, const auto& use) {
  with_scratch<Buffer>(stored.size(), [&](Buffer& text) {
    text.clear();
    append_binary_json(stored, text, style);
    use(text.view());
  });
}

}  // namespace millrace
