#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "model/buffer.h"

namespace millrace {

/// What each byte becomes inside a string. It writes without a branch.
class ByteSpellings {
 public:
  static constexpr size_t longest = 7;
  struct Spelling {
    std::array<char, longest> text;
    uint8_t size;
  };

  constexpr explicit ByteSpellings(Spelling (*spell)(uint8_t)) {
    for (size_t byte = 0; byte < table_.size(); ++byte) table_[byte] = spell(static_cast<uint8_t>(byte));
  }

  /// `out` must be reserved room. Returns the end.
  [[gnu::noinline]] char* write(char* out, std::string_view bytes) const {
    for (const char byte : bytes) {
      const Spelling& spelling = table_[static_cast<uint8_t>(byte)];
      const size_t size = spelling.size;
      std::memcpy(out, &spelling, sizeof spelling);
      out += size;
    }
    return out;
  }

  void append(std::string_view bytes, Buffer& out) const {
    // A piece at a time, so that a huge value does not claim room for its worst case.
    constexpr size_t piece = 4096;
    for (size_t done = 0; done < bytes.size(); done += piece) {
      const std::string_view part = bytes.substr(done, piece);
      out.commit(write(out.reserve(part.size() * longest), part));
    }
  }

 private:
  std::array<Spelling, 256> table_{};
};

constexpr ByteSpellings::Spelling hex_pair(uint8_t byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  return {{digits[byte / 16], digits[byte % 16]}, 2};
}

/// Bytes beyond ASCII stay as they are.
constexpr ByteSpellings::Spelling escaped_for_json(uint8_t byte) {
  constexpr std::string_view shortened = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  const size_t place = shortened.find(static_cast<char>(byte));
  if (place != std::string_view::npos) return {{'\\', letters[place]}, 2};
  if (byte >= ' ') return {{static_cast<char>(byte)}, 1};
  return {{'\\', 'u', '0', '0', hex_pair(byte).text[0], hex_pair(byte).text[1]}, 6};
}

}  // namespace millrace
