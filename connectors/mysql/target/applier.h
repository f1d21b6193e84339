#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "connectors/mysql/target/target_config.h"
#include "connectors/mysql/target/target_marks.h"
#include "connectors/mysql/target/window.h"

namespace millrace {

/// Applies changes on one session or several, and finds the change that the target refuses. What it has applied last
/// stays uncommitted on the leading session. Calls throw Failure, after which it must be destroyed.
class Applier {
 public:
  /// Whole source transactions, but that the first of a call may have begun before it, and the last may go on after.
  struct Stretch {
    std::span<const RoutedChange> changes;
    /// Commits the session with the mark that follows the changes. It may be called on another thread.
    std::function<void(ApplySession&)> commit;
  };

  /// `config` and `marks` must outlive it. `reject` is as in SinkRequest.
  Applier(const TargetConfig& config, const TargetMarks& marks, std::function<void(const Failure&)> reject);

  ApplySession& leading() { return *sessions_.front(); }
  /// How many stretches the next call could apply at once.
  [[nodiscard]] size_t width() const;
  /// The stretches must be adjacent in memory. It may commit any but the last.
  void apply(std::span<const Stretch> stretches);
  /// Frees the memory that it keeps for the next call.
  void shrink();

 private:
  bool fold_apart(std::span<const Stretch> stretches);
  /// Returns how many have been applied; the others are undone.
  size_t apply_at_once(std::span<const Stretch> stretches);
  void apply_in_order(std::span<const RoutedChange> changes);
  void apply_alone(const RoutedChange& routed);
  void add_session();
  void pause_parallel_work();

  const TargetConfig* config_;
  const TargetMarks* marks_;
  std::function<void(const Failure&)> reject_;
  std::vector<std::unique_ptr<ApplySession>> sessions_;
  std::vector<Window> windows_;
  /// An insert has met a row, so more are likely to.
  bool overwrite_ = false;
  /// Calls to make on one session before several are tried again.
  size_t pause_left_ = 0;
  size_t next_pause_ = 1;
};

}  // namespace millrace
