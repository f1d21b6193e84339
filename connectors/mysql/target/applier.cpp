#include "connectors/mysql/target/applier.h"

#include <mysql/mysqld_error.h>

#include <algorithm>
#include <future>
#include <optional>
#include <utility>

#include "connectors/mysql/target/target_failure.h"

namespace millrace {
namespace {

void undo(ApplySession& session) {
  if (session.undo()) return;
  throw Failure(Fault::transient, "the target rolled back a transaction, as after a deadlock",
                "end the sessions that lock the target's tables");
}

/// A mark that could not be written is no reason to try the rows again on this attempt.
void commit(const Applier::Stretch& stretch, ApplySession& session) try {
  stretch.commit(session);
} catch (const MysqlFailure& failure) {
  throw Failure(as_target_failure(failure));
}

}  // namespace

Applier::Applier(const TargetConfig& config, const TargetMarks& marks, std::function<void(const Failure&)> reject)
    : config_(&config), marks_(&marks), reject_(std::move(reject)) {
  add_session();
}

void Applier::add_session() {
  sessions_.push_back(std::make_unique<ApplySession>(config_->endpoint));
  // Slot 0 is the schema's.
  marks_->enlist(sessions_.back()->connection(), sessions_.size());
  windows_.emplace_back(config_->statement_rows);
}

size_t Applier::width() const {
  return sessions_.front()->reads_committed() ? config_->connections : 1;
}

void Applier::shrink() {
  for (Window& window : windows_) window = Window(config_->statement_rows);
  for (const auto& session : sessions_) session->shrink();
}

void Applier::apply(std::span<const Stretch> stretches) {
  size_t applied = 0;
  if (stretches.size() > 1 && pause_left_ > 0) {
    --pause_left_;
  } else if (stretches.size() > 1) {
    applied = fold_apart(stretches) ? apply_at_once(stretches) : 0;
    if (applied == stretches.size()) {
      next_pause_ = 1;
      return;
    }
    pause_parallel_work();
  }
  apply_in_order({stretches[applied].changes.begin(), stretches.back().changes.end()});
}

void Applier::pause_parallel_work() {
  constexpr size_t longest_pause = 64;
  pause_left_ = std::exchange(next_pause_, std::min(next_pause_ * 2, longest_pause));
}

bool Applier::fold_apart(std::span<const Stretch> stretches) {
  while (sessions_.size() < stretches.size()) add_session();
  size_t late = 0;
  size_t rows = 0;
  for (size_t i = 0; i < stretches.size(); ++i) {
    if (!windows_[i].fold(stretches[i].changes)) return false;
    for (size_t earlier = 0; earlier < i; ++earlier) late += windows_[i].hold_back_behind(windows_[earlier]);
    rows += i == 0 ? 0 : windows_[i].size();
  }
  // Rows that change again and again cost less in one fold.
  return late * 2 < rows;
}

size_t Applier::apply_at_once(std::span<const Stretch> stretches) {
  std::vector<std::shared_future<void>> results;
  for (size_t i = 0; i < stretches.size(); ++i) {
    const std::shared_future<void> previous = i == 0 ? std::shared_future<void>() : results.back();
    results.emplace_back(std::async(std::launch::async, [&, i, previous] {
      ApplySession& session = *sessions_[i];
      session.checkpoint(true);
      windows_[i].send_part(RowFold::Part::early, session, overwrite_);
      if (previous.valid()) previous.get();
      windows_[i].send_part(RowFold::Part::late, session, overwrite_);
      if (i + 1 < stretches.size()) commit(stretches[i], session);
    }));
  }
  for (const auto& result : results) result.wait();
  size_t applied = 0;
  try {
    for (; applied < results.size(); ++applied) results[applied].get();
  } catch (const RowRefusal& refusal) {
    overwrite_ = overwrite_ || refusal.duplicate();
  } catch (const MysqlFailure& failure) {
    if (failure.code() != ER_LOCK_WAIT_TIMEOUT && failure.code() != ER_LOCK_DEADLOCK) throw;
  }
  for (size_t i = applied; i < results.size(); ++i) undo(*sessions_[i]);
  std::swap(sessions_.front(), sessions_[std::min(applied, results.size() - 1)]);
  return applied;
}

void Applier::apply_in_order(std::span<const RoutedChange> changes) {
  if (changes.empty()) return;
  ApplySession& session = leading();
  session.checkpoint(false);
  try {
    windows_.front().send(changes, session, overwrite_);
    return;
  } catch (const RowRefusal& refusal) {
    undo(session);
    if (refusal.duplicate() && !std::exchange(overwrite_, true)) {
      apply_in_order(changes);
      return;
    }
  }
  if (changes.size() > 1) {
    apply_in_order(changes.first(changes.size() / 2));
    apply_in_order(changes.subspan(changes.size() / 2));
    return;
  }
  apply_alone(changes.front());
}

void Applier::apply_alone(const RoutedChange& routed) {
  const auto& [change, route] = routed;
  ApplySession& session = leading();
  std::optional<RowRefusal> reported;
  for (Manner manner;;) {
    session.checkpoint(false);
    try {
      Window::send_alone(routed, session, manner);
      return;
    } catch (const RowRefusal& refusal) {
      undo(session);
      if (!manner.lax) reported = refusal;
      if (refusal.lacks_a_parent() && !std::exchange(manner.cascades_by_hand, true)) continue;
      if (!route->has_generated_columns() || std::exchange(manner.lax, true)) break;
    }
  }
  // The row is not to blame for what an ALTER did.
  session.require_unaltered(route->target());
  reject_(reported->at(route->describe(*change)).blaming(change->ordinal));
}

}  // namespace millrace
