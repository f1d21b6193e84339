#include "transforms/step_plans.h"

#include <gtest/gtest.h>

#include <vector>

namespace millrace {
namespace {

class StepPlansTest : public testing::Test {
 protected:
  /// Each plan holds its table, as an `origin` does.
  TablePtr plan_of(const Table& table) {
    ChangeList list;
    plans.start();
    return plans.get(table, list, [&](const Table& version) {
      ++made;
      return version.shared_from_this();
    });
  }

  StepPlans<TablePtr> plans;
  size_t made = 0;
};

TEST_F(StepPlansTest, PlansOnceForThousandsOfTablesThatComeInTurn) {
  std::vector<TablePtr> tables(2000);
  for (TablePtr& table : tables) table = std::make_shared<Table>();
  for (int turn = 0; turn < 3; ++turn) {
    for (const TablePtr& table : tables) plan_of(*table);
  }
  EXPECT_EQ(made, tables.size());
}

TEST_F(StepPlansTest, ForgetsAVersionThatIsGone) {
  const std::weak_ptr<const Table> first = plan_of(*std::make_shared<Table>());
  EXPECT_FALSE(first.expired());
  for (int version = 0; version < 200; ++version) plan_of(*std::make_shared<Table>());
  EXPECT_TRUE(first.expired());
}

}  // namespace
}  // namespace millrace
