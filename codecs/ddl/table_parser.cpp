#include "codecs/ddl/table_parser.h"

#include "codecs/ddl/column_parser.h"
#include "codecs/ddl/key_parser.h"
#include "codecs/ddl/partitions.h"
#include "model/text.h"

namespace millrace {
namespace {

void parse_element(Tokens& tokens, const TableName& table, TableEdit& edit, bool optional) {
  if (!parse_key(tokens, table, edit)) parse_column(tokens, table, edit).optional = optional;
}

void parse_elements(Tokens& tokens, const TableName& table, TableEdit& edit, bool optional) {
  tokens.expect("(");
  parse_element(tokens, table, edit, optional);
  while (tokens.accept(",")) parse_element(tokens, table, edit, optional);
  tokens.expect(")");
}

constexpr std::string_view kept_options =
    "auto_increment avg_row_length checksum comment compression delay_key_write encryption key_block_size max_rows "
    "min_rows pack_keys row_format stats_auto_recalc stats_persistent stats_sample_pages";

/// Reads one table option if it matters, else skips a token or a pair of brackets.
void parse_option(Tokens& tokens, TableEdit& edit) {
  if (tokens.accept("engine")) {
    tokens.accept("=");
    edit.engine = tokens.setting();
  } else if (tokens.at_any(kept_options)) {
    std::string& value = edit.options[lower_case(tokens.take().text)];
    tokens.accept("=");
    value = tokens.transcript(tokens.take_group());
  } else if (tokens.accept("partition by")) {
    edit.partitions.whole = parse_partitioning(tokens);
  } else if (tokens.accept("remove partitioning")) {
    edit.partitions.whole.emplace();
  } else if (tokens.at("system versioning")) {
    throw DdlError("system versioning is not supported");
  } else if (!parse_charset_clause(tokens, edit.default_charset)) {
    tokens.take_group();
  }
}

bool at_query(Tokens& tokens) {
  size_t brackets = 0;
  while (is_any(tokens.peek(brackets), "(")) ++brackets;
  return is_any(tokens.peek(brackets), "select table") || (tokens.at("values row")) ||
         (is_any(tokens.peek(brackets), "with") && !is_any(tokens.peek(brackets + 1), "system"));
}

void parse_create_body(Tokens& tokens, CreateTable& create) {
  if (tokens.accept("like") || tokens.accept("( like")) {
    create.like = tokens.table_name();
    return;
  }
  if (tokens.at("(") && !at_query(tokens)) parse_elements(tokens, create.name, create.edit, false);
  while (!tokens.at_end() && !at_query(tokens)) parse_option(tokens, create.edit);
  create.from_query = !tokens.at_end();
}

class AlterParser {
 public:
  AlterParser(Tokens& tokens, AlterTable& alter) : tokens_(tokens), alter_(alter), edit_(alter.edit) {}

  /// Goes on after a clause that it cannot read, since a later one may name another table.
  void parse() {
    tokens_.skip_lock_wait();
    while (!tokens_.at_end()) {
      try {
        clause();
        while (!tokens_.at_item_end()) parse_option(tokens_, edit_);
      } catch (const DdlError& error) {
        edit_.unreadable = error.what();
      }
      while (!tokens_.at_end() && (tokens_.depth() > 0 || !tokens_.at(","))) tokens_.take();
      tokens_.accept(",");
    }
  }

 private:
  void clause() {
    if (partition_clause()) return;
    if (tokens_.accept("add")) {
      add();
    } else if (tokens_.accept("drop")) {
      drop();
    } else if (tokens_.at_any("change modify")) {
      change();
    } else if (tokens_.accept("rename")) {
      rename();
    } else if (tokens_.accept("alter")) {
      alter();
    } else if (tokens_.accept("convert to")) {
      if (!tokens_.dialect().mariadb) edit_.default_charset = {};
      while (parse_charset_clause(tokens_, edit_.conversion)) {
      }
    } else if (tokens_.accept("order by")) {
      skip_rest();
    }
  }

  /// These end the statement, and their commas part names rather than clauses.
  bool partition_clause() {
    if (tokens_.at("drop partition")) {
      edit_.moves_rows = "DROP PARTITION";
    } else if (tokens_.at("truncate partition")) {
      edit_.moves_rows = "TRUNCATE PARTITION";
    } else if (tokens_.at("discard")) {
      edit_.moves_rows = "DISCARD TABLESPACE";
    } else if (tokens_.at("import")) {
      edit_.moves_rows = "IMPORT TABLESPACE";
    } else if (tokens_.at("exchange partition") || tokens_.at("convert partition") || tokens_.at("convert table")) {
      edit_.moves_rows = tokens_.at("exchange") ? "EXCHANGE PARTITION" : "CONVERT PARTITION";
      if (tokens_.accept("convert partition")) edit_.partitions.removed.push_back(tokens_.name());
      while (!tokens_.at_end() && !tokens_.accept("table")) tokens_.take();
      alter_.partner = tokens_.table_name();
    } else if (!tokens_.at_any("add coalesce reorganize analyze check optimize rebuild repair") ||
               !is_any(tokens_.peek(1), "partition")) {
      return false;
    }
    parse_partition_edit(tokens_, edit_.partitions);
    skip_rest();
    return true;
  }

  void add() {
    if (tokens_.at("system versioning")) return;
    tokens_.accept("column");
    const bool optional = tokens_.accept("if not exists");
    if (tokens_.at("(")) {
      parse_elements(tokens_, alter_.name, edit_, optional);
    } else {
      parse_element(tokens_, alter_.name, edit_, optional);
    }
  }

  void drop() {
    if (tokens_.accept("primary key")) {
      edit_.dropped_indexes.emplace_back("PRIMARY");
    } else if (tokens_.accept_any("index key")) {
      edit_.dropped_indexes.push_back(existing_name());
    } else if (tokens_.accept("foreign key")) {
      edit_.dropped_foreign_keys.push_back(existing_name());
    } else if (tokens_.accept_any("constraint check")) {
      edit_.dropped_constraints.push_back(existing_name());
    } else if (tokens_.at("period for")) {
      tokens_.skip_item();
    } else if (!tokens_.at("system versioning")) {
      tokens_.accept("column");
      edit_.dropped_columns.push_back(existing_name());
    }
  }

  void change() {
    const bool renames = is_any(tokens_.take(), "change");
    tokens_.accept("column");
    const bool optional = tokens_.accept("if exists");
    const std::string old_name = renames ? tokens_.name() : "";
    ColumnSpec& spec = parse_column(tokens_, alter_.name, edit_);
    spec.replaces = renames ? old_name : spec.column.name;
    spec.optional = optional;
  }

  void rename() {
    if (tokens_.accept("column")) {
      edit_.renamed_columns.push_back(renaming());
    } else if (tokens_.accept_any("index key")) {
      edit_.renamed_indexes.push_back(renaming());
    } else {
      tokens_.accept_any("to as =");
      alter_.new_name = tokens_.table_name();
    }
  }

  void alter() {
    if (tokens_.accept_any("index key")) {
      bool& hidden = edit_.hidden_indexes[existing_name()];
      hidden = tokens_.at_any("invisible ignored");
    } else if (tokens_.accept_any("check constraint")) {
      bool& enforced = edit_.enforced_checks[existing_name()];
      enforced = tokens_.at("enforced");
    } else {
      tokens_.accept("column");
      const std::string column = existing_name();
      if (tokens_.accept("set visible")) edit_.columns_made_visible.push_back(column);
      if (tokens_.accept("set invisible")) edit_.columns_made_invisible.push_back(column);
      if (tokens_.accept("set default")) edit_.defaults[column] = parse_default(tokens_);
      if (tokens_.accept("drop default")) edit_.defaults[column] = "";
    }
  }

  std::string existing_name() {
    tokens_.accept("if exists");
    return tokens_.name();
  }

  Renaming renaming() {
    std::string from = existing_name();
    tokens_.expect("to");
    return {std::move(from), tokens_.name()};
  }

  void skip_rest() {
    while (!tokens_.at_end()) tokens_.take();
  }

  Tokens& tokens_;
  AlterTable& alter_;
  TableEdit& edit_;
};

}  // namespace

CreateTable parse_create_table(Tokens& tokens) {
  CreateTable create;
  create.if_not_exists = tokens.accept("if not exists");
  create.name = tokens.table_name();
  try {
    parse_create_body(tokens, create);
  } catch (const DdlError& error) {
    create.edit.unreadable = error.what();
  }
  const bool printed = looks_printed_by_server(tokens.statement().sql);
  for (ColumnSpec& spec : create.edit.columns) spec.column.labels_in_doubt = printed;
  return create;
}

AlterTable parse_alter_table(Tokens& tokens) {
  tokens.accept("if exists");
  AlterTable alter{.name = tokens.table_name()};
  AlterParser(tokens, alter).parse();
  return alter;
}

}  // namespace millrace
