#include "codecs/messages/mysql_types.h"

#include <optional>

#include "codecs/ddl/type_parser.h"

namespace millrace {
namespace {

std::optional<ColumnDefinition> parsed_type(std::string_view type) {
  const LoggedStatement statement{.sql = std::string(type)};
  const Dialect dialect;
  ColumnSpec spec;
  ColumnDefinition& column = spec.column;
  try {
    Tokens tokens(statement, dialect);
    parse_type(tokens, spec);
    for (; !tokens.at_end(); tokens.take()) {
      column.zerofill = column.zerofill || tokens.at("zerofill");
      column.is_unsigned = column.is_unsigned || tokens.at_any("unsigned zerofill");
    }
  } catch (const DdlError&) {
    return std::nullopt;
  }
  if (column.type == ColumnType::year) column.is_unsigned = column.zerofill = false;
  const bool boolean = column.type == ColumnType::tinyint && column.display_width == "(1)";
  if (is_integer(column.type) && !column.zerofill && !boolean) column.display_width.clear();
  return column;
}

/// Returns whether the type needs sizes or labels at all.
bool make_largest(ColumnDefinition& column) {
  using enum ColumnType;
  switch (column.type) {
    case fixed_text:
    case varying_text: column = {{.type = long_text, .length = UINT32_MAX}, "longtext"}; return true;
    case fixed_bytes:
      if (column.type_name != "binary") return false;
      [[fallthrough]];
    case varying_bytes: column = {{.type = long_bytes, .length = UINT32_MAX}, "longblob"}; return true;
    case bit: column.length = 64; return true;
    case decimal:
    case enumeration:
    case set: column.untyped = true; return true;
    default: return false;
  }
}

}  // namespace

void declare_mysql_column(std::string_view name, std::string_view type, const SpellingPtr& spelling,
                          Declaration& declaration) {
  std::optional<ColumnDefinition> column = parsed_type(type);
  if (!column || (type.find('(') == std::string_view::npos && make_largest(*column))) declaration.whole = false;
  if (!column || column->untyped) {
    declaration.columns.push_back(untyped_column(name, spelling));
    return;
  }
  column->name = name;
  if (is_text(column->type) || has_labels(column->type)) column->charset = "utf8mb4";
  declaration.columns.push_back({std::move(*column)});
}

}  // namespace millrace
