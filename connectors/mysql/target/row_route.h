#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codecs/sql/value_writer.h"
#include "connectors/mysql/target/hand_cascade.h"
#include "connectors/mysql/target/target_table.h"
#include "model/failure.h"

namespace millrace {

/// What the incoming tables that go to one target table have in common.
struct Destination {
  std::string quoted_name;
  /// An insert may overwrite a row, an update may add one, and a delete may find none.
  bool upserts = true;
  /// Rows of different shards may have one key, so each insert must prove that its key is free.
  bool contested = false;

  [[nodiscard]] bool overwrites() const { return upserts && !contested; }
};

/// New values for some columns of a row.
struct Patch {
  /// As `RowRoute::append_key` spells it.
  std::string_view key;
  const Cell* cells;
};

/// How the changes of one version of an incoming table become statements. Immutable.
class RowRoute {
 public:
  /// `named_key` is the key that the job file gives, if any. `incoming` and `destination` must outlive it.
  /// `row_aliases` says that the server wants `new.column` in place of `VALUES(column)`.
  RowRoute(const Table& incoming, TargetTable target, const Destination& destination,
           const std::vector<std::string>& named_key, bool row_aliases);

  [[nodiscard]] const Destination& destination() const { return *destination_; }
  [[nodiscard]] const TargetTable& target() const { return target_; }
  /// The name of the target's unique index that finds a row; empty if there is none, and changes cannot be folded.
  [[nodiscard]] const std::string& index() const { return index_; }
  /// Rows with different keys can collide: in another unique index, or under a collation.
  [[nodiscard]] bool entangled() const { return entangled_; }
  /// It gives every column that the target stores, so a row can be deleted and inserted again.
  [[nodiscard]] bool complete() const { return complete_; }
  [[nodiscard]] bool has_generated_columns() const { return has_generated_columns_; }
  /// Equal for routes whose rows can share a statement.
  [[nodiscard]] const std::string& insert_opening() const { return insert_opening_; }
  /// What turns such an INSERT into an upsert. It fails rather than overwrite a row with another key.
  [[nodiscard]] const std::string& upsert_ending() const { return upsert_ending_; }
  /// "`id`" or "(`a`,`b`)"
  [[nodiscard]] const std::string& key_names() const { return key_names_; }

  [[nodiscard]] size_t width() const { return target_.columns.size(); }
  [[nodiscard]] bool has_key(const Cell* row) const;
  [[nodiscard]] bool has_every_value(const Cell* row) const;
  [[nodiscard]] bool has_same_key(const Cell* before, const Cell* after) const;
  [[nodiscard]] bool may_change_unique_value(const Change& update) const;
  /// Whether the target's foreign keys must act on it, as the source's did.
  [[nodiscard]] bool cascades(const Change& change) const;
  /// Throws if the row has a value for a column that the target lacks.
  void require_columns(const Cell* row) const;
  /// For an update or a delete from a queue, whose columns may be only some of its table's. Throws if there is no key,
  /// and the target has others that could tell rows apart.
  void require_identity() const;

  /// In the form of `key_names`.
  void append_key(const Cell* row, SqlText& out) const;
  /// In the form of `insert_opening`. An absent column gets its default.
  void append_row(const Cell* row, SqlText& out) const;
  /// Whether the values of a partial row can go into `append_patches`.
  [[nodiscard]] bool can_patch(const Cell* row) const;
  /// One UPDATE for partial rows that give the same columns.
  void append_patches(std::span<const Patch> patches, SqlText& out) const;
  /// Statements for one row, of which any columns may be absent.
  void append_update(const Cell* found_by, const Cell* row, SqlText& out) const;
  void append_delete(const Cell* found_by, SqlText& out) const;
  [[nodiscard]] CascadingRow cascading_row(const Cell* found_by, const Cell* row) const;
  /// A query that finds the changed row if it has exactly the values that the source gave, generated ones too. Empty if
  /// the target has a column of its own, or one that an insert leaves to its default.
  [[nodiscard]] std::string proof_of(const Change& change) const;

  /// The table and the row's key, for a message.
  [[nodiscard]] std::string describe(const Change& change) const;

 private:
  struct Field {
    /// In the incoming row.
    uint32_t place;
    ValueWriter writer;
  };

  [[nodiscard]] const Field* field_named(std::string_view target_column) const;
  void choose_key(const std::vector<std::string>& named_key);
  bool take_key(const Index& index);
  void note_unique_indexes();
  void spell_statements(bool row_aliases);
  /// `append_value` is called for each column that `row` gives.
  void append_assignments(const Cell* row, SqlText& out, const auto& append_value) const;
  void append_where(const Cell* row, SqlText& out) const;

  const Table* incoming_;
  TargetTable target_;
  const Destination* destination_;
  /// Those of the incoming columns that are read by the scales of a target that `is_own`.
  std::list<Column> trusted_;
  /// In the target's order.
  std::vector<Field> fields_;
  std::vector<Field> written_;
  std::vector<Field> key_;
  std::vector<uint32_t> unknown_;
  /// Places in the incoming row.
  std::vector<uint32_t> unique_values_;
  std::vector<uint32_t> cascading_values_;
  std::string index_;
  std::string key_names_;
  std::string insert_opening_;
  std::string upsert_ending_;
  bool entangled_ = false;
  /// A unique index depends on something that rows do not show.
  bool hidden_unique_value_ = false;
  bool complete_ = false;
  bool has_generated_columns_ = false;
};

}  // namespace millrace
