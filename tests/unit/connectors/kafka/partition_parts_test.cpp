#include "connectors/kafka/source/partition_parts.h"

#include <gtest/gtest.h>

#include "connectors/kafka/source/position.h"
#include "connectors/spread/division.h"

namespace millrace {
namespace {

/// With more partitions than a mark's head holds.
class PartitionPartsTest : public testing::Test {
 public:
  PartitionPartsTest() {
    config.subscriptions.push_back({.names = {"t"}});
    KafkaPosition position;
    for (int32_t index = 0; index < 100; ++index) position.partitions[{"t", index}].next = index;
    put_position(position, whole);
    whole.head.next_ordinal = 50;
    whole.entries["skip/x"] = "1";
  }

  KafkaSourceConfig config;
  PartitionParts source{config};
  Mark whole;
};

TEST_F(PartitionPartsTest, JoiningTakesOnlyThePartsOfThisDivision) {
  const Division division = Division::into(source.parts_of(whole));
  ASSERT_EQ(division.parts.size(), 100);
  Offsets expected = KafkaPosition::of(whole).offsets();
  std::map<std::string, Mark> parts;
  for (const int32_t index : {3, 70, 71}) {
    const TopicPartition partition{"t", index};
    Mark& mark = parts[partition.text()] = source.cut(whole, partition.text());
    KafkaPosition own = KafkaPosition::of(mark);
    EXPECT_EQ(own.offsets(), (Offsets{{partition, index}}));
    own.partitions[partition].next = 1000;
    put_position(own, mark);
    mark.head.next_ordinal = index == 71 ? 9999 : 60;
    mark.entries[Division::part_key] = index == 71 ? "an earlier one" : division.id;
    if (index != 71) expected[partition] = 1000;
  }
  whole.entries[Division::key] = division.encode();

  const Mark all = joined(source, whole, [&](const std::string& part) { return parts[part]; }, 1);
  EXPECT_EQ(KafkaPosition::of(all).offsets(), expected);
  EXPECT_EQ(all.head.next_ordinal, (Interleaving{50, 100, 99}.of(59) + 1));
  EXPECT_TRUE(all.entries.contains("skip/x"));
  EXPECT_FALSE(Division::of(all));
}

TEST_F(PartitionPartsTest, AGrownTopicKeepsItWholeUntilANewPartitionDelivers) {
  PositionWriter writer(KafkaPosition::of(whole), whole.entries);
  const auto parts_after = [&](int32_t index, int64_t next) {
    writer.set_place({"t", index}, {.next = next});
    Progress progress;
    writer.write(progress);
    whole.apply({{.position = progress.position}, progress.entries});
    return source.parts_of(whole).size();
  };
  writer.await({"t", 100});
  EXPECT_EQ(parts_after(100, 0), 0);
  EXPECT_EQ(parts_after(99, 500), 0);
  EXPECT_EQ(parts_after(101, 1), 102);
  EXPECT_EQ(KafkaPosition::of(source.cut(whole, "t-0")).divided_into, 102);
}

TEST_F(PartitionPartsTest, RecordsThatHavePassedOthersKeepItWhole) {
  KafkaPosition position = KafkaPosition::of(whole);
  position.partitions[{"t", 5}] = {.next = 5, .last = {.offset = 8}, .ahead = {{1, 9}}};
  put_position(position, whole);
  EXPECT_TRUE(source.parts_of(whole).empty());
}

}  // namespace
}  // namespace millrace
