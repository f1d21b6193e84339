#include "codecs/ddl/alteration.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "codecs/ddl/expressions.h"
#include "codecs/ddl/key_editor.h"
#include "codecs/ddl/names.h"
#include "codecs/ddl/printer.h"
#include "codecs/text/sql_text.h"

namespace millrace {
namespace {

bool same_content(const Index& left, const Index& right) {
  return left.kind == right.kind && left.parts == right.parts && left.options == right.options;
}

std::string partition_clause(const Partitioning& before, const Partitioning& after) {
  if (before == after) return "";
  if (after.method.empty()) return "REMOVE PARTITIONING";
  if (before.method != after.method || before.subdivision != after.subdivision || before.listed.empty()) {
    return partitioning_text(after);
  }
  std::span<const Partition> removed = before.listed;
  std::span<const Partition> added = after.listed;
  while (!removed.empty() && !added.empty() && removed.front() == added.front()) {
    removed = removed.subspan(1);
    added = added.subspan(1);
  }
  if (removed.empty()) return "ADD PARTITION " + partitions_text(added);
  // Splitting the last partition of a range is common, and leaves the others alone.
  if (removed.size() == 1 && added.size() > 1 && removed.back().bounds == added.back().bounds &&
      !removed.back().bounds.empty() && same_name(before.method.substr(0, 5), "range")) {
    return fmt::format("REORGANIZE PARTITION {} INTO {}", quote_name(removed.back().name), partitions_text(added));
  }
  return partitioning_text(after);
}

class ClauseWriter {
 public:
  ClauseWriter(const Alteration& alteration, const TableDefinition& present)
      : before_(alteration.before), after_(alteration.after), origins_(alteration.origins), present_(present) {}

  std::vector<std::string> statements() {
    follow_renamed_columns();
    columns();
    indexes();
    constraints(before_.foreign_keys, after_.foreign_keys, present_.foreign_keys, "FOREIGN KEY", foreign_key_text);
    constraints(before_.checks, after_.checks, present_.checks, "CONSTRAINT", check_text);
    options();

    std::vector<std::string> result;
    if (!first_.empty()) result.push_back(fmt::to_string(fmt::join(first_, ", ")));
    std::string main = fmt::to_string(fmt::join(main_, ", "));
    const std::string partitions = partition_clause(before_.partitioning, after_.partitioning);
    const bool stands_alone = partitions.starts_with("ADD") || partitions.starts_with("REORGANIZE");
    if (!stands_alone && !partitions.empty()) main += ' ' + partitions;
    if (!main.empty()) result.push_back(main);
    if (stands_alone) result.push_back(partitions);
    return result;
  }

 private:
  /// The server does as much by itself, so it is no difference.
  void follow_renamed_columns() {
    std::vector<Renaming> renamed;
    for (size_t i = 0; i < origins_.size(); ++i) {
      if (!origins_[i].empty() && origins_[i] != after_.columns[i].name) {
        renamed.push_back({origins_[i], after_.columns[i].name});
      }
    }
    for (ColumnDefinition& column : before_.columns) {
      old_names_.push_back(column.name);
      follow_renaming(column.name, renamed);
    }
    rename_in_expressions(before_, renamed);
    for (Index& index : before_.indexes) {
      for (IndexPart& part : index.parts) follow_renaming(part.column, renamed);
    }
    for (ForeignKey& key : before_.foreign_keys) {
      for (std::string& column : key.columns) follow_renaming(column, renamed);
      // Only a key to the table itself can have other parent columns by now.
      const ForeignKey* kept = named(after_.foreign_keys, key.name);
      std::vector<std::string> parent_columns = key.parent_columns;
      for (std::string& column : parent_columns) follow_renaming(column, renamed);
      if (kept != nullptr && kept->parent_columns == parent_columns) key.parent_columns = parent_columns;
    }
  }

  void columns() {
    // Places in `before_` of the columns that stay and have not been dealt with, in their old order.
    std::vector<size_t> waiting;
    for (size_t i = 0; i < old_names_.size(); ++i) {
      if (contains_name(origins_, old_names_[i])) {
        waiting.push_back(i);
      } else if (present_.column(old_names_[i]) != nullptr) {
        main_.push_back("DROP COLUMN " + quote_name(old_names_[i]));
      }
    }
    for (size_t i = 0; i < origins_.size(); ++i) {
      const std::string place = i == 0 ? " FIRST" : " AFTER " + quote_name(after_.columns[i - 1].name);
      const auto old = std::ranges::find_if(waiting, [&](size_t at) { return same_name(old_names_[at], origins_[i]); });
      if (old == waiting.end()) {
        main_.push_back("ADD COLUMN " + column_text(after_.columns[i], after_.collation) +
                        (waiting.empty() ? "" : place));
      } else {
        change_column(*old, after_.columns[i], old == waiting.begin() ? "" : place);
        waiting.erase(old);
      }
    }
  }

  void change_column(size_t old_place, const ColumnDefinition& column, const std::string& place) {
    const std::string& old_name = old_names_[old_place];
    ColumnDefinition old = before_.columns[old_place];
    const bool same_default = old.wording.default_value == column.wording.default_value;
    old.wording.default_value = column.wording.default_value;
    const bool same_otherwise = place.empty() && old_name == column.name &&
                                column_text(old, after_.collation) == column_text(column, after_.collation);
    if (same_otherwise && same_default) return;
    main_.push_back(
        fmt::format("CHANGE COLUMN {} {}{}", quote_name(old_name), column_text(column, after_.collation), place));
  }

  /// The server keeps plain indexes in the order of their making, so one that has moved back was made anew.
  void indexes() {
    std::vector<const Index*> kept;
    std::vector<const Index*> added;
    const Index* last_plain = nullptr;
    for (const Index& index : after_.indexes) {
      const Index* old = counterpart(index);
      const bool plain = index.kind == IndexKind::plain;
      if (old == nullptr || (plain && last_plain != nullptr && old < last_plain)) {
        added.push_back(&index);
        continue;
      }
      if (plain) last_plain = old;
      kept.push_back(old);
      keep_index(*old, index);
    }
    std::vector<std::string> freed;
    for (const Index& old : before_.indexes) {
      const bool stays = std::ranges::find(kept, &old) != kept.end();
      if (!stays || counterpart_name(old) != old.name) freed.push_back(old.name);
      if (stays || named(present_.indexes, old.name) == nullptr) continue;
      main_.push_back(old.kind == IndexKind::primary ? "DROP PRIMARY KEY" : "DROP INDEX " + quote_name(old.name));
    }
    for (const Index* index : added) {
      const Index* there = contains_name(freed, index->name) ? nullptr : named(present_.indexes, index->name);
      if (there == nullptr || there->kind != index->kind || there->parts != index->parts) {
        main_.push_back("ADD " + index_text(*index));
      }
    }
  }

  /// The same index before, perhaps under a name that has gone.
  const Index* counterpart(const Index& index) {
    const Index* old = named(before_.indexes, index.name);
    if (old != nullptr) return same_content(*old, index) ? old : nullptr;
    for (const Index& other : before_.indexes) {
      if (same_content(other, index) && other.implicit == index.implicit &&
          named(after_.indexes, other.name) == nullptr && new_names_.try_emplace(other.name, index.name).second) {
        return &other;
      }
    }
    return nullptr;
  }

  [[nodiscard]] std::string counterpart_name(const Index& old) const {
    const auto found = new_names_.find(old.name);
    return found == new_names_.end() ? old.name : found->second;
  }

  void keep_index(const Index& old, const Index& index) {
    if (named(present_.indexes, old.name) == nullptr) return;
    if (old.invisible != index.invisible) {
      // The server takes no two clauses on one index.
      (old.name == index.name ? main_ : first_)
          .push_back("ALTER INDEX " + quote_name(old.name) + (index.invisible ? " INVISIBLE" : " VISIBLE"));
    }
    if (old.name != index.name)
      main_.push_back("RENAME INDEX " + quote_name(old.name) + " TO " + quote_name(index.name));
  }

  /// They are dropped first, since a statement may not use one name for two of them.
  template <typename Key>
  void constraints(const std::vector<Key>& before, const std::vector<Key>& after, const std::vector<Key>& present,
                   std::string_view kind, std::string (*text)(const Key&)) {
    const auto has = [](const std::vector<Key>& keys, const Key& key) {
      return std::ranges::find(keys, key) != keys.end();
    };
    for (const Key& key : before) {
      if (!has(after, key) && named(present, key.name) != nullptr) {
        first_.push_back(fmt::format("DROP {} {}", kind, quote_name(key.name)));
      }
    }
    for (const Key& key : after) {
      const bool there = named(before, key.name) == nullptr && named(present, key.name) != nullptr;
      if (!has(before, key) && !there) main_.push_back("ADD " + text(key));
    }
  }

  void options() {
    if (after_.collation != before_.collation && !after_.collation.empty()) {
      main_.push_back("DEFAULT " + collation_text(after_.collation));
    }
    for (const auto& [option, value] : after_.options) {
      const auto old = before_.options.find(option);
      if (old == before_.options.end() || old->second != value) main_.push_back(fmt::format("{}={}", option, value));
    }
  }

  TableDefinition before_;
  const TableDefinition& after_;
  const std::vector<std::string>& origins_;
  const TableDefinition& present_;
  /// Of the columns of `before_`, which has their new ones.
  std::vector<std::string> old_names_;
  /// Of renamed indexes, by their old ones.
  std::map<std::string, std::string> new_names_;
  std::vector<std::string> first_;
  std::vector<std::string> main_;
};

}  // namespace

std::vector<std::string> alter_clauses(const Alteration& alteration, const TableDefinition& present) {
  return ClauseWriter(alteration, present).statements();
}

}  // namespace millrace
