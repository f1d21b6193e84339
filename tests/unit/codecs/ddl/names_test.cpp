#include "codecs/ddl/names.h"

#include <gtest/gtest.h>

namespace millrace {
namespace {

TEST(Names, FoldOnlyTheAsciiOfANameThatIsNotUtf8) {
  using namespace std::string_literals;
  EXPECT_EQ(folded_name("CÉ"), "cé");
  EXPECT_EQ(folded_name("C\xd2\0"s), "c\xd2\0"s);
}

}  // namespace
}  // namespace millrace
