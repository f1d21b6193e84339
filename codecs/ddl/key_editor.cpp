#include "codecs/ddl/key_editor.h"

#include <algorithm>
#include <tuple>

#include "codecs/ddl/expressions.h"
#include "codecs/ddl/names.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr std::string_view generated_infix = "_ibfk_";

void drop_keys(TableDefinition& table, const TableEdit& edit) {
  std::erase_if(table.indexes, [&](const Index& index) {
    return contains_name(edit.dropped_indexes, index.name) ||
           (index.kind <= IndexKind::unique && contains_name(edit.dropped_constraints, index.name) &&
            !named(table.foreign_keys, index.name));
  });
  std::erase_if(table.foreign_keys, [&](const ForeignKey& key) {
    return contains_name(edit.dropped_foreign_keys, key.name) || contains_name(edit.dropped_constraints, key.name);
  });
}

void follow_columns(TableDefinition& table, const TableEdit& edit, std::span<const Renaming> renamed) {
  for (Index& index : table.indexes) {
    for (IndexPart& part : index.parts) follow_renaming(part.column, renamed);
    // A column that one statement drops and adds again stays in its indexes, since the server matches them by name.
    std::erase_if(index.parts,
                  [&](const IndexPart& part) { return !part.column.empty() && table.column(part.column) == nullptr; });
    const std::string old_name = index.name;
    follow_renaming(index.name, edit.renamed_indexes);
    index.implicit = index.implicit && index.name == old_name;
    for (const auto& [name, hidden] : edit.hidden_indexes) {
      if (same_name(name, old_name)) index.invisible = hidden;
    }
  }
  std::erase_if(table.indexes, [](const Index& index) { return index.parts.empty(); });
  for (ForeignKey& key : table.foreign_keys) {
    for (std::string& column : key.columns) follow_renaming(column, renamed);
  }
}

void fit_parts(const TableDefinition& table, Index& index) {
  for (IndexPart& part : index.parts) {
    const Column* column = table.column(part.column);
    if (column == nullptr) continue;
    part.column = column->name;
    if (column->type == ColumnType::long_text || column->type == ColumnType::long_bytes) {
      // Only a prefix of these can be indexed. Where the server picks its length, 1 stands for that.
      if (part.prefix == 0 && index.kind <= IndexKind::plain) part.prefix = 1;
    } else if ((!is_text(column->type) && !is_bytes(column->type)) || part.prefix >= column->length) {
      part.prefix = 0;
    }
  }
}

bool serves_for(const Index& index, const Index& implicit) {
  return index.kind <= IndexKind::plain && index.parts.size() >= implicit.parts.size() &&
         std::ranges::equal(implicit.parts, std::span(index.parts).first(implicit.parts.size()),
                            [](const IndexPart& left, const IndexPart& right) {
                              return left.column == right.column && left.prefix == right.prefix;
                            });
}

void drop_needless_implicit(std::vector<Index>& indexes) {
  for (auto index = indexes.begin(); index != indexes.end();) {
    const bool needless = index->implicit && std::ranges::any_of(indexes, [&](const Index& other) {
                            return &other != &*index && serves_for(other, *index);
                          });
    index = needless ? indexes.erase(index) : index + 1;
  }
}

void name_indexes(std::vector<Index>& indexes) {
  for (Index& index : indexes) {
    if (!index.name.empty()) continue;
    const std::string& column = index.parts.front().column;
    const std::string stem = column.empty() ? "functional_index" : column;
    std::string name = stem;
    for (int number = 2; named(indexes, name) || same_name(name, "PRIMARY"); ++number) {
      name = stem + '_' + std::to_string(number);
    }
    index.name = name;
  }
}

void forbid_nulls(TableDefinition& table, const Index& index) {
  for (ColumnDefinition& column : table.columns) {
    if (std::ranges::find(index.parts, column.name, &IndexPart::column) != index.parts.end()) column.nullable = false;
  }
}

/// As the server does: keys that can identify a row first, and whole columns before prefixes.
void sort_indexes(TableDefinition& table) {
  std::ranges::stable_sort(table.indexes, {}, [&](const Index& index) {
    const bool unique = index.kind <= IndexKind::unique;
    const bool has_prefix = std::ranges::any_of(index.parts, [](const IndexPart& part) { return part.prefix != 0; });
    return std::tuple(index.kind != IndexKind::primary, !unique, !table.is_row_key(index), unique && has_prefix);
  });
}

void add_indexes(TableDefinition& table, const TableEdit& edit) {
  for (const Index& index : edit.indexes) {
    if (!index.name.empty() && !index.implicit && named(table.indexes, index.name)) {
      if (contains_name(edit.optional_keys, index.name) || index.kind == IndexKind::primary) continue;
      std::erase_if(table.indexes, [&](const Index& old) { return same_name(old.name, index.name); });
    }
    table.indexes.push_back(index);
  }
  for (Index& index : table.indexes) {
    fit_parts(table, index);
    if (index.kind == IndexKind::primary) forbid_nulls(table, index);
  }
  drop_needless_implicit(table.indexes);
  name_indexes(table.indexes);
  sort_indexes(table);
}

template <typename Key>
unsigned last_generated_number(const std::vector<Key>& keys, const std::string& stem) {
  unsigned last = 0;
  for (const Key& key : keys) {
    if (key.name.starts_with(stem))
      last = std::max(last, parse_number<unsigned>(key.name.substr(stem.size())).value_or(0));
  }
  return last;
}

bool enforces_foreign_keys(std::string_view engine) {
  return engine != "myisam" && engine != "memory" && engine != "aria" && engine != "archive" && engine != "csv" &&
         engine != "blackhole";
}

}  // namespace

void edit_keys(TableDefinition& table, const TableName& name, const TableEdit& edit,
               std::span<const Renaming> renamed) {
  const std::string stem = name.table + std::string(generated_infix);
  unsigned number = last_generated_number(table.foreign_keys, stem);
  drop_keys(table, edit);
  follow_columns(table, edit, renamed);
  add_indexes(table, edit);
  if (!enforces_foreign_keys(table.engine)) return;
  for (ForeignKey key : edit.foreign_keys) {
    if (key.name.empty()) key.name = stem + std::to_string(++number);
    for (std::string& column : key.columns) {
      if (const Column* found = table.column(column)) column = found->name;
    }
    if (!named(table.foreign_keys, key.name)) table.foreign_keys.push_back(std::move(key));
  }
  std::ranges::sort(table.foreign_keys, {}, &ForeignKey::name);
}

void edit_checks(TableDefinition& table, const std::string& stem, const TableEdit& edit) {
  std::erase_if(table.checks, [&](const Check& check) {
    return contains_name(edit.dropped_constraints, check.name) ||
           std::ranges::any_of(edit.dropped_columns, [&](const std::string& column) {
             return table.column(column) == nullptr && reads_column(check.condition, column);
           });
  });
  unsigned number = last_generated_number(table.checks, stem);
  for (Check check : edit.checks) {
    if (check.name.empty()) check.name = stem + std::to_string(++number);
    if (!named(table.checks, check.name)) table.checks.push_back(std::move(check));
  }
  for (const auto& [name, enforced] : edit.enforced_checks) {
    for (Check& check : table.checks) {
      if (same_name(name, check.name)) check.enforced = enforced;
    }
  }
}

void follow_renaming(std::string& column, std::span<const Renaming> renamed) {
  const auto found = std::ranges::find_if(renamed, [&](const Renaming& step) { return same_name(step.from, column); });
  if (found != renamed.end()) column = found->to;
}

void rename_constraints(TableDefinition& table, const std::string& old_table, const std::string& new_table) {
  for (Check& check : table.checks) {
    if (check.name.starts_with(old_table + "_chk_")) check.name.replace(0, old_table.size(), new_table);
  }
  for (ForeignKey& key : table.foreign_keys) {
    if (key.name.starts_with(old_table + std::string(generated_infix)))
      key.name.replace(0, old_table.size(), new_table);
  }
  std::ranges::sort(table.foreign_keys, {}, &ForeignKey::name);
}

}  // namespace millrace
