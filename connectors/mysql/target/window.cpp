#include "connectors/mysql/target/window.h"

namespace millrace {
namespace {

/// Runs `work`, for which any Failure that the server did not report is the fault of a row.
template <typename Work>
void judging_rows(Work work) {
  try {
    work();
  } catch (const MysqlFailure&) {
    throw;
  } catch (const RowRefusal&) {
    throw;
  } catch (const Failure& failure) {
    throw RowRefusal(failure);
  }
}

/// An image from a queue may lack the old row, and then the key is unchanged.
const Cell* old_row(const RowRoute& route, const Change& change) {
  const bool by_new_key = !route.has_key(change.before) && route.has_key(change.after);
  return by_new_key ? change.after : change.before;
}

void send_statement(const RoutedChange& routed, Operation operation, bool must_find, ApplySession& session,
                    Manner manner = {}) {
  const auto& [change, route] = routed;
  const bool seeks_row = operation == Operation::remove || operation == Operation::update;
  if (seeks_row && change->message != nullptr) route->require_identity();
  SqlText& sql = session.start();
  switch (operation) {
    case Operation::remove: route->append_delete(change->before, sql); break;
    case Operation::update: route->append_update(old_row(*route, *change), change->after, sql); break;
    default: sql.append(route->insert_opening()); route->append_row(change->after, sql);
  }
  session.finish(
      {.finds = must_find ? 1U : 0U,
       .foreign_keys = route->cascades(*change) && (!manner.cascades_by_hand || operation != Operation::update),
       .generated_columns = route->has_generated_columns(),
       .lax = manner.lax});
}

/// Whether the change can do without the row that it expects. Without a key, that cannot be told from a wrong match.
bool needs_no_row(const RowRoute& route, const Change& change) {
  if (!route.destination().upserts || !route.has_key(old_row(route, change))) return false;
  if (change.operation == Operation::remove) return true;
  if (change.operation != Operation::update) return !route.index().empty() && route.destination().overwrites();
  return route.has_every_value(change.after) && (route.complete() || route.has_every_value(change.before));
}

void send_or_upsert(const RoutedChange& routed, ApplySession& session, Manner manner) {
  const Change& change = *routed.change;
  const bool optional = needs_no_row(*routed.route, change);
  if (change.operation == Operation::remove || !optional) {
    const bool seeks_row = change.operation == Operation::remove || change.operation == Operation::update;
    send_statement(routed, change.operation, seeks_row && !optional, session, manner);
    return;
  }
  send_statement(routed, Operation::update, false, session, manner);
  if (session.flush() > 0) return;
  if (change.before != nullptr) {
    // The row may have moved to its new key already.
    Change moved = change;
    moved.before = change.after;
    send_statement({&moved, routed.route}, Operation::update, false, session, manner);
    if (session.flush() > 0) return;
  }
  send_statement(routed, Operation::insert, false, session, manner);
}

}  // namespace

void Window::send(std::span<const RoutedChange> changes, ApplySession& session, bool overwrite) {
  clear();
  judging_rows([&] {
    for (const RoutedChange& routed : changes) {
      const auto& [change, route] = routed;
      route->require_columns(change->after);
      if (!RowFold::takes(*route, *change) || !fold_for(route->destination()).add(*route, *change)) {
        send_in_order(routed, session, overwrite);
      }
    }
  });
  send_part(RowFold::Part::all, session, overwrite);
}

void Window::send_in_order(const RoutedChange& routed, ApplySession& session, bool overwrite) {
  const auto& [change, route] = routed;
  const auto empty = [&](RowFold& fold) {
    fold.send(RowFold::Part::all, session, statement_rows_, overwrite);
    fold.clear();
  };
  RowFold& own = fold_for(route->destination());
  empty(own);
  if (route->cascades(*change)) {
    // Foreign keys are on for it, so every table that has or receives one must be up to date.
    for (size_t i = 0; i < by_table_.size(); ++i) empty(*folds_[i]);
  }
  if (RowFold::takes(*route, *change) && own.add(*route, *change)) return;
  const bool finds = change->operation == Operation::update ||
                     (change->operation == Operation::remove && !needs_no_row(*route, *change));
  send_statement(routed, change->operation, finds, session);
  session.confirm(route->target());
}

void Window::send_alone(const RoutedChange& routed, ApplySession& session, Manner manner) {
  const RowRoute& route = *routed.route;
  const Change& change = *routed.change;
  judging_rows([&] {
    route.require_columns(change.after);
    if (manner.cascades_by_hand) {
      const CascadingRow row = route.cascading_row(old_row(route, change), change.after);
      for (const std::string& update : cascading_updates(route.target(), row)) {
        session.start().append(update);
        session.finish({.generated_columns = true});
      }
    }
    send_or_upsert(routed, session, manner);
    // Alone, so that its warnings can be read.
    session.flush();
    session.confirm(route.target());
    session.flush();
    if (!manner.lax || change.after == nullptr) return;
    const std::string proof = route.proof_of(change);
    if (proof.empty() || session.connection().query(proof).empty()) throw Failure(Fault::blocked, "it was altered");
  });
}

bool Window::fold(std::span<const RoutedChange> changes) try {
  clear();
  return std::ranges::all_of(changes, [&](const RoutedChange& routed) {
    const auto& [change, route] = routed;
    route->require_columns(change->after);
    return RowFold::takes(*route, *change) && fold_for(route->destination()).add(*route, *change);
  });
} catch (const Failure&) {
  return false;
}

size_t Window::hold_back_behind(const Window& earlier) {
  size_t late = 0;
  for (const auto& [table, fold] : by_table_) {
    const auto other = earlier.by_table_.find(table);
    if (other != earlier.by_table_.end()) late += fold->hold_back_behind(*other->second);
  }
  return late;
}

void Window::send_part(RowFold::Part part, ApplySession& session, bool overwrite) const {
  judging_rows([&] {
    for (size_t i = 0; i < by_table_.size(); ++i) folds_[i]->send(part, session, statement_rows_, overwrite);
    session.flush();
  });
}

size_t Window::size() const {
  size_t rows = 0;
  for (const auto& [table, fold] : by_table_) rows += fold->size();
  return rows;
}

RowFold& Window::fold_for(const Destination& destination) {
  const auto [found, is_new] = by_table_.try_emplace(&destination);
  if (is_new) {
    if (folds_.size() < by_table_.size()) folds_.push_back(std::make_unique<RowFold>());
    found->second = folds_[by_table_.size() - 1].get();
  }
  return *found->second;
}

void Window::clear() {
  constexpr size_t most_kept = 16;
  folds_.resize(std::min(folds_.size(), most_kept));
  for (const auto& fold : folds_) fold->clear();
  by_table_.clear();
}

}  // namespace millrace
