#include <gmock/gmock.h>

#include "connectors/kafka/source/position.h"
#include "connectors/vitess/copy/copy_states.h"
#include "connectors/vitess/schema/declared_tables.h"
#include "state/mark_format.h"

namespace millrace {
namespace {

auto is_damaged() {
  return testing::ThrowsMessage<Failure>(testing::HasSubstr("damaged"));
}

TEST(DamagedMarks, ANumberIsNotRounded) {
  for (const std::string number : {"1.5", "1e30", "18446744073709551616"}) {
    const std::string head = R"({"format":1,"epoch":1,"position":"","sink_state":"","next_ordinal":)" + number + '}';
    EXPECT_THAT([&] { decode_mark_head(head); }, is_damaged());
  }
}

TEST(DamagedMarks, APartitionMustBeOneThatKafkaCouldHave) {
  for (const std::string name : {R"(a\"b-0)", "t-2147483647"}) {
    const Mark mark{{.position = R"({"v":1,"partitions":{")" + name + R"(":[5]}})"}};
    EXPECT_THAT([&] { KafkaPosition::of(mark); }, is_damaged());
  }
}

TEST(DamagedMarks, ThoseOfVitessAreNoInternalError) {
  for (const char* text : {"{", "{}", R"({"complete":[],"frontiers":{"0":"0x"},"rows":1,"again":false})"}) {
    const Entries entries{{"copy/t", text}};
    EXPECT_THAT([&] { return vitess::CopyStates(entries); }, is_damaged());
  }
  EXPECT_THAT([] { vitess::decode_declared("["); }, is_damaged());
}

}  // namespace
}  // namespace millrace
