#include "codecs/ddl/key_parser.h"

#include "model/text.h"

namespace millrace {
namespace {

IndexPart parse_index_part(Tokens& tokens) {
  IndexPart part;
  if (tokens.at("(")) {
    part.expression = tokens.transcript(tokens.take_group());
  } else {
    part.column = tokens.name();
    if (tokens.accept("(")) {
      part.prefix = tokens.number();
      tokens.expect(")");
    }
  }
  // Older servers read DESC and ignore it.
  const Dialect& dialect = tokens.dialect();
  part.descending = tokens.accept("desc") && dialect.version >= (dialect.mariadb ? 100800 : 80000);
  tokens.accept("asc");
  return part;
}

ReferenceAction parse_action(Tokens& tokens, const std::string& event, std::string& idle_actions) {
  if (tokens.accept("cascade")) return ReferenceAction::cascade;
  if (tokens.accept("set null")) return ReferenceAction::set_null;
  if (tokens.accept("restrict")) {
    idle_actions += event + " RESTRICT";
  } else if (tokens.accept("no action")) {
    idle_actions += event + " NO ACTION";
  } else {
    tokens.expect("set default");
  }
  return ReferenceAction::none;
}

std::optional<IndexKind> parse_index_kind(Tokens& tokens) {
  if (tokens.accept("primary key")) return IndexKind::primary;
  std::optional<IndexKind> kind;
  if (tokens.accept("unique")) kind = IndexKind::unique;
  if (tokens.accept("fulltext")) kind = IndexKind::fulltext;
  if (tokens.accept("spatial")) kind = IndexKind::spatial;
  return tokens.accept_any("key index") ? kind.value_or(IndexKind::plain) : kind;
}

/// Reads up to the bracket of the parts.
Index parse_index_head(Tokens& tokens, const std::string& constraint, TableEdit& edit) {
  const bool optional = tokens.accept("if not exists");
  Index index{.name = tokens.at_any("( using") ? constraint : tokens.name()};
  parse_index_type(tokens, index);
  if (optional) edit.optional_keys.insert(edit.optional_keys.end(), {index.name, constraint});
  return index;
}

void parse_foreign_key(Tokens& tokens, const TableName& table, const std::string& constraint, TableEdit& edit) {
  const std::string index_name = parse_index_head(tokens, constraint, edit).name;
  const Dialect& dialect = tokens.dialect();
  const bool named_after_index =
      constraint.empty() && (dialect.mariadb || (dialect.version >= 80000 && dialect.version < 80016));
  ForeignKey key{.name = named_after_index ? index_name : constraint, .columns = tokens.name_list()};
  tokens.expect("references");
  parse_reference(tokens, table, std::move(key), constraint.empty() ? index_name : constraint, edit);
}

}  // namespace

std::vector<IndexPart> parse_index_parts(Tokens& tokens) {
  tokens.expect("(");
  std::vector<IndexPart> parts{parse_index_part(tokens)};
  while (tokens.accept(",")) parts.push_back(parse_index_part(tokens));
  tokens.expect(")");
  return parts;
}

void parse_index_type(Tokens& tokens, Index& index) {
  if (!tokens.accept_any("using type")) return;
  const Token type = tokens.take();
  if (is_any(type, "btree hash rtree")) index.options += " USING " + lower_case(type.text);
}

void parse_index_options(Tokens& tokens, Index& index) {
  while (!tokens.at_element_end()) {
    if (tokens.at_any("using type")) {
      parse_index_type(tokens, index);
    } else if (tokens.at_any("comment key_block_size") || tokens.at("with parser")) {
      index.options += ' ' + tokens.transcript(tokens.taken_by([&] {
        tokens.take();
        tokens.accept_any("= parser");
        tokens.take();
      }));
    } else if (!tokens.accept("not ignored")) {
      index.invisible = index.invisible || tokens.at_any("invisible ignored");
      tokens.take_group();
    }
  }
}

void parse_check(Tokens& tokens, std::string name, TableEdit& edit) {
  constexpr unsigned long first_with_checks = 80016;
  Check check{std::move(name), tokens.transcript(tokens.take_group()), !tokens.accept("not enforced")};
  tokens.accept("enforced");
  if (tokens.dialect().version >= first_with_checks) edit.checks.push_back(std::move(check));
}

void parse_reference(Tokens& tokens, const TableName& table, ForeignKey key, std::string index_name, TableEdit& edit) {
  key.parent = tokens.table_name();
  const bool qualified = tokens.mentions().back().qualified;
  if (!qualified) tokens.mentions().back().name.database = key.parent.database = table.database;
  if (tokens.at("(")) key.parent_columns = tokens.name_list();
  if (tokens.accept("match")) tokens.take();
  while (tokens.at("on delete") || tokens.at("on update")) {
    tokens.take();
    const bool deletes = is_any(tokens.take(), "delete");
    (deletes ? key.on_delete : key.on_update) =
        parse_action(tokens, deletes ? " ON DELETE" : " ON UPDATE", key.idle_actions);
  }
  Index index{.name = std::move(index_name), .implicit = true};
  for (const std::string& column : key.columns) index.parts.push_back({column});
  edit.indexes.push_back(std::move(index));
  edit.foreign_keys.push_back(std::move(key));
}

bool parse_key(Tokens& tokens, const TableName& table, TableEdit& edit) {
  std::string constraint;
  if (tokens.accept("constraint")) {
    tokens.accept("if not exists");
    if (!tokens.at_any("primary unique foreign check")) constraint = tokens.name();
  }
  if (tokens.accept("foreign key")) {
    parse_foreign_key(tokens, table, constraint, edit);
  } else if (const std::optional<IndexKind> kind = parse_index_kind(tokens)) {
    Index index = parse_index_head(tokens, constraint, edit);
    index.kind = *kind;
    index.parts = parse_index_parts(tokens);
    parse_index_options(tokens, index);
    if (kind == IndexKind::primary) index.name = "PRIMARY";
    edit.indexes.push_back(std::move(index));
  } else if (tokens.accept("check")) {
    parse_check(tokens, constraint, edit);
  } else if (!tokens.at("period for")) {
    return false;
  }
  while (!tokens.at_element_end()) tokens.take_group();
  return true;
}

}  // namespace millrace
