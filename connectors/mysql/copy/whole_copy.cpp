#include "connectors/mysql/copy/whole_copy.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "model/crash_point.h"
#include "model/log.h"

namespace millrace {
namespace {

constexpr int attempts_without_locks = 20;
constexpr std::chrono::hours longest_scan{1};

}  // namespace

WholeCopy::WholeCopy(const std::vector<TablePtr>& tables, bool has_row_locks, CopyContext& context,
                     std::optional<CopySession>& session)
    : context_(&context), session_(&session), has_row_locks_(has_row_locks) {
  for (const TablePtr& table : tables) {
    plans_.push_back(std::make_shared<const ResultPlan>(table, context.server->charsets()));
  }
}

WholeCopy::~WholeCopy() {
  if (phase_ == Phase::opened || phase_ == Phase::delivering) session_->reset();
}

CopySession& WholeCopy::session() {
  return *session_ ? **session_ : session_->emplace(*context_->server, context_->server->stop(), longest_scan);
}

CopyStep WholeCopy::step(Batch& batch, const BinlogPosition& position) {
  try {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (phase_ >= Phase::opened) return deliver(batch);
  } catch (const MysqlFailure& failure) {
    if (phase_ == Phase::delivering || !is_worth_reading_again(failure)) throw failure.at("copying " + name().dotted());
    try_again();
    pause(failure.cause());
  }
  if (phase_ == Phase::waiting && !has_row_locks_ && attempts_ >= attempts_without_locks)
    pause("it never stops changing");
  if (std::chrono::steady_clock::now() < paused_until_) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return CopyStep::waited;
  }
  pause_note_.reset();
  if (phase_ == Phase::waiting) {
    // All that takes time comes before the stream's position is noted.
    estimated_rows_ = estimate_rows(session().connection(), name());
    context_->horizon = context_->server->log_end();
    phase_ = Phase::caught_up;
    return CopyStep::again;
  }
  phase_ = Phase::opened;
  try {
    open(position);
  } catch (const MysqlFailure&) {
    // It may be due to DDL that the stream has yet to reach.
    failure_ = std::current_exception();
    context_->horizon = context_->server->log_end();
  }
  return CopyStep::again;
}

void WholeCopy::open(const BinlogPosition& position) {
  ++attempts_;
  locked_ = (attempts_ > attempts_without_locks || !session().wait_until_visible(position)) && has_row_locks_;
  std::optional<CopySession> locker;
  if (locked_) {
    log_info(
        fmt::format("{} is read in one piece and has no quiet moment, so its writers wait while its rows are counted",
                    name().dotted()));
    MysqlConnection& lock = locker.emplace(*context_->server, context_->server->stop(), longest_scan).connection();
    lock.query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    // Writers queue behind it, so it must not itself wait long for one.
    lock.query("SET innodb_lock_wait_timeout = 1");
    lock.query("START TRANSACTION");
    for (const auto& plan : plans_) {
      lock.query(fmt::format("SELECT COUNT(*) FROM {} USE INDEX () LOCK IN SHARE MODE", quoted(plan->table()->name)));
    }
  }
  if (plans_.size() > 1) {
    MysqlConnection& reader = session().connection();
    reader.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    reader.query("START TRANSACTION");
    // This keeps DDL from each table until its turn.
    for (const auto& plan : plans_) reader.query(fmt::format("SELECT 1 FROM {} LIMIT 1", quoted(plan->table()->name)));
  }
  // The server has opened its view of the table by the time that a row, or the end, arrives.
  select_current();
  piece_ = {};
  piece_.fill(session(), *plans_.front(), {.rows = 1});
  context_->horizon = context_->server->log_end();
}

void WholeCopy::select_current() {
  session().select(fmt::format("SELECT {} FROM {} AS t", plans_[current_]->select_list(), quoted(name())));
}

CopyStep WholeCopy::deliver(Batch& batch) {
  bool more = session().mid_result() && piece_.fill(session(), *plans_[current_], context_->piece);
  rows_ += piece_.count;
  piece_.move_into(batch, plans_[current_]);
  phase_ = Phase::delivering;
  crash_point("copy.keyless_piece");
  if (!more && current_ + 1 < plans_.size()) {
    ++current_;
    select_current();
    more = true;
  }
  if (!more && plans_.size() > 1) session().connection().query("ROLLBACK");
  batch.progress.between_transactions = !more;
  if (!more) phase_ = Phase::finished;
  return CopyStep::filled;
}

bool WholeCopy::sift(Batch& /*batch*/, std::span<Run* const> runs) {
  for (Run* run : runs) run->count = 0;
  note_change();
  return true;
}

void WholeCopy::note_change() {
  if (phase_ == Phase::opened && !locked_) try_again();
}

void WholeCopy::pause(std::string_view why) {
  constexpr std::chrono::milliseconds longest_pause{30'000};
  const std::string reason = fmt::format("{} must be read at one instant, and cannot be now: {}", name().dotted(), why);
  log_warning(fmt::format("{}; trying again in {} ms", reason, next_pause_.count()));
  pause_note_.emplace(reason);
  attempts_ = 0;
  paused_until_ = std::chrono::steady_clock::now() + next_pause_;
  next_pause_ = std::min(2 * next_pause_, longest_pause);
}

void WholeCopy::try_again() {
  session_->reset();
  failure_ = nullptr;
  phase_ = Phase::waiting;
}

}  // namespace millrace
