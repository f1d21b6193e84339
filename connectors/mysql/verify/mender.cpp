#include "connectors/mysql/verify/mender.h"

#include <algorithm>
#include <numeric>
#include <thread>

#include "codecs/ddl/names.h"
#include "connectors/mysql/target/apply_session.h"
#include "connectors/mysql/target/row_route.h"
#include "connectors/mysql/target/target_failure.h"

namespace millrace {
namespace {

/// The statements for the rows of one table of the target, from whichever table they come.
struct Routes {
  Destination destination;
  PlanCache<RowRoute> by_table;
};

RowRoute route_for(const Table& table, const TablePair& pair, const Destination& destination) {
  TargetTable target{pair.name(), pair.definition};
  for (const Column& column : table.columns) {
    const ColumnDefinition* const found = pair.definition->column(column.name);
    target.columns.push_back(found == nullptr ? TargetTable::no_column
                                              : static_cast<uint32_t>(found - pair.definition->columns.data()));
  }
  std::vector<std::string> key;
  key.reserve(pair.key.size());
  for (const uint32_t column : pair.key) key.push_back(pair.columns[column].incoming);
  return {table, std::move(target), destination, key, false};
}

/// One transaction, which is rolled back unless it is committed. Foreign keys are off, so nothing cascades.
class Mending {
 public:
  explicit Mending(const MysqlEndpoint& target) : session_(target) {}

  /// Returns those that were written.
  std::vector<Suspect*> write(std::span<Suspect* const> rows) {
    if (attempt([&] { std::ranges::for_each(rows, [&](const Suspect* row) { write(*row, row->flaw()); }); }) ==
        std::nullopt) {
      return {rows.begin(), rows.end()};
    }
    std::vector<Suspect*> written;
    std::vector<Suspect*> displaced;
    const auto write_alone = [&](Suspect* row, Flaw flaw) {
      const std::optional<RowRefusal> refusal = attempt([&] { write(*row, flaw); });
      // Another wrong row may hold its unique value, and want this one's.
      if (refusal && refusal->duplicate() && flaw == Flaw::different && !attempt([&] { write(*row, Flaw::surplus); })) {
        displaced.push_back(row);
      } else if (refusal) {
        row->reading->table->verdict.unmendable = refusal->cause();
      } else {
        written.push_back(row);
      }
    };
    for (Suspect* row : rows) write_alone(row, row->flaw());
    for (Suspect* row : std::vector(displaced)) write_alone(row, Flaw::missing);
    return written;
  }

  ApplySession& session() { return session_; }

 private:
  /// Undoes what `statements` wrote if a row is refused.
  std::optional<RowRefusal> attempt(const std::function<void()>& statements) {
    session_.checkpoint(true);
    std::optional<RowRefusal> refusal;
    try {
      statements();
      session_.flush();
      return std::nullopt;
    } catch (const MysqlFailure&) {
      throw;
    } catch (const RowRefusal& refused) {
      refusal = refused;
    } catch (const Failure& failure) {
      refusal.emplace(failure);
    }
    if (!session_.undo()) throw Failure(Fault::transient, "the target has rolled a repair back");
    return refusal;
  }

  void write(const Suspect& suspect, Flaw flaw) {
    const TablePair& pair = suspect.pair();
    const KeptRow& kept = (flaw == Flaw::surplus ? suspect.target : suspect.source)->row;
    Routes& routes = routes_.try_emplace(&pair, Routes{{quoted(pair.name())}}).first->second;
    const RowRoute& route = routes.by_table.get(
        *kept.table, [&](const Table& table) { return route_for(table, pair, routes.destination); });
    arena_.clear();
    Cell* const row = kept.cells(arena_);
    for (size_t i = 0; flaw == Flaw::different && i < kept.table->columns.size(); ++i) {
      const auto is_it = [&](const ComparedColumn& each) {
        return same_name(each.incoming, kept.table->columns[i].name);
      };
      if (std::ranges::none_of(pair.columns, is_it)) row[i].kind = CellKind::absent;
    }
    for (uint64_t copy = 0; copy < suspect.copies(); ++copy) {
      SqlText& text = session_.start();
      switch (flaw) {
        case Flaw::surplus: route.append_delete(row, text); break;
        case Flaw::different: route.append_update(row, row, text); break;
        case Flaw::missing:
          text.append(route.insert_opening());
          route.append_row(row, text);
          break;
      }
      session_.finish({.generated_columns = route.has_generated_columns()});
    }
  }

  ApplySession session_;
  std::map<const TablePair*, Routes> routes_;
  Arena arena_;
};

class Mender {
 public:
  Mender(const Replication& replication, const MysqlEndpoint& target, Standings& standings, Trial& trial)
      : replication_(&replication), target_(&target), standings_(&standings), trial_(&trial) {}

  /// Fewer rows take fewer locks, so a transaction that meets the job's is tried again in halves.
  void mend(std::vector<Suspect*> rows, int setbacks = 0) {
    constexpr int most_setbacks = 20;
    try {
      leave_to_the_job(rows, std::nullopt, false);
      while (!rows.empty() && !commit(rows)) {
      }
    } catch (const Failure& failure) {
      if (failure.fault() != Fault::transient || setbacks == most_setbacks) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(10 * setbacks));
      const auto middle = rows.begin() + std::ssize(rows) / 2;
      mend({rows.begin(), middle}, setbacks + 1);
      mend({middle, rows.end()}, setbacks + 1);
    }
  }

 private:
  /// Rows first and the mark last, as the job does. From then on the job can commit nothing, and whatever it has in
  /// hand is in the log. Returns false, having written nothing, if `rows` had to lose some.
  bool commit(std::vector<Suspect*>& rows) {
    Mending mending(*target_);
    const std::vector<Suspect*> written = mending.write(rows);
    const std::optional<MarkHead> head = replication_->marks.sign(mending.session().connection());
    trial_->catch_up();
    const bool told = head && !head->position.empty() && !replication_->relayed_mark;
    const auto reached = told ? std::optional(standings_->place_of(*head)) : std::nullopt;
    if (leave_to_the_job(rows, reached, replication_->marks.has_writer(mending.session().connection()))) return false;
    mending.session().commit();
    for (const Suspect* row : written) row->reading->table->verdict.mended += row->copies();
    return true;
  }

  /// Drops the rows that the job has changed on its way to `reached`, or may have. Returns whether there were any.
  bool leave_to_the_job(std::vector<Suspect*>& rows, const std::optional<BinlogOffset>& reached, bool running) {
    const auto is_taken = [&](const Suspect* row) {
      const Ruling::Kind kind = trial_->ruling(*row).kind;
      bool taken = kind != Ruling::flawed && kind != Ruling::likely;
      if (row->first_change) {
        const bool rewound = row->reading->is_exact() && !row->pair().key.empty();
        taken = taken || !rewound || (reached && *row->first_change < *reached);
      }
      // A delete that found nothing holds no lock, so the job may have one in hand.
      const bool may_be_gone = running && !row->target && row->removed_at;
      taken = taken || may_be_gone;
      if (taken)
        row->reading->table->await((may_be_gone ? row->removed_at : row->first_change).value_or(BinlogOffset()));
      return taken;
    };
    return std::erase_if(rows, is_taken) > 0;
  }

  const Replication* replication_;
  const MysqlEndpoint* target_;
  Standings* standings_;
  Trial* trial_;
};

}  // namespace

void mend(std::span<Suspect* const> flawed, const Replication& replication, const MysqlEndpoint& target,
          Standings& standings, Trial& trial) {
  constexpr size_t transaction_rows = 2000;
  std::vector<Suspect*> rows(flawed.begin(), flawed.end());
  // What leaves makes room in unique keys for what comes.
  std::ranges::stable_sort(rows, {}, &Suspect::flaw);
  Mender mender(replication, target, standings, trial);
  try {
    for (std::span rest(rows); !rest.empty();) {
      const std::span some = rest.first(std::min(rest.size(), transaction_rows));
      mender.mend({some.begin(), some.end()});
      rest = rest.subspan(some.size());
    }
  } catch (const MysqlFailure& failure) {
    throw as_target_failure(failure);
  }
}

}  // namespace millrace
