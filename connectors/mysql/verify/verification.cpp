#include "connectors/mysql/verify/verification.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <thread>

#include "connectors/mysql/verify/chosen_tables.h"
#include "connectors/mysql/verify/pairing.h"
#include "connectors/mysql/verify/round.h"
#include "model/clock.h"
#include "model/log.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr int most_rounds = 6;
constexpr int most_repairs = 8;
constexpr std::string_view altered_in_the_target =
    "rows differ again each time they are written; look for a generated column, a trigger or another writer in the "
    "target";

using Cases = std::vector<TableCase*>;

class Verification {
 public:
  Verification(const Replication& replication, const VerifyOptions& options)
      : options_(&options),
        source_(reach_first(replication.source.endpoints)),
        target_(replication.target->endpoint),
        standings_(replication, source_->endpoint(), options.patience, options.stop),
        sides_{&replication, source_.get(), &target_, &standings_, options.repair} {}

  std::vector<TableVerdict> run() {
    standings_.renew();
    Cases cases = open_cases();
    judge(cases, options_->repair);
    std::map<TableName, TableVerdict> verdicts;
    for (const TableCase* table : cases) {
      TableVerdict& verdict = verdicts[table->pair->name()] = table->verdict;
      verdict.remaining = verdict.flawed();
    }
    for (int pass = 1; options_->repair && reopen_mended(cases); ++pass) {
      judge(cases, pass < most_repairs);
      for (const TableCase* table : cases) {
        TableVerdict& verdict = verdicts[table->pair->name()];
        verdict.mended += table->verdict.mended;
        verdict.remaining = table->verdict.flawed();
        verdict.unmendable = pass < most_repairs ? table->verdict.unmendable : std::string(altered_in_the_target);
        if (verdict.obstacle.empty()) verdict.obstacle = table->verdict.obstacle;
      }
      if (pass == most_repairs) break;
    }
    options_->require_not_stopped();
    std::vector<TableVerdict> ordered;
    ordered.reserve(verdicts.size());
    for (auto& [name, verdict] : verdicts) ordered.push_back(std::move(verdict));
    return ordered;
  }

 private:
  /// The job's standing is taken first, so that a later statement is among what it has yet to apply.
  std::vector<PairPtr> pair(const PairFilter& wanted) {
    paired_at_ = standings_.now(target_.session());
    return pair_tables(*sides_.replication, *source_, target_, wanted);
  }

  Cases open_cases() {
    ChosenTables chosen(options_->tables);
    Cases cases;
    for (PairPtr& each : pair(std::ref(chosen))) {
      cases.push_back(&cases_.emplace_back());
      open(*cases.back(), std::move(each));
    }
    chosen.require_all_found(cases.size());
    return cases;
  }

  void open(TableCase& table, PairPtr pair) {
    const uint64_t mended = table.verdict.mended;
    table = {.pair = std::move(pair)};
    table.verdict = table.pair->blank;
    table.verdict.mended = mended;
    if (paired_at_.is_copying(table.verdict.sources)) {
      table.verdict.lacks.clear();
      table.verdict.obstacle = "the job has yet to finish copying it";
    } else if (table.pair->target) {
      table.due = {{}};
    }
  }

  /// Runs rounds until every row of these cases is judged, or there is no hope of it.
  void judge(Cases& cases, bool mends) {
    Cases open = cases;
    for (int round = 1; !open.empty(); ++round) {
      options_->require_not_stopped();
      if (round > 1) std::this_thread::sleep_for(std::chrono::milliseconds(50 * round));
      Docket docket(sides_, mends, options_->most_listed);
      for (TableCase* table : open) {
        table->earlier_doubts = std::exchange(table->doubts, {});
        if (table->earlier_doubts.empty() && !table->verdict.lacks.empty())
          docket.add({{}, std::make_shared<const Reading>(Reading{table, {}, paired_at_})});
      }
      compare_due_ranges(open, sides_, *options_, docket);
      std::erase_if(open, [](const TableCase* table) { return table->setback.empty() && table->doubts.empty(); });
      const BinlogOffset reached = wait_for_the_job(open);
      std::erase_if(open, [&](TableCase* table) {
        if (round < most_rounds && (!table->awaits || *table->awaits < reached)) return false;
        table->verdict.obstacle = table->setback.empty() ? doubts_in(*table) : table->setback;
        return true;
      });
      pair_anew(open, cases);
    }
  }

  static std::string doubts_in(const TableCase& table) {
    return fmt::format("the difference in {} may be changes that the job has yet to apply",
                       counted(table.doubts.size(), "row"));
  }

  BinlogOffset wait_for_the_job(const Cases& cases) {
    std::optional<BinlogOffset> last;
    for (const TableCase* table : cases) last = std::max(last, table->awaits);
    if (!last) return {};
    if (standings_.now(target_.session()).position.place <= *last)
      log_info("waiting for the job to pass " + last->text());
    return standings_.wait_beyond(*last, target_.session());
  }

  /// Of the open cases, those that have had a setback. One whose table is gone leaves both lists.
  void pair_anew(Cases& open, Cases& all) {
    std::map<TableName, TableCase*> set_back;
    for (TableCase* table : open) {
      if (!table->setback.empty()) set_back[table->pair->name()] = table;
    }
    if (set_back.empty()) return;
    standings_.renew();
    for (PairPtr& each : pair([&](const TableName& target, const auto&) { return set_back.contains(target); })) {
      TableCase& table = *set_back.extract(each->name()).mapped();
      this->open(table, std::move(each));
    }
    for (Cases* cases : {&open, &all})
      std::erase_if(*cases, [&](const TableCase* table) { return set_back.contains(table->pair->name()); });
  }

  /// Keeps the cases in which a repair, or the job, may have changed something, and makes their flaws due again.
  bool reopen_mended(Cases& cases) {
    std::erase_if(cases, [](const TableCase* table) { return table->flawed_ranges.empty(); });
    const BinlogOffset reached = wait_for_the_job(cases);
    std::erase_if(cases, [&](TableCase* table) {
      if (table->verdict.mended == 0 && !(table->awaits && *table->awaits < reached)) return true;
      *table = {.pair = table->pair, .verdict = table->pair->blank, .due = table->flawed_ranges};
      return false;
    });
    return !cases.empty();
  }

  const VerifyOptions* options_;
  std::unique_ptr<MysqlServer> source_;
  MysqlServer target_;
  Standings standings_;
  Sides sides_;
  std::list<TableCase> cases_;
  Standing paired_at_;
};

}  // namespace

void VerifyOptions::require_not_stopped() const {
  if (stop.stop_requested()) throw Failure(Fault::transient, "the comparison was stopped", "start it again");
}

void VerifyOptions::sleep_until(std::chrono::steady_clock::time_point time) const {
  sleep_unless_stopped(time - std::chrono::steady_clock::now(), stop);
  require_not_stopped();
}

std::vector<TableVerdict> verify(const Replication& replication, const VerifyOptions& options) {
  return Verification(replication, options).run();
}

}  // namespace millrace
