#include "state/checkpoints.h"

#include "model/crash_point.h"

namespace millrace {

void Checkpoints::acknowledge(const std::string& lane, const MarkUpdate& update) {
  marks_[lane].apply(update);
  MarkUpdate& unsynced = unsynced_[lane];
  unsynced.head = update.head;
  add_changes(unsynced.entries, update.entries);
}

void Checkpoints::sync() {
  if (store_ != nullptr && !unsynced_.empty()) {
    crash_point("state.before_mark");
    store_->write(unsynced_);
    crash_point("state.after_mark");
  }
  unsynced_.clear();
}

}  // namespace millrace
