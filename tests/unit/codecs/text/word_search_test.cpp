#include "codecs/text/word_search.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

namespace millrace {
namespace {

TEST(WordSearch, FindsWhatTheLibraryFinds) {
  std::mt19937 dice(1);
  const auto some = [&](size_t size) {
    std::string text(size, ' ');
    for (char& c : text) c = "\"op\xe9"[dice() % 4];
    return text;
  };
  for (int i = 0; i < 5000; ++i) {
    const std::string text = some(dice() % 200);
    const std::string word = some(3 + (dice() % 3));
    ASSERT_EQ(find_word(text, word), text.find(word)) << word << " in " << text;
  }
}

}  // namespace
}  // namespace millrace
