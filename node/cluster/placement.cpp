#include "node/cluster/placement.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace millrace {
namespace {

/// What a unit weighs besides its load, in cores, so that idle ones spread too.
constexpr double running_weight = 0.02;
constexpr double resting_weight = 0.0005;
/// The share of a new measurement in a unit's load.
constexpr double smoothing = 0.2;
/// Nodes that differ by less than this share of the mean are level.
constexpr double level_enough = 0.1;
/// Moves are worth it if they change some node's load by this share of the mean, and by this many cores.
constexpr double worthwhile = 0.25;
constexpr double noticeable = 0.1;
/// A unit that would close more of the gap than this, where 1 makes the nodes level, nearly reverses it.
constexpr double most_overshoot = 1.5;

}  // namespace

/// The nodes and their units, as a plan changes them.
class UnitPlacement::Board {
 public:
  struct Piece {
    const Unit* unit;
    double weight;
  };
  struct Node {
    const Member* member;
    std::vector<Piece> pieces;
    double weight = 0;
    size_t running = 0;

    /// For each core.
    [[nodiscard]] double share_of(double load) const { return load / static_cast<double>(member->cores); }
    [[nodiscard]] double level() const { return share_of(weight); }
    [[nodiscard]] bool may_have(const Unit& unit) const {
      if (!unit.home.empty()) return unit.home == member->id;
      return !member->draining && !member->refused.contains(unit.name.job);
    }
    [[nodiscard]] bool has_room_for(const Unit& unit) const { return !unit.runs || running < member->capacity; }
    void count(const Piece& piece, int sign) {
      weight += sign * piece.weight;
      if (piece.unit->runs) running += sign;
    }
  };

  explicit Board(const Nodes& members) {
    for (const Member* member : members) nodes.emplace(member->id, Node{member});
  }

  Node* find(const std::string& id) {
    const auto found = nodes.find(id);
    return found == nodes.end() ? nullptr : &found->second;
  }

  Node* idlest_for(const Piece& piece) {
    Node* best = nullptr;
    for (auto& [id, node] : nodes) {
      if (best != nullptr && node.share_of(node.weight + piece.weight) >= best->share_of(best->weight + piece.weight)) {
        continue;
      }
      if (node.may_have(*piece.unit) && (node.has_room_for(*piece.unit) || !piece.unit->home.empty())) best = &node;
    }
    return best;
  }

  /// Moves pieces, each at most once, until no pair of nodes can be brought closer.
  void level_out() {
    std::vector<Node*> order;
    order.reserve(nodes.size());
    for (auto& [id, node] : nodes) order.push_back(&node);
    for (std::vector<Node*> givers = order; !givers.empty();) {
      const auto giver = std::ranges::max_element(givers, {}, &Node::level);
      std::ranges::stable_sort(order, {}, &Node::level);
      const double ceiling = (*giver)->level() - level_enough * mean_level();
      const bool moved =
          std::ranges::any_of(order, [&](Node* taker) { return taker->level() < ceiling && hand(**giver, *taker); });
      if (!moved) givers.erase(giver);
    }
  }

  [[nodiscard]] double mean_level() const {
    double weight = 0;
    double cores = 0;
    for (const auto& [id, node] : nodes) {
      weight += node.weight;
      cores += static_cast<double>(node.member->cores);
    }
    return cores == 0 ? 0 : weight / cores;
  }

  std::map<std::string, Node> nodes;
  std::vector<Move> moves;

 private:
  /// Moves the piece that brings the two closest, if any does.
  bool hand(Node& giver, Node& taker) {
    const double ideal = (giver.level() - taker.level()) / (giver.share_of(1) + taker.share_of(1));
    auto best = giver.pieces.end();
    for (auto piece = giver.pieces.begin(); piece != giver.pieces.end(); ++piece) {
      if (piece->weight > most_overshoot * ideal) continue;
      if (best != giver.pieces.end() && std::abs(piece->weight - ideal) >= std::abs(best->weight - ideal)) continue;
      if (taker.may_have(*piece->unit) && taker.has_room_for(*piece->unit)) best = piece;
    }
    if (best == giver.pieces.end()) return false;
    giver.count(*best, -1);
    taker.count(*best, 1);
    moves.push_back({best->unit->name, giver.member->id, taker.member->id});
    giver.pieces.erase(best);
    return true;
  }
};

std::vector<UnitPlacement::Move> UnitPlacement::rescue(const Nodes& nodes, const std::vector<Unit>& units) {
  std::erase_if(welcomed_, [&](const std::string& instance) {
    return std::ranges::none_of(nodes,
                                [&](const Member* node) { return node->instance == instance && !node->draining; });
  });
  Board board(nodes);
  std::vector<Board::Piece> homeless;
  for (const Unit& unit : units) {
    const Board::Piece piece{&unit, weight_of(unit)};
    Board::Node* node = board.find(unit.node);
    if (node != nullptr && node->may_have(unit) && node->has_room_for(unit)) {
      node->count(piece, 1);
    } else {
      homeless.push_back(piece);
    }
  }
  std::ranges::stable_sort(homeless, std::greater(), &Board::Piece::weight);
  for (const Board::Piece& piece : homeless) {
    Board::Node* node = board.idlest_for(piece);
    if (node == nullptr || node->member->id == piece.unit->node) continue;
    node->count(piece, 1);
    board.moves.push_back({piece.unit->name, piece.unit->node, node->member->id});
  }
  return std::move(board.moves);
}

std::vector<UnitPlacement::Move> UnitPlacement::balance(const Nodes& nodes, const std::vector<Unit>& units,
                                                        const Survey& survey, Time now) {
  take_in(units, survey);
  Nodes ready;
  bool has_newcomer = false;
  for (const Member* member : nodes) {
    if (member->draining || !survey.nodes.contains(member->id)) continue;
    ready.push_back(member);
    if (welcomed_.insert(member->instance).second) has_newcomer = true;
  }

  Board board(ready);
  for (const Unit& unit : units) {
    Board::Node* node = board.find(unit.node);
    if (node == nullptr) continue;
    const Board::Piece piece{&unit, weight_of(unit)};
    node->count(piece, 1);
    const bool has_rested = has_newcomer || history_.at(unit.name).rests_until <= now;
    if (unit.runs && has_rested && !survey.occupied.contains(unit.name)) node->pieces.push_back(piece);
  }
  std::map<std::string, double> before;
  for (const auto& [id, node] : board.nodes) before[id] = node.weight;
  board.level_out();
  const double least_change = worthwhile * board.mean_level();
  const bool is_uneven = std::ranges::any_of(board.nodes, [&](const auto& entry) {
    const double change = std::abs(entry.second.weight - before.at(entry.first));
    return change > noticeable && entry.second.share_of(change) > least_change;
  });
  uneven_ = is_uneven ? uneven_ + 1 : 0;
  if (!has_newcomer && uneven_ < uneven_surveys) return {};
  uneven_ = 0;
  for (const Move& move : board.moves) history_.at(move.unit).rests_until = now + rest;
  return std::move(board.moves);
}

double UnitPlacement::weight_of(const Unit& unit) const {
  if (!unit.runs) return resting_weight;
  const auto found = history_.find(unit.name);
  return running_weight + (found == history_.end() ? 0 : found->second.load);
}

void UnitPlacement::take_in(const std::vector<Unit>& units, const Survey& survey) {
  std::map<UnitName, History> kept;
  for (const Unit& unit : units) {
    History history = history_[unit.name];
    if (const auto found = survey.loads.find(unit.name); found != survey.loads.end()) {
      history.load += (std::exchange(history.measured, true) ? smoothing : 1) * (found->second - history.load);
    }
    kept.emplace(unit.name, history);
  }
  history_ = std::move(kept);
}

}  // namespace millrace
