#include "transforms/statements/restater.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "codecs/ddl/names.h"
#include "codecs/text/sql_text.h"
#include "model/failure.h"
#include "model/padded_copy.h"
#include "transforms/layout.h"
#include "transforms/statements/clause_editor.h"
#include "transforms/statements/statement_view.h"
#include "transforms/table_patterns.h"

namespace millrace {
namespace {

constexpr std::string_view by_hand = "make the change in the sinks yourself, then pass over it with `millrace skip`";

[[noreturn]] void refuse(const std::string& cause) {
  throw Failure(Fault::blocked, cause, std::string(by_hand));
}

std::string rename_text(const TableName& from, const TableName& to) {
  return fmt::format("RENAME TABLE {} TO {}", quoted(from), quoted(to));
}

/// One record, for one of its table's layouts.
class Restater {
 public:
  Restater(const Change& change, const Step& step, const Layout& layout, ChangeList& out)
      : change_(change),
        step_(step),
        layout_(layout),
        destination_(layout.destination),
        out_(out),
        old_(schema_change_of(change)),
        statement_(parsed_statement_of(old_).value_or(OtherStatement())),
        naming_(naming_for(step, change.table->name, destination_)),
        made_(with_names(old_, naming_)) {
    made_.table = layout.table;
  }

  void add() {
    if (change_.operation == Operation::truncate || drops_tables(statement_) || old_.effect == TableEffect::removed) {
      add_removal();
    } else if (old_.effect == TableEffect::altered && old_.before) {
      add_alteration();
    } else if (old_.effect == TableEffect::created || std::holds_alternative<CreateTable>(statement_)) {
      add_creation();
    } else if (old_.effect == TableEffect::unknown) {
      add_by_text();
    } else if (layout_.only_renamed && !destination_.shared) {
      emit(made_);
    }
  }

 private:
  void emit(SchemaChange record) {
    const auto kept = std::make_shared<const SchemaChange>(std::move(record));
    out_.owners.push_back(kept);
    Change& added = out_.changes.emplace_back(change_);
    added.table = kept->table.get();
    added.statement = kept.get();
    added.sql = copy_into(out_.arena, kept->sql);
    if (change_.message != nullptr && step_.hides_columns()) {
      auto* const emptied = std::construct_at(out_.arena.allocate<Message>(1), *change_.message);
      emptied->value = {};
      added.message = emptied;
    }
  }

  /// Returns if the record is to be passed over.
  void protect_other_shards(const TableFate& merged, std::string_view what) const {
    if (merged.ignores_removals) return;
    const std::string rows =
        merged.source_column.empty()
            ? ""
            : fmt::format(" (its rows have {} = {})", merged.source_column, change_.table->name.dotted());
    throw Failure(Fault::blocked,
                  fmt::format("{}, but {} may hold the rows of other tables too", what, merged.table.dotted()),
                  fmt::format("do as much in the sinks yourself{}, then pass over this with `millrace skip`; or set "
                              "shard_removals = ignore in Route, and what the sinks have stays",
                              rows));
  }

  [[nodiscard]] std::string_view removal_words() const {
    if (renames_tables(statement_)) return "it is renamed or replaced";
    if (drops_tables(statement_)) return "it is dropped";
    return old_.sql.empty() ? "it is emptied for a new copy" : "it is truncated";
  }

  void add_removal() {
    if (destination_.shared) {
      protect_other_shards(destination_, removal_words());
      return;
    }
    // The other tables of a DROP may be shards, and an ALTER may name hidden columns.
    const auto* drop = std::get_if<DropTables>(&statement_);
    const auto* alter = std::get_if<AlterTable>(&statement_);
    const bool names_others = drop != nullptr && std::ranges::any_of(drop->names, [&](const TableName& name) {
                                return name != change_.table->name && !sole_destination(step_, name);
                              });
    if (names_others) made_.sql = "DROP TABLE " + quoted(destination_.table);
    if (alter != nullptr && alter->new_name && !layout_.only_renamed) {
      made_.sql = rename_text(destination_.table, naming_(*alter->new_name));
    }
    emit(made_);
  }

  void add_creation() {
    const auto* create = std::get_if<CreateTable>(&statement_);
    const bool copies = create != nullptr && create->like;
    const bool model_differs = copies && (destination_.fate || !keeps_columns(*create->like));
    if (change_.table->columns.empty()) {
      // Without the record, the sinks learn of the table by its first row.
      if (destination_.shared || model_differs) return;
      if (destination_.fate) made_.sql = edit_create_text(made_, destination_);
      if (made_.sql.empty()) return;
    } else if (!layout_.only_renamed || model_differs || destination_.shared) {
      constexpr std::string_view opening = "CREATE TABLE ";
      made_.sql = create_statement(*layout_.table);
      if (destination_.shared) made_.effect = TableEffect::none;
      if (made_.effect == TableEffect::none) made_.sql.insert(opening.size(), "IF NOT EXISTS ");
    }
    emit(made_);
  }

  [[nodiscard]] bool keeps_columns(const TableName& table) const {
    const auto sole = sole_destination(step_, table);
    return step_.is_filter() || (sole && !sole->fate);
  }

  /// The layout that the rows which now have this one had before the statement.
  [[nodiscard]] std::optional<Layout> earlier_layout() const {
    std::vector<Layout> earlier = step_.layouts(*old_.before);
    const auto same = std::ranges::find(earlier, destination_.table, [](const Layout& one) { return one.table->name; });
    if (old_.before->name == change_.table->name) {
      return same == earlier.end() ? std::nullopt : std::optional(*same);
    }
    if (earlier.empty()) refuse("it is the new name of " + old_.before->name.dotted() + ", whose rows no rule routed");
    if (destination_.shared || earlier.front().destination.shared) {
      protect_other_shards(destination_.shared ? destination_ : earlier.front().destination,
                           "it is the new name of " + old_.before->name.dotted());
      return std::nullopt;
    }
    if (earlier.size() > 1 || step_.destinations(change_.table->name).size() > 1) {
      refuse("it is the new name of " + old_.before->name.dotted() + ", and conditions part the rows of one of them");
    }
    return earlier.front();
  }

  /// For each column, the name that it had in `earlier`.
  [[nodiscard]] std::vector<std::string> origins_in(const Layout& earlier) const {
    std::vector<std::string> origins;
    for (const Recipe& recipe : layout_.recipes) {
      auto old = std::ranges::find(earlier.recipes, recipe.name, &Recipe::name);
      if (recipe.source != Outlet::computed) {
        const auto source = find_column(*old_.before, old_.origins.empty() ? change_.table->columns[recipe.source].name
                                                                           : old_.origins.at(recipe.source));
        if (!source) {
          origins.emplace_back();
          continue;
        }
        if (old == earlier.recipes.end() || old->source != *source) {
          old = std::ranges::find(earlier.recipes, *source, &Recipe::source);
        }
      }
      if (old == earlier.recipes.end() || old->fill != recipe.fill) {
        refuse("the transforms now fill the column " + recipe.name + " in another way than for the rows so far");
      }
      origins.push_back(old->name);
    }
    return origins;
  }

  void add_alteration() {
    const std::optional<Layout> earlier = earlier_layout();
    if (!earlier) return;
    made_.before = earlier->table;
    made_.origins = origins_in(*earlier);
    if (destination_.shared && takes_from_others(*earlier)) {
      protect_other_shards(destination_, "a column of it is dropped, renamed or cut");
      return;
    }
    const bool is_swap = old_.before->name == change_.table->name && renames_tables(statement_);
    const bool is_routed = destination_.shared || destination_.table != change_.table->name;
    if (layout_.only_renamed && earlier->only_renamed && !destination_.shared && !(is_swap && is_routed)) {
      if (old_.origins.empty()) made_.origins.clear();
      emit(made_);
      return;
    }
    std::vector<std::string> texts = alter_statements(*made_.before, *made_.table, made_.origins);
    if (made_.before->name != made_.table->name) {
      const bool only_renames = std::holds_alternative<RenameTables>(statement_);
      texts.insert(texts.begin(), only_renames ? made_.sql : rename_text(made_.before->name, made_.table->name));
    }
    for (std::string& text : texts) {
      made_.sql = std::move(text);
      emit(made_);
      // A sink that goes by the tables has done it all.
      made_ = {
          .operation = Operation::ddl, .table = made_.table, .effect = TableEffect::none, .session = made_.session};
    }
  }

  [[nodiscard]] bool takes_from_others(const Layout& earlier) const {
    if (!old_.rows_changed.empty()) return true;
    return !step_.context().sink_follows_shards && std::ranges::any_of(earlier.recipes, [&](const Recipe& old) {
      const auto kept = find_column(*layout_.table, old.name);
      return !kept || !same_name(made_.origins[*kept], old.name);
    });
  }

  /// Only the text tells what it does.
  void add_by_text() {
    if (destination_.by_values_alone) return;
    const auto* alter = std::get_if<AlterTable>(&statement_);
    if (renames_tables(statement_) && destination_.shared) {
      protect_other_shards(destination_, removal_words());
      return;
    }
    if (renames_tables(statement_) && step_.destinations(change_.table->name).size() > 1) {
      refuse("it is renamed, and conditions part its rows");
    }
    if (alter != nullptr && destination_.shared && takes_from_others(alter->edit)) {
      protect_other_shards(destination_, "a column or a partition of it is dropped or renamed");
      return;
    }
    if (alter != nullptr && destination_.fate) made_.sql = edit_alter_text(made_, destination_);
    if (alter == nullptr && !renames_tables(statement_) && (destination_.fate || destination_.shared)) {
      refuse("a statement cannot be read, and so cannot be carried through the transforms");
    }
    if (!made_.sql.empty()) emit(made_);
  }

  [[nodiscard]] bool takes_from_others(const TableEdit& edit) const {
    const auto is_carried = [&](const std::string& column) { return !destination_.fate_of(column).name.empty(); };
    const auto renames = [&](const ColumnSpec& spec) {
      return !spec.replaces.empty() && !same_name(spec.replaces, spec.column.name) && is_carried(spec.replaces);
    };
    return !edit.moves_rows.empty() || !edit.unreadable.empty() || std::ranges::any_of(edit.columns, renames) ||
           std::ranges::any_of(edit.dropped_columns, is_carried) ||
           std::ranges::any_of(edit.renamed_columns, is_carried, &Renaming::from);
  }

  const Change& change_;
  const Step& step_;
  const Layout& layout_;
  const TableFate& destination_;
  ChangeList& out_;
  SchemaChange old_;
  Statement statement_;
  TableNaming naming_;
  SchemaChange made_;
};

/// As a queue tells of it, in one record for all its tables.
std::optional<std::string> dropped_database(const Change& change) {
  if (!change.table->name.table.empty()) return std::nullopt;
  const Statement statement = parsed_statement_of(schema_change_of(change)).value_or(OtherStatement());
  const auto* drop = std::get_if<DropDatabase>(&statement);
  return drop == nullptr ? std::nullopt : std::optional(drop->name);
}

}  // namespace

void restate(const Change& change, const Step& step, ChangeList& out) {
  step.admit(change);
  const std::vector<Layout> layouts = step.layouts(*change.table);
  if (const std::optional<std::string> database = dropped_database(change)) {
    if (!step.passes_drop_of(*database)) return;
    // No rule takes a statement without a table.
    if (layouts.empty()) out.changes.push_back(change);
  }
  std::set<TableName> done;
  for (const Layout& layout : layouts) {
    if (done.insert(layout.table->name).second) Restater(change, step, layout, out).add();
  }
}

}  // namespace millrace
