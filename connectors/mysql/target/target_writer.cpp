#include "connectors/mysql/target/target_writer.h"

#include <fmt/core.h>
#include <mysql/errmsg.h>

#include <algorithm>
#include <utility>

#include "connectors/mysql/reverse/lane_origin.h"
#include "connectors/mysql/target/applier.h"
#include "connectors/mysql/target/resumption.h"
#include "connectors/mysql/target/row_routes.h"
#include "connectors/mysql/target/target_failure.h"
#include "model/crash_point.h"
#include "state/lull.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

template <typename Work>
auto on_target(Work work) try {
  return work();
} catch (const MysqlFailure& failure) {
  throw as_target_failure(failure);
}

/// DDL takes as long as it takes.
MysqlEndpoint patient(MysqlEndpoint endpoint) {
  endpoint.read_timeout = 24 * 20h;
  return endpoint;
}

TargetConfig with_longer_wait(TargetConfig config, unsigned timeouts) {
  constexpr unsigned most_doublings = 10;
  config.endpoint.read_timeout =
      std::min(config.endpoint.read_timeout * (1U << std::min(timeouts, most_doublings)), patient({}).read_timeout);
  return config;
}

class TargetWriter final : public SinkWriter {
 public:
  TargetWriter(const TargetConfig& config, SinkRequest request, std::atomic<unsigned>& timeouts)
      : config_(with_longer_wait(config, timeouts)),
        timeouts_(&timeouts),
        request_(std::move(request)),
        marks_(config.own_database, request_.job, request_.lane),
        schema_session_(patient(config.endpoint)),
        schema_(take_over()),
        applier_(config_, marks_, request_.reject),
        routes_(config_, *schema_, applier_.leading().row_aliases()) {}

  [[nodiscard]] const Mark& resume_mark() const override { return resumed_; }
  [[nodiscard]] bool gathers() const override { return true; }

  void write(const Batch& batch) override {
    on_target([&] {
      std::span<const Change> changes = batch.decoded.changes;
      const auto statement =
          changes.first(std::ranges::find_if_not(changes, is_statement, &Change::operation) - changes.begin());
      if (introduced_ && batch.progress.entries.contains(std::string(echoed_statement))) accept_outside_change();
      newcomers_.insert(newcomers_.end(), batch.tables.begin(), batch.tables.end());
      if (!introduced_ || (between_transactions_ && !newcomers_.empty())) introduce(batch.progress.copy.has_value());
      if (!statement.empty()) apply_statement({statement.begin(), statement.end()});
      routes_.prepare_for(changes.subspan(statement.size()));
      for (const Change& change : changes.subspan(statement.size())) route(change);
      gathered_.push_back({&batch, changes_.size()});
      between_transactions_ = batch.progress.between_transactions;
      if (!batch.progress.copy && between_transactions_ && schema_->awaits_end_of_copy()) finish_copy();
    });
  }

  void flush() override {
    on_target([&] { apply_gathered(); });
  }

  void commit(MarkUpdate& update, bool /*last*/) override {
    on_target([&] {
      if (is_first_copy_order(update)) schema_->introduce({}, true);
      apply_gathered();
      // Others of these entries may be in the target already; writing them again changes nothing.
      uncommitted_.head = update.head;
      add_changes(uncommitted_.entries, update.entries);
      commit_all();
    });
  }

 private:
  struct Gathered {
    const Batch* batch;
    /// Where its changes end in `changes_`.
    size_t end;
  };

  /// `resnapshot` may give a job its first position, and the save modes then hold as on any first start.
  [[nodiscard]] bool is_first_copy_order(const MarkUpdate& update) const {
    if (introduced_ || !resumed_.head.position.empty() || request_.source == nullptr) return false;
    Mark ordered{update.head, {}};
    for (const auto& [name, value] : update.entries) {
      if (value) ordered.entries.emplace(name, *value);
    }
    // A position that comes from another sink has rows behind it.
    return update.head.next_ordinal == resumed_.head.next_ordinal &&
           !request_.source->unfinished_copies(ordered).empty();
  }

  std::unique_ptr<TargetSchema> take_over() {
    MysqlConnection& connection = schema_session_.connection();
    connection.query("SET wait_timeout = 2000000, innodb_lock_wait_timeout = 10");
    TargetMarks::Stored found = claim_lane(marks_, connection, request_);
    resumed_ = choose_mark(found.mark, config_, request_);
    uncommitted_ = {resumed_.head, changes_between(found.mark.entries, resumed_.entries)};
    if (is_part()) {
      found.notes = marks_.of_lane(request_.whole_lane).read(connection).value_or(TargetMarks::Stored()).notes;
    } else {
      // What it knew of the tables is from before they were served by others.
      if (is_handed_over(found.mark, request_)) save_notes(changes_between(std::exchange(found.notes, {}), {}));
      if (const EntryChanges origin = origin_changes(request_.source, config_, found.notes); !origin.empty())
        save_notes(origin);
    }
    return make_target_schema({.config = &config_,
                               .request = &request_,
                               .session = &schema_session_,
                               .first_start = resumed_.head.position.empty() && !is_part(),
                               .notes = std::move(found.notes),
                               .save_notes = [this](const EntryChanges& notes) { save_notes(notes); },
                               .before_ddl = [this] { require_say_over_tables(); }});
  }

  [[nodiscard]] bool is_part() const { return !request_.whole_lane.empty(); }

  void require_say_over_tables() {
    if (is_part()) throw Failure(Fault::blocked, "a table is new to the job");
    // A read may have opened the session anew, after another writer had ended it.
    marks_.require_lane(schema_session_.connection());
  }

  void save_notes(const EntryChanges& notes) {
    require_say_over_tables();
    MysqlConnection& connection = schema_session_.connection();
    connection.query("BEGIN");
    marks_.write_notes(connection, notes);
    crash_point("mysql.before_notes");
    connection.query("COMMIT");
    crash_point("mysql.after_notes");
  }

  void introduce(bool copying) {
    if (std::exchange(introduced_, true)) commit_gathered();
    for (const TablePtr& table : newcomers_) routes_.expect(*table);
    schema_->introduce(std::exchange(newcomers_, {}), copying);
    routes_.forget();
  }

  void accept_outside_change() {
    commit_gathered();
    schema_->accept_outside_change();
    routes_.forget();
  }

  void apply_statement(std::vector<Change> records) {
    commit_gathered();
    routes_.forget();
    while (!records.empty()) {
      try {
        schema_->apply(records);
        return;
      } catch (const Failure& failure) {
        if (!failure.rejects_a_change()) throw;
        request_.reject(failure);
        const Change blamed = *std::ranges::find(records, failure.blamed_ordinal(), &Change::ordinal);
        std::erase_if(records, [&](const Change& record) {
          return record.ordinal == blamed.ordinal || (!blamed.sql.empty() && record.sql == blamed.sql);
        });
      }
    }
  }

  void finish_copy() {
    commit_gathered();
    schema_->finish_copy();
    routes_.forget();
  }

  void route(const Change& change) {
    try {
      if (is_statement(change.operation)) {
        throw Failure(Fault::blocked, "DDL on " + change.table->name.dotted() + " came in the midst of rows",
                      "run it on the target yourself, then set it aside");
      }
      changes_.push_back({&change, &routes_.of(*change.table)});
    } catch (const MysqlFailure&) {
      throw;
    } catch (const Failure& failure) {
      if (failure.fault() != Fault::blocked) throw;
      // Dead letters are kept in the order of their batches.
      apply_gathered();
      request_.reject(failure.blaming(change.ordinal));
    }
  }

  /// Cuts what has been gathered between transactions, into parts of about equal size.
  std::vector<Applier::Stretch> stretches() {
    constexpr size_t least_weight = size_t{1} << 20;
    size_t weight = 0;
    for (const Gathered& each : gathered_) weight += each.batch->weight;
    const size_t share = std::max(least_weight, weight / applier_.width());
    std::vector<Applier::Stretch> parts;
    size_t first = 0;
    size_t begin = 0;
    size_t passed = 0;
    for (size_t i = 0; i + 1 < gathered_.size() && parts.size() + 1 < applier_.width(); ++i) {
      const auto& [batch, end] = gathered_[i];
      passed += batch->weight;
      const bool due = passed + (batch->weight / 2) >= share * (parts.size() + 1) && weight - passed >= least_weight;
      if (!due || !batch->progress.between_transactions) continue;
      const auto batches = std::span(gathered_).subspan(first, i + 1 - first);
      parts.push_back({std::span(changes_).subspan(begin, end - begin), [this, batches](ApplySession& session) {
                         pass(batches);
                         commit_on(session);
                       }});
      first = i + 1;
      begin = end;
    }
    parts.push_back({std::span(changes_).subspan(begin)});
    return parts;
  }

  void apply_changes() {
    const auto began = std::chrono::steady_clock::now();
    try {
      applier_.apply(stretches());
      has_new_rows_ = true;
    } catch (const MysqlFailure& failure) {
      const auto wait = config_.endpoint.read_timeout;
      if (failure.code() != CR_SERVER_LOST || std::chrono::steady_clock::now() - began < wait) throw;
      ++*timeouts_;
      throw Failure(Fault::transient, failure.cause(),
                    fmt::format("see why the target is silent or slow; a statement gets twice the {} s next time",
                                std::chrono::ceil<std::chrono::seconds>(wait).count()));
    }
  }

  void apply_gathered() {
    if (!changes_.empty()) apply_changes();
    pass(gathered_);
    write_letters(applier_.leading());
    if (lull_.begins(changes_.size() * sizeof(Change))) {
      changes_ = std::vector<RoutedChange>();
      applier_.shrink();
    }
    gathered_.clear();
    changes_.clear();
  }

  /// Moves the uncommitted mark past batches. Passing some again, with those after them, does no harm.
  void pass(std::span<const Gathered> batches) {
    for (const Gathered& each : batches) {
      const Progress& progress = each.batch->progress;
      uncommitted_.head.position = progress.position;
      uncommitted_.head.next_ordinal = progress.next_ordinal;
      add_changes(uncommitted_.entries, progress.entries);
    }
  }

  /// Those that the uncommitted mark has passed.
  void write_letters(ApplySession& session) {
    std::vector<std::string> letters = request_.take_letters(uncommitted_.head.next_ordinal, uncommitted_.entries);
    if (letters.empty()) return;
    if (!session.in_transaction()) session.checkpoint(false);
    marks_.write_letters(session.connection(), std::move(letters));
  }

  void commit_gathered() {
    apply_gathered();
    commit_all();
  }

  void commit_all() {
    commit_on(applier_.leading());
    if (std::exchange(has_new_rows_, false)) *timeouts_ = 0;
  }

  void commit_on(ApplySession& session) {
    write_letters(session);
    if (!session.in_transaction()) session.checkpoint(false);
    crash_point("mysql.before_mark");
    marks_.write(session.connection(), uncommitted_, schema_->take_notes());
    crash_point("mysql.before_commit");
    session.commit();
    crash_point("mysql.after_commit");
    uncommitted_.entries.clear();
  }

  const TargetConfig config_;
  std::atomic<unsigned>* timeouts_;
  SinkRequest request_;
  TargetMarks marks_;
  MysqlSession schema_session_;
  Mark resumed_;
  /// The mark after all that has been applied, with the entries that the target lacks.
  MarkUpdate uncommitted_;
  std::unique_ptr<TargetSchema> schema_;
  Applier applier_;
  RowRoutes routes_;
  bool introduced_ = false;
  bool has_new_rows_ = false;
  bool between_transactions_ = true;
  std::vector<TablePtr> newcomers_;
  std::vector<Gathered> gathered_;
  Lull lull_;
  std::vector<RoutedChange> changes_;
};

}  // namespace

std::unique_ptr<SinkWriter> open_target_writer(const TargetConfig& config, const SinkRequest& request,
                                               std::atomic<unsigned>& timeouts) {
  return on_target([&] { return std::make_unique<TargetWriter>(config, request, timeouts); });
}

}  // namespace millrace
