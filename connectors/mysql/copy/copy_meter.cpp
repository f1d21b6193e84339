#include "connectors/mysql/copy/copy_meter.h"

#include "connectors/copy_log.h"
#include "model/log.h"

namespace millrace {

using namespace std::chrono_literals;

void CopyMeter::note(const TableName& table, uint64_t rows, uint64_t estimated, size_t others, bool finished) {
  const Clock::time_point now = Clock::now();
  if (progress_.table != table.dotted() || rows < progress_.rows) {
    began_ = now;
    rows_at_beginning_ = rows;
  }
  progress_ = {.table = table.dotted(), .rows = rows, .estimated_rows = estimated};
  if (estimated > rows && rows > rows_at_beginning_) {
    progress_.seconds_left = std::chrono::duration<double>(now - began_).count() *
                             static_cast<double>(estimated - rows) / static_cast<double>(rows - rows_at_beginning_);
  }
  // Thousands of small tables get a line now and then, not one each.
  constexpr uint64_t tables_always_logged = 50;
  const bool due = now - logged_ >= 10s;
  if (finished && (due || others == 0 || ++tables_finished_ <= tables_always_logged)) {
    log_copied(progress_.table, rows, others);
  } else if (due) {
    log_info(reading(others + 1).text());
  } else {
    return;
  }
  logged_ = now;
}

CopyProgress CopyMeter::reading(size_t tables_left) const {
  CopyProgress progress = progress_;
  progress.tables_left = tables_left;
  return progress;
}

}  // namespace millrace
