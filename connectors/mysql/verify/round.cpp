#include "connectors/mysql/verify/round.h"

#include <fmt/core.h>
#include <mysql/mysqld_error.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>

#include "state/throttle.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t most_chunk_rows = 8192;
constexpr uint64_t chunk_bytes = uint64_t{2} << 20;
/// A range with no more rows than this is not narrowed down further.
constexpr uint64_t few_rows = 1024;
constexpr size_t parts_of_a_range = 16;

struct Task {
  TableCase* table;
  KeyRange range;
  /// It reaches to the table's end, and has yet to be cut into chunks.
  bool uncut = false;
  /// Of a dense integer key: how far apart the ends of chunks lie, and the last key.
  long double step = 0;
  long double last_key = 0;
  int setbacks = 0;
};

bool is_due_to_ddl(unsigned code) {
  return code == ER_TABLE_DEF_CHANGED || code == ER_NO_SUCH_TABLE || code == ER_BAD_FIELD_ERROR ||
         code == ER_KEY_DOES_NOT_EXITS || code == ER_BAD_DB_ERROR;
}

/// Only a failed repair ends the whole verification.
struct RepairFailed {
  Failure failure;
};

class Round {
 public:
  Round(const Sides& sides, const VerifyOptions& options, Docket& docket)
      : sides_(&sides), options_(&options), docket_(&docket), throttle_(options.rows_per_second, 0) {}

  void run(std::span<TableCase* const> cases) {
    for (TableCase* table : cases) {
      for (const KeyRange& range : std::exchange(table->due, {})) {
        const bool whole = range == KeyRange();
        tasks_.push_back({table, range, whole && table->pair->cuts && table->earlier_doubts.empty()});
        if (whole) progress_.estimated_rows += table->pair->estimated_rows;
      }
    }
    std::vector<std::jthread> workers(options_->threads);
    for (std::jthread& worker : workers) worker = std::jthread([this] { work(); });
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, 500ms, [&] { return is_over(); })) options_->show_progress(progress_);
    lock.unlock();
    workers.clear();
    if (failure_) throw Failure(*failure_);
    options_->require_not_stopped();
  }

 private:
  [[nodiscard]] bool is_over() const {
    return failure_ || options_->stop.stop_requested() || (tasks_.empty() && busy_ == 0);
  }

  void work() {
    std::optional<RangeComparer> comparer;
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, [&] { return is_over() || !tasks_.empty(); }), !is_over()) {
      const Task task = std::move(tasks_.front());
      tasks_.pop_front();
      if (given_up_.contains(task.table)) continue;
      ++busy_;
      progress_.table = task.table->pair->name();
      lock.unlock();
      attempt(task, comparer);
      lock.lock();
      --busy_;
      if (is_over()) changed_.notify_all();
    }
    changed_.notify_all();
  }

  void attempt(Task task, std::optional<RangeComparer>& comparer) {
    constexpr int most_setbacks = 4;
    try {
      if (!comparer) comparer.emplace(*sides_, [this](uint64_t rows) { pace(rows); });
      if (task.uncut) cut_chunk(task, *comparer);
      compare(task, *comparer);
      return;
    } catch (const RepairFailed& failed) {
      const std::scoped_lock lock(mutex_);
      failure_ = failed.failure;
    } catch (const std::exception& error) {
      const Failure failure = Failure::current();
      const auto* mysql = dynamic_cast<const MysqlFailure*>(&error);
      if (failure.fault() == Fault::transient && task.setbacks < most_setbacks) {
        std::this_thread::sleep_for(200ms * ++task.setbacks);
        push({task});
      } else {
        give_up(*task.table, failure, mysql != nullptr && is_due_to_ddl(mysql->code()));
      }
    }
    comparer.reset();
  }

  void give_up(TableCase& table, const Failure& failure, bool for_now) {
    docket_->update([&] { (for_now ? table.setback : table.verdict.obstacle) = failure.cause(); });
    const std::scoped_lock lock(mutex_);
    given_up_.insert(&table);
  }

  /// At the front, so that one table is finished before the next begins.
  void push(const std::vector<Task>& tasks) {
    const std::scoped_lock lock(mutex_);
    tasks_.insert(tasks_.begin(), tasks.begin(), tasks.end());
    changed_.notify_all();
  }

  [[nodiscard]] uint64_t chunk_rows(const TablePair& pair) const {
    constexpr uint64_t usual_row_bytes = 512;
    const uint64_t rows =
        std::min(chunk_bytes / (pair.row_bytes > 0 ? pair.row_bytes : usual_row_bytes), most_chunk_rows);
    const uint64_t rate = options_->rows_per_second;
    return std::max<uint64_t>(rate > 0 ? std::min(rows, rate / 10) : rows, 1);
  }

  /// Leaves the task with its first chunk, and the rest to another worker.
  void cut_chunk(Task& task, RangeComparer& comparer) {
    constexpr long double most_keys_per_row = 4;
    const TablePair& pair = *task.table->pair;
    const KeyedReads& reads = pair.cuts->source;
    const uint64_t rows = chunk_rows(pair);
    Task rest = task;
    KeyValue end;
    if (task.step == 0) {
      end = reads.key_after(comparer.source(), task.range.low, rows);
    } else if (const long double next = std::stold(task.range.low.front()) + task.step; next < task.last_key) {
      end = {fmt::format("{:.0f}", next)};
    }
    if (task.range.low.empty() && !end.empty() && reads.key().is_one_rising_integer() && pair.estimated_rows > rows) {
      const KeyValue last = reads.last_key(comparer.source());
      rest.last_key = std::stold((last.empty() ? end : last).front());
      const long double spread = (rest.last_key - std::stold(end.front())) / (pair.estimated_rows - rows);
      if (spread <= most_keys_per_row) rest.step = std::ceil(std::max(spread, 1.0L) * rows);
    }
    task.uncut = false;
    task.range.high = rest.range.low = end;
    if (!end.empty()) push({rest});
  }

  void compare(const Task& task, RangeComparer& comparer) {
    const TablePair& pair = *task.table->pair;
    // One query for a whole table cannot be paced.
    if (pair.texts && (pair.cuts || options_->rows_per_second == 0)) {
      const auto [source, target] = comparer.checksums(pair, task.range);
      if (source.proves_equal(target)) {
        count(*task.table, source.rows);
        return;
      }
      if (pair.cuts && narrow_down(task, source.rows, target.rows, comparer)) return;
    }
    const auto take = [&](Suspect suspect) {
      try {
        docket_->add(std::move(suspect));
      } catch (const Failure& failure) {
        throw RepairFailed{failure};
      }
    };
    count(*task.table, comparer.compare_rows(*task.table, task.range, take));
  }

  bool narrow_down(const Task& task, uint64_t source_rows, uint64_t target_rows, RangeComparer& comparer) {
    const uint64_t rows = std::max(source_rows, target_rows);
    // A range that is looked at again stays whole, so that those which a case notes never overlap.
    if (rows <= few_rows || !task.table->earlier_doubts.empty()) return false;
    const std::vector<KeyRange> ranges =
        comparer.split(*task.table->pair, source_rows == rows ? Side::source : Side::target, task.range,
                       (rows / parts_of_a_range) + 1, parts_of_a_range);
    if (ranges.size() == 1) return false;
    std::vector<Task> parts;
    parts.reserve(ranges.size());
    for (const KeyRange& range : ranges) parts.push_back({task.table, range});
    push(parts);
    return true;
  }

  void count(TableCase& table, uint64_t rows) {
    const std::scoped_lock lock(mutex_);
    if (table.earlier_doubts.empty()) table.verdict.rows += rows;
    progress_.rows += rows;
  }

  void pace(uint64_t rows) {
    options_->require_not_stopped();
    if (options_->rows_per_second == 0) return;
    std::unique_lock lock(mutex_);
    const auto until = throttle_.after(rows, 0, Throttle::Clock::now());
    lock.unlock();
    options_->sleep_until(until);
  }

  const Sides* sides_;
  const VerifyOptions* options_;
  Docket* docket_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  size_t busy_ = 0;
  std::set<const TableCase*> given_up_;
  std::optional<Failure> failure_;
  Throttle throttle_;
  VerifyProgress progress_;
};

}  // namespace

void compare_due_ranges(std::span<TableCase* const> cases, const Sides& sides, const VerifyOptions& options,
                        Docket& docket) {
  Round(sides, options, docket).run(cases);
  docket.clear();
}

}  // namespace millrace
