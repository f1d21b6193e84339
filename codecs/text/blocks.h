#pragma once

#include <simde/x86/sse2.h>

#include <cstdint>
#include <cstring>
#include <string_view>

namespace millrace {

/// 32 bytes of padded text, tested at once. SIMDe makes it SSE2 or NEON, which every x86-64 or Arm server has.
class Block {
 public:
  static constexpr size_t size = 32;

  explicit Block(const char* bytes) {
    std::memcpy(&low_, bytes, sizeof low_);
    std::memcpy(&high_, bytes + sizeof low_, sizeof high_);
  }

  [[nodiscard]] bool is_ascii() const { return simde_mm_movemask_epi8(simde_mm_or_si128(low_, high_)) == 0; }
  /// A bit for each byte that is not ASCII.
  [[nodiscard]] uint32_t beyond_ascii() const { return top_bits(low_, high_); }
  /// A bit for each byte that a JSON string cannot hold as it is.
  [[nodiscard]] uint32_t needing_escape() const { return top_bits(needing_escape(low_), needing_escape(high_)); }
  /// A bit for each byte that is `byte`.
  [[nodiscard]] uint32_t equal_to(char byte) const {
    const simde__m128i wanted = simde_mm_set1_epi8(static_cast<int8_t>(byte));
    return top_bits(simde_mm_cmpeq_epi8(low_, wanted), simde_mm_cmpeq_epi8(high_, wanted));
  }

  /// The bits of the first `count` bytes, for a count of at most `size`.
  static uint32_t first(size_t count) { return static_cast<uint32_t>((uint64_t{1} << count) - 1); }

 private:
  static uint32_t top_bits(simde__m128i low, simde__m128i high) {
    return static_cast<uint32_t>(simde_mm_movemask_epi8(low)) |
           (static_cast<uint32_t>(simde_mm_movemask_epi8(high)) << 16);
  }
  static simde__m128i needing_escape(simde__m128i bytes) {
    // Flipping bit 1 puts the quote next to the control characters; flipping bit 7 makes the comparison unsigned.
    const simde__m128i flipped = simde_mm_xor_si128(bytes, simde_mm_set1_epi8(0x02 - 0x80));
    const simde__m128i control_or_quote = simde_mm_cmplt_epi8(flipped, simde_mm_set1_epi8(0x21 - 0x80));
    return simde_mm_or_si128(control_or_quote, simde_mm_cmpeq_epi8(bytes, simde_mm_set1_epi8('\\')));
  }

  simde__m128i low_{};
  simde__m128i high_{};
};

inline bool is_padded_ascii(std::string_view text) {
  for (; text.size() > Block::size; text.remove_prefix(Block::size)) {
    if (!Block(text.data()).is_ascii()) return false;
  }
  return (Block(text.data()).beyond_ascii() & Block::first(text.size())) == 0;
}

}  // namespace millrace
