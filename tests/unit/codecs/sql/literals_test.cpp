#include "codecs/sql/literals.h"

#include <gtest/gtest.h>

#include <string>

#include "codecs/text/sql_text.h"

namespace millrace {
namespace {

TEST(SqlLiterals, DoubleEachQuoteAndBackslashAtAnyPlaceAndLength) {
  for (size_t size = 0; size < 100; ++size) {
    for (size_t step = 1; step < 40; ++step) {
      std::string text(size, '\xe9');
      for (size_t place = step - 1; place < size; place += step) text[place] = place % 3 == 0 ? '\\' : '\'';
      Buffer out;
      append_sql_text(text, out);
      ASSERT_EQ(out.view(), quote_text(text));
    }
  }
}

}  // namespace
}  // namespace millrace
