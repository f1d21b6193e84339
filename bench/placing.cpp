// Runs a cluster's placement code on simulated nodes and loads. Prints one JSON object for each event.
// usage: placing NODES LANES

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <random>
#include <string>

#include "node/cluster/cluster_view.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

class Simulation {
 public:
  Simulation(int nodes, int lanes) {
    for (int node = 0; node < nodes; ++node) add_node();
    // Most lanes are nearly idle, and a few take a whole core.
    std::lognormal_distribution<double> load(-4, 1.5);
    for (int lane = 0; lane < lanes; ++lane) {
      const std::string name = fmt::format("job-{}", lane);
      view_.jobs[name] = std::make_shared<JobRecord>(JobRecord{.definition = {.name = name}});
      usual_[{name, {}}] = std::min(load(random_), 1.0);
    }
  }

  void add_node() {
    const std::string id = fmt::format("node-{}", next_node_++);
    view_.members[id].member =
        std::make_shared<Member>(Member{.id = id, .instance = id, .cores = 16, .capacity = 1000});
  }

  void lose_nodes(size_t count) {
    while (count-- > 0) view_.members.erase(view_.members.begin());
  }

  void heat_a_node() {
    for (auto& [unit, load] : usual_) load *= view_.placed.at(unit).node == view_.members.begin()->first ? 4 : 1;
  }

  /// Lets that many surveys pass, with each load off by up to a half.
  void report(std::string_view event, int surveys) {
    size_t moves = 0;
    std::clock_t slowest = 0;
    while (surveys-- > 0) {
      const UnitPlacement::Survey survey = next_survey();
      const std::clock_t began = std::clock();
      const std::vector<UnitPlacement::Unit> units = view_.units();
      std::vector<UnitPlacement::Move> plan = placement_.rescue(view_.nodes(), units);
      if (plan.empty()) plan = placement_.balance(view_.nodes(), units, survey, now_ += 5s);
      slowest = std::max(slowest, std::clock() - began);
      for (const UnitPlacement::Move& move : plan) view_.placed[move.unit].node = move.to;
      moves += plan.size();
    }
    fmt::print(R"({{"event":"{}","moves":{},"milliseconds":{},"busiest":{}}})"
               "\n",
               event, moves, 1000.0 * static_cast<double>(slowest) / CLOCKS_PER_SEC, busiest_over_mean());
  }

 private:
  UnitPlacement::Survey next_survey() {
    std::uniform_real_distribution<double> noise(0.5, 1.5);
    UnitPlacement::Survey survey;
    for (const auto& [id, seat] : view_.members) survey.nodes.insert(id);
    for (const auto& [unit, load] : usual_) survey.loads.emplace_hint(survey.loads.end(), unit, load * noise(random_));
    return survey;
  }

  [[nodiscard]] double busiest_over_mean() const {
    std::map<std::string, double> loads;
    double total = 0;
    double busiest = 0;
    for (const auto& [unit, load] : usual_) {
      busiest = std::max(busiest, loads[view_.placed.at(unit).node] += load);
      total += load;
    }
    return busiest / total * static_cast<double>(view_.members.size());
  }

  std::mt19937 random_{1};
  ClusterView view_;
  std::map<UnitName, double> usual_;
  UnitPlacement placement_;
  UnitPlacement::Time now_;
  int next_node_ = 0;
};

}  // namespace
}  // namespace millrace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a benchmark may die of one
  if (argc != 3) return 2;
  const int nodes = std::stoi(argv[1]);
  millrace::Simulation simulation(nodes, std::stoi(argv[2]));
  simulation.report("All are placed, with no load known", 1);
  simulation.report("The first 20 minutes", 240);
  simulation.report("A steady hour", 720);
  simulation.add_node();
  simulation.report("A node joins", 1);
  simulation.lose_nodes(1);
  simulation.report("A node is lost", 1);
  simulation.lose_nodes(static_cast<size_t>(nodes) / 3);
  simulation.report("A third of the nodes are lost", 1);
  simulation.heat_a_node();
  simulation.report("One node's lanes take four times as much, for two minutes", 24);
}
