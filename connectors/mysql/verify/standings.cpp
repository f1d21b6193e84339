#include "connectors/mysql/verify/standings.h"

#include <algorithm>
#include <thread>

#include "connectors/mysql/verify/pending_changes.h"

namespace millrace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

bool Standing::is_copying(const std::vector<TableName>& tables) const {
  return copies &&
         std::ranges::any_of(tables, [&](const TableName& name) { return copies->unfinished().contains(name); });
}

const BinlogPosition& Standings::located(const std::string& stored) {
  if (stored != last_located_.first) last_located_ = {stored, position_on(source_, stored)};
  return last_located_.second;
}

BinlogOffset Standings::place_of(const MarkHead& head) {
  const std::scoped_lock lock(mutex_);
  return located(head.position).place;
}

Standing Standings::standing_at(Mark mark, bool exact) {
  const BinlogPosition& position = located(mark.head.position);
  auto copies = std::make_shared<const CopyMarks>(mark.entries);
  return {position, exact, std::make_shared<const Mark>(std::move(mark)), position.place, std::move(copies)};
}

void Standings::renew() {
  const std::scoped_lock lock(mutex_);
  recent_ = {};
  try {
    Mark mark = replication_->relayed_mark ? replication_->relayed_mark(patience_) : replication_->stored;
    // A job that has never run owes the target nothing.
    if (mark.head.position.empty())
      mark.head.position = BinlogPosition{.server = source_.identity(), .place = source_.log_end()}.encode();
    bound_ = standing_at(std::move(mark), false);
  } catch (const Failure& failure) {
    bound_ = {.obstacle = failure.cause() + "; " + failure.remedy()};
  }
}

Standing Standings::seen_by(MysqlConnection& target) {
  const std::optional<MarkHead> head =
      replication_->relayed_mark ? std::nullopt : replication_->marks.read_head(target);
  const std::scoped_lock lock(mutex_);
  if (!head || head->position.empty()) return bound_;
  const BinlogPosition position = located(head->position);
  // A whole mark may be large, so a recent one serves many.
  if (!recent_.base || recent_.base_place > position.place || Clock::now() - recent_since_ > 10s) {
    recent_ = standing_at(replication_->marks.read(target).value().mark, true);
    recent_since_ = Clock::now();
  }
  return {position, true, recent_.base, recent_.base_place, recent_.copies};
}

Standing Standings::now(MysqlSession& target) {
  // Also replaces a connection that the server has closed.
  target.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  MysqlConnection& connection = target.connection();
  connection.query("BEGIN");
  Standing standing = seen_by(connection);
  connection.query("COMMIT");
  return standing;
}

BinlogOffset Standings::wait_beyond(const BinlogOffset& place, MysqlSession& target) {
  BinlogOffset reached;
  for (auto moved = Clock::now();; std::this_thread::sleep_for(100ms)) {
    if (replication_->relayed_mark) renew();
    const Standing standing = now(target);
    if (!standing.obstacle.empty()) return reached;
    if (std::exchange(reached, standing.position.place) != standing.position.place) moved = Clock::now();
    if (reached > place || Clock::now() - moved >= patience_ || stop_.stop_requested()) return reached;
  }
}

}  // namespace millrace
