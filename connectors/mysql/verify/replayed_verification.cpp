#include "connectors/mysql/verify/replayed_verification.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include "connectors/mysql/verify/chosen_tables.h"
#include "connectors/mysql/verify/pairing.h"
#include "connectors/mysql/verify/row_pile.h"
#include "connectors/spread/division.h"
#include "model/plan_cache.h"
#include "state/throttle.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr size_t batch_bytes = size_t{1} << 20;

/// One table's rows on both sides.
struct Comparison {
  PairPtr pair;
  TableVerdict verdict;
  std::optional<RowPile> pile;
  /// Some of the source's rows are in the pile.
  bool begun = false;
};

/// Compares tables within one read view of the target.
class Replay {
 public:
  Replay(const Replayable& source, size_t lane_index, const Replication& replication, const VerifyOptions& options)
      : source_(&source),
        lane_index_(lane_index),
        replication_(&replication),
        options_(&options),
        target_(replication.target->endpoint),
        view_(target_, {}, 24h),
        mapper_(replication.make_mapper()),
        throttle_(options.rows_per_second, 0) {}

  std::vector<TableVerdict> run(const PairFilter& wanted) {
    view_.connection().query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    view_.connection().query("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    const std::optional<TargetMarks::Stored> stored = replication_->marks.read(view_.connection());
    if (!stored || stored->mark.head.position.empty() || !source_->unfinished_copies(stored->mark).empty()) {
      throw Failure(Fault::blocked, "the job has yet to finish copying its tables", "run it until it has");
    }
    const Mark mark = with_parts(stored->mark);
    Batch first;
    open(mark, mark.head.position)->read(first);
    const std::vector<std::string> names = pair_up(first.tables, wanted);
    for (auto& [name, table] : tables_) read_target(table);
    view_.connection().query("COMMIT");

    if (!names.empty()) {
      Mark copying = mark;
      source_->copy_again(copying, names);
      read_source(mark, read_source(copying, mark.head.position, Side::source), Side::target);
    }
    std::vector<TableVerdict> verdicts;
    verdicts.reserve(tables_.size());
    for (auto& [name, table] : tables_) verdicts.push_back(judge(table));
    return verdicts;
  }

  /// The tables that a statement has kept from being compared.
  std::set<TableName> overtaken;

 private:
  /// The parts of a spread job have their marks in the same read view.
  Mark with_parts(const Mark& whole) {
    const TargetMarks& marks = replication_->marks;
    const auto read = [&](const std::string& part) {
      return marks.of_lane(part_lane(marks.lane(), part)).read(view_.connection()).value_or(TargetMarks::Stored()).mark;
    };
    return joined(dynamic_cast<const Spreadable&>(*source_).parts(), whole, read, 1);
  }

  /// Returns the source's tables that have rows to compare.
  std::vector<std::string> pair_up(const std::vector<TablePtr>& tables, const PairFilter& wanted) {
    constexpr uint64_t rows_in_a_part = 50'000;
    const std::vector<PairPtr> pairs = pair_tables(*replication_, tables, target_, wanted);
    std::set<std::string> names;
    for (const PairPtr& pair : pairs) {
      Comparison& table = tables_[pair->name()] = {pair, pair->blank};
      if (!pair->target) continue;
      table.pile.emplace(64 + (estimate_rows(view_.connection(), pair->name()) / rows_in_a_part),
                         std::max(batch_bytes, 64 * batch_bytes / pairs.size()));
      for (const TableName& name : pair->blank.sources) names.insert(name.dotted());
    }
    return {names.begin(), names.end()};
  }

  [[nodiscard]] std::unique_ptr<SourceReader> open(const Mark& mark, std::string_view end) const {
    return source_->open_until(
        {mark, lane_index_, batch_bytes, 16 * batch_bytes, std::filesystem::temp_directory_path()}, end);
  }

  static void pile_up(Comparison& table, Side side, RowPrinter& printer, const Cell* row) {
    table.pile->add(side, {printer.identity(row).value(), printer.digest(row).value(), printer.keep(row, false)});
  }

  void decode() {
    batch_.decode();
    if (!batch_.rejections.empty()) throw Failure(batch_.rejections.front().failure);
    options_->sleep_until(throttle_.after(batch_.change_count(), 0, Throttle::Clock::now()));
  }

  void read_target(Comparison& table) {
    if (!table.pile) return;
    const std::shared_ptr<const ResultPlan>& plan = table.pair->target;
    RowPrinter printer(*table.pair, *plan->table());
    view_.select(fmt::format("SELECT {} FROM {}", plan->select_list(), table.pair->target_rows({})));
    Piece piece;
    for (bool more = true; more;) {
      more = piece.fill(view_, *plan, {.weight = batch_bytes, .rows = 1000});
      batch_.clear();
      piece.move_into(batch_, plan);
      decode();
      for (const Change& change : batch_.decoded.changes) pile_up(table, Side::target, printer, change.after);
    }
  }

  /// Applies what a reader yields to one side, and returns the position where it ended.
  std::string read_source(const Mark& mark, const std::string& end, Side side) {
    const std::unique_ptr<SourceReader> reader = open(mark, end);
    PlanCache<std::optional<RowPrinter>> printers;
    do {
      batch_.clear();
      reader->read(batch_);
      decode();
      std::erase_if(batch_.decoded.changes, [&](const Change& change) { return note_statement(change, side); });
      mapper_->map(batch_);
      if (!batch_.rejections.empty()) throw Failure(batch_.rejections.front().failure);
      for (const Change& change : batch_.decoded.changes) apply(change, side, printers);
      if (const auto& copy = batch_.progress.copy) show(*copy);
    } while (!batch_.last);
    if (batch_.progress.copy) throw Failure(Fault::environment, "the source was resharded meanwhile", "verify again");
    return batch_.progress.position;
  }

  void show(const CopyProgress& copy) const {
    const size_t dot = copy.table.find('.');
    if (dot != std::string::npos)
      options_->show_progress({{copy.table.substr(0, dot), copy.table.substr(dot + 1)}, copy.rows});
  }

  /// Returns whether it is one.
  bool note_statement(const Change& change, Side side) {
    if (change.before != nullptr || change.after != nullptr) return false;
    for (const auto& [name, table] : tables_) {
      // A copy begins with a truncate.
      const bool matters = side == Side::target || table.begun;
      if (matters && std::ranges::count(table.verdict.sources, change.table->name) > 0) overtaken.insert(name);
    }
    return true;
  }

  void apply(const Change& change, Side side, PlanCache<std::optional<RowPrinter>>& printers) {
    const auto found = tables_.find(replication_->target->names.of(change.table->name));
    if (found == tables_.end() || !found->second.pile || overtaken.contains(found->first)) return;
    Comparison& table = found->second;
    RowPrinter& printer = *printers.get(
        *change.table, [&](const Table& version) { return std::optional(RowPrinter(*table.pair, version)); });
    if (!printer.digest(change.after != nullptr ? change.after : change.before)) {
      overtaken.insert(found->first);
      return;
    }
    // Taking a row from one side is adding it to the other.
    if (change.before != nullptr)
      pile_up(table, side == Side::source ? Side::target : Side::source, printer, change.before);
    if (change.after != nullptr) pile_up(table, side, printer, change.after);
    if (side == Side::target) return;
    table.begun = true;
    table.verdict.rows += (change.after != nullptr ? 1 : 0) - (change.before != nullptr ? 1 : 0);
  }

  TableVerdict judge(Comparison& table) const {
    TableVerdict& verdict = table.verdict;
    if (overtaken.contains(verdict.name)) {
      verdict.lacks.clear();
      verdict.obstacle = "the job has yet to apply a statement on it";
    } else if (table.pile) {
      table.pile->match([&](const Mismatch& mismatch) { count(*table.pair, mismatch, verdict); });
    }
    verdict.remaining = verdict.flawed();
    return verdict;
  }

  void count(const TablePair& pair, const Mismatch& mismatch, TableVerdict& verdict) const {
    const uint64_t copies = pair.key.empty() ? std::abs(mismatch.surplus) : 1;
    Flaw flaw = Flaw::different;
    if (!mismatch.source) flaw = Flaw::surplus;
    if (!mismatch.target) flaw = Flaw::missing;
    verdict.count(flaw, copies);
    if (verdict.listed.size() < options_->most_listed) verdict.listed.push_back({flaw, mismatch.shown(pair), copies});
  }

  const Replayable* source_;
  size_t lane_index_;
  const Replication* replication_;
  const VerifyOptions* options_;
  MysqlServer target_;
  CopySession view_;
  std::unique_ptr<Mapper> mapper_;
  Throttle throttle_;
  /// By the target's names.
  std::map<TableName, Comparison> tables_;
  Batch batch_;
};

}  // namespace

std::vector<TableVerdict> verify_by_replay(const Replayable& source, size_t lane_index, const Replication& replication,
                                           const VerifyOptions& options) {
  if (options.repair) {
    throw Failure(Fault::usage, "--repair needs a MySQL source",
                  "verify without it, and copy the tables that differ again with `millrace resnapshot --tables`");
  }
  ChosenTables chosen(options.tables);
  PairFilter wanted = std::ref(chosen);
  std::map<TableName, TableVerdict> verdicts;
  for (const auto deadline = std::chrono::steady_clock::now() + options.patience;; std::this_thread::sleep_for(1s)) {
    Replay replay(source, lane_index, replication, options);
    for (TableVerdict& verdict : replay.run(wanted)) verdicts[verdict.name] = std::move(verdict);
    chosen.require_all_found(verdicts.size());
    if (replay.overtaken.empty() || std::chrono::steady_clock::now() > deadline) break;
    wanted = [again = replay.overtaken](const TableName& target, const auto&) { return again.contains(target); };
  }
  std::vector<TableVerdict> ordered;
  ordered.reserve(verdicts.size());
  for (auto& [name, verdict] : verdicts) ordered.push_back(std::move(verdict));
  return ordered;
}

}  // namespace millrace
