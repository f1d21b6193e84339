#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "connectors/mysql/target/row_fold.h"

namespace millrace {

struct RoutedChange {
  const Change* change;
  const RowRoute* route;
};

/// The ways to send a change that the source took, and that the target refuses as it is.
struct Manner {
  /// Its generated columns may be coerced, as under a lax `sql_mode` at the source, if they come out the same.
  bool lax = false;
  /// See `cascading_updates`.
  bool cascades_by_hand = false;
};

/// Consecutive changes on their way to one session, folded table by table. Calls throw as ApplySession's do.
class Window {
 public:
  explicit Window(size_t statement_rows) : statement_rows_(statement_rows) {}

  /// Sends the changes, folded as far as their order allows.
  void send(std::span<const RoutedChange> changes, ApplySession& session, bool overwrite);
  /// Sends one change as the statement that made it, so that a refusal is that statement's own.
  static void send_alone(const RoutedChange& routed, ApplySession& session, Manner manner);

  /// Only folds them, for `send_part`. Returns false if some must keep their order, or are bad.
  [[nodiscard]] bool fold(std::span<const RoutedChange> changes);
  /// Returns how many more rows are late.
  size_t hold_back_behind(const Window& earlier);
  void send_part(RowFold::Part part, ApplySession& session, bool overwrite) const;
  /// The rows that are left after folding.
  [[nodiscard]] size_t size() const;

 private:
  void clear();
  RowFold& fold_for(const Destination& destination);
  void send_in_order(const RoutedChange& routed, ApplySession& session, bool overwrite);

  size_t statement_rows_;
  /// Those in `by_table_` come first; the rest only keep their memory.
  std::vector<std::unique_ptr<RowFold>> folds_;
  absl::flat_hash_map<const Destination*, RowFold*> by_table_;
};

}  // namespace millrace
