#include "codecs/text/word_search.h"

#include <bit>

#include "codecs/text/blocks.h"

namespace millrace {

size_t find_word(std::string_view text, std::string_view word) {
  const size_t last = word.size() - 2;
  size_t at = 0;
  for (; at + word.size() + Block::size <= text.size(); at += Block::size) {
    uint32_t places = Block(&text[at + 1]).equal_to(word[1]) & Block(&text[at + last]).equal_to(word[last]);
    for (; places != 0; places &= places - 1) {
      const size_t place = at + static_cast<size_t>(std::countr_zero(places));
      if (text.substr(place).starts_with(word)) return place;
    }
  }
  return text.find(word, at);
}

}  // namespace millrace
