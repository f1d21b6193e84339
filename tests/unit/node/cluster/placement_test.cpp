#include "node/cluster/placement.h"

#include <gmock/gmock.h>

#include <deque>
#include <random>

namespace millrace {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;
using testing::Pair;

/// Nodes and units that follow what the placement says.
class PlacementTest : public testing::Test {
 protected:
  Member& add_node(const std::string& id, size_t capacity = 1000) {
    return members.emplace_back(Member{.id = id, .instance = id, .capacity = capacity});
  }

  UnitPlacement::Unit& add_unit(const std::string& node, double load = 0) {
    const UnitName name{"job" + std::to_string(units.size()), ""};
    survey.loads[name] = load;
    return units.emplace_back(UnitPlacement::Unit{name, node});
  }

  void add_units(int count, const std::string& node, double load = 0) {
    while (count-- > 0) add_unit(node, load);
  }

  size_t rescue() { return apply(placement.rescue(nodes(), units)); }

  size_t balance(int surveys = 1) {
    size_t moves = 0;
    for (const Member& member : members) {
      if (member.id != "silent") survey.nodes.insert(member.id);
    }
    while (surveys-- > 0) moves += apply(placement.balance(nodes(), units, survey, now += 5s));
    return moves;
  }

  [[nodiscard]] std::map<std::string, int> counts() const {
    std::map<std::string, int> found;
    for (const UnitPlacement::Unit& unit : units) ++found[unit.node];
    return found;
  }

  std::deque<Member> members;
  std::vector<UnitPlacement::Unit> units;
  UnitPlacement::Survey survey;
  UnitPlacement placement;
  UnitPlacement::Time now;

 private:
  [[nodiscard]] UnitPlacement::Nodes nodes() const {
    UnitPlacement::Nodes all;
    for (const Member& member : members) all.push_back(&member);
    return all;
  }

  size_t apply(const std::vector<UnitPlacement::Move>& moves) {
    for (const UnitPlacement::Move& move : moves) {
      std::string& node = std::ranges::find(units, move.unit, &UnitPlacement::Unit::name)->node;
      EXPECT_EQ(std::exchange(node, move.to), move.from);
    }
    return moves.size();
  }
};

TEST_F(PlacementTest, NewUnitsSpreadEvenlyAndThenStay) {
  for (const char* id : {"a", "b", "c"}) add_node(id);
  add_units(9, "");
  EXPECT_EQ(rescue(), 9);
  EXPECT_THAT(counts(), Each(Pair(testing::_, 3)));
  EXPECT_EQ(rescue() + balance(100), 0);
}

TEST_F(PlacementTest, OnlyTheUnitsOfALostNodeMoveAndTheyAvoidABusyOne) {
  add_node("a");
  add_node("b");
  add_unit("a", 0.9);
  add_unit("b");
  add_units(2, "lost");
  balance();
  EXPECT_EQ(rescue(), 2);
  EXPECT_THAT(counts(), ElementsAre(Pair("a", 1), Pair("b", 3)));
}

TEST_F(PlacementTest, ADrainingNodeKeepsOnlyWhatNoOtherCanHave) {
  add_node("a").draining = true;
  add_node("b").refused = {{"job1", ""}};
  add_unit("a").home = "a";
  add_units(2, "a");
  add_unit("a").runs = false;
  EXPECT_EQ(rescue(), 2);
  EXPECT_EQ(units[0].node + units[1].node, "aa");
}

TEST_F(PlacementTest, AUnitWaitsForItsHome) {
  add_node("b");
  add_unit("a").home = "a";
  add_unit("").home = "a";
  EXPECT_EQ(rescue() + balance(100), 0);
  add_node("a", 0);
  EXPECT_EQ(rescue(), 1);
  EXPECT_THAT(counts(), ElementsAre(Pair("a", 2)));
}

TEST_F(PlacementTest, CapacityBindsAllButPausedUnits) {
  add_node("a", 1);
  add_node("b", 2);
  add_units(2, "a");
  add_units(2, "");
  add_unit("").runs = false;
  rescue();
  EXPECT_EQ(counts()[""], 1);
  EXPECT_EQ(units[1].node, "b");
  EXPECT_NE(units[4].node, "");
}

TEST_F(PlacementTest, EachNewNodeTakesItsShareAtOnce) {
  add_node("a");
  add_units(12, "a");
  add_node("b");
  EXPECT_EQ(balance(), 6);
  add_node("c");
  EXPECT_EQ(balance(), 4);
  EXPECT_THAT(counts(), Each(Pair(testing::_, 4)));
}

TEST_F(PlacementTest, ANodeDrainedBetweenTwoSurveysGetsItsShareBack) {
  Member& drained = add_node("a");
  add_node("b");
  add_units(4, "a");
  balance();
  drained.draining = true;
  EXPECT_EQ(rescue(), 2);
  drained.draining = false;
  EXPECT_EQ(balance(), 2);
}

TEST_F(PlacementTest, SharesFollowCores) {
  add_node("a").cores = 2;
  add_node("b").cores = 6;
  add_units(8, "a", 0.5);
  balance();
  EXPECT_THAT(counts(), ElementsAre(Pair("a", 2), Pair("b", 6)));
}

TEST_F(PlacementTest, ASilentNodeAndAnOccupiedUnitAreLeftAlone) {
  add_node("a");
  add_node("silent");
  add_units(4, "a");
  EXPECT_EQ(balance(100), 0);
  for (const UnitPlacement::Unit& unit : units) survey.occupied.insert(unit.name);
  add_node("b");
  EXPECT_EQ(balance(100), 0);
}

TEST_F(PlacementTest, LastingLoadMovesUnitsAndABurstDoesNot) {
  add_node("a");
  add_node("b");
  add_units(2, "a", 0.2);
  add_units(2, "b", 0.2);
  balance();
  const auto set_load = [&](double load) { survey.loads[units[0].name] = survey.loads[units[1].name] = load; };
  set_load(1);
  EXPECT_EQ(balance(2), 0);
  set_load(0.2);
  EXPECT_EQ(balance(100), 0);
  set_load(1);
  EXPECT_GT(balance(20), 0);
  EXPECT_NE(units[0].node, units[1].node);
}

TEST_F(PlacementTest, OneBusyUnitDoesNotChaseIdleOnesAbout) {
  for (const char* id : {"a", "b", "c"}) {
    add_node(id);
    add_units(2, id);
  }
  balance();
  for (const UnitPlacement::Unit& unit : units) {
    survey.loads[unit.name] = 1.5;
    EXPECT_EQ(balance(50), 0);
    survey.loads[unit.name] = 0;
    EXPECT_EQ(balance(20), 0);
  }
}

TEST_F(PlacementTest, NoisyLoadsComeToRest) {
  std::mt19937 random(7);
  std::exponential_distribution<double> typical(10);
  std::uniform_real_distribution<double> noise(0.5, 1.5);
  for (int node = 0; node < 5; ++node) add_node(std::to_string(node));
  for (int unit = 0; unit < 40; ++unit) add_unit("", typical(random));
  const std::map<UnitName, double> usual = survey.loads;
  rescue();
  size_t late_moves = 0;
  for (int round = 0; round < 1000; ++round) {
    for (auto& [name, load] : survey.loads) load = usual.at(name) * noise(random);
    const size_t moves = balance();
    if (round > 200) late_moves += moves;
  }
  EXPECT_EQ(late_moves, 0);
}

}  // namespace
}  // namespace millrace
