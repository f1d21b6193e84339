#include "codecs/ddl/column_resolver.h"

#include <algorithm>
#include <array>

#include "codecs/ddl/names.h"

namespace millrace {
namespace {

constexpr uint64_t longest_varying = 0xFFFF;

bool has_charset(const Column& column) {
  return is_text(column.type) || has_labels(column.type);
}

/// Makes it the smallest TEXT or BLOB type that holds so many bytes.
void make_long(ColumnDefinition& column, uint64_t bytes) {
  using Size = std::pair<std::string_view, uint32_t>;
  constexpr std::array<Size, 4> sizes{{{"tiny", 0xFF}, {"", 0xFFFF}, {"medium", 0xFFFFFF}, {"long", 0xFFFFFFFF}}};
  const auto [size, length] =
      *std::ranges::lower_bound(sizes, std::min<uint64_t>(bytes, UINT32_MAX), {}, &Size::second);
  const bool text = is_text(column.type);
  column.type = text ? ColumnType::long_text : ColumnType::long_bytes;
  column.type_name = std::string(size) + (text ? "text" : "blob");
  column.length = length;
}

void fit_length(ColumnDefinition& column, uint64_t least_characters, uint64_t character_bytes) {
  const bool varying = column.type == ColumnType::varying_text || column.type == ColumnType::varying_bytes;
  if (least_characters != 0) make_long(column, least_characters * character_bytes);
  if (varying && column.length * character_bytes > longest_varying) make_long(column, column.length * character_bytes);
}

void make_binary(ColumnDefinition& column) {
  if (column.type == ColumnType::long_text) {
    column.type = ColumnType::long_bytes;
    make_long(column, column.length);
  } else {
    const bool fixed = column.type == ColumnType::fixed_text;
    column.type = fixed ? ColumnType::fixed_bytes : ColumnType::varying_bytes;
    column.type_name = fixed ? "binary" : "varbinary";
  }
  column.charset.clear();
  column.collation.clear();
}

/// The server prints labels in utf8mb3.
bool exceeds_utf8mb3(std::string_view charset) {
  return charset == "utf8mb4" || charset.starts_with("utf16") || charset == "utf32" || charset == "gb18030";
}

/// CONVERT TO does not convert labels, but reads their bytes in the new character set.
bool labels_survive(const std::vector<std::string>& labels, std::string_view from, std::string_view to) {
  const auto is_wide = [](std::string_view name) {
    return name == "ucs2" || name.starts_with("utf16") || name == "utf32";
  };
  if (from == to || (from == "utf8mb3" && to == "utf8mb4")) return true;
  return !is_wide(from) && !is_wide(to) && std::ranges::all_of(labels, is_ascii);
}

}  // namespace

std::string ColumnResolver::charset_of(const std::string& collation) const {
  return collation.empty() ? "" : dialect_->charsets->collation(collation).charset;
}

std::string ColumnResolver::collation(const CharsetChoice& choice, const std::string& inherited) const {
  CharsetCatalog& charsets = *dialect_->charsets;
  const bool inherits = choice.charset.empty() || choice.charset == "default";
  if (inherits && choice.collation.empty()) return inherited;
  const std::string charset = inherits ? charset_of(inherited) : without_utf8_alias(choice.charset);
  // MariaDB's newer collations may be named without their character set.
  if (choice.collation.starts_with("uca1400")) {
    return charset.empty() ? "" : charsets.collation(charset + '_' + choice.collation).name;
  }
  if (!choice.collation.empty() && choice.collation != "default") {
    return charsets.collation(without_utf8_alias(choice.collation)).name;
  }
  if (charset == "utf8mb4" && utf8mb4_collation_ != 0) return charsets.collation(utf8mb4_collation_).name;
  return charset.empty() ? "" : charsets.default_collation(charset).name;
}

ColumnDefinition ColumnResolver::resolve(const ColumnSpec& spec, const std::string& table_collation) const {
  ColumnDefinition column = spec.column;
  column.labels_in_doubt = column.labels_in_doubt && has_labels(column.type);
  if (!has_charset(column)) {
    fit_length(column, spec.least_characters, 1);
    return column;
  }
  std::string chosen = collation(spec.charset, table_collation);
  if (chosen.empty()) return column;
  if (spec.binary_collation && spec.charset.collation.empty() && chosen != "binary") {
    chosen = collation({.collation = charset_of(chosen) + "_bin"}, "");
  }
  set_collation(column, chosen, spec.least_characters);
  if (has_labels(column.type)) settle_labels(column, spec.byte_labels);
  return column;
}

void ColumnResolver::convert(ColumnDefinition& column, const std::string& collation) const {
  if (!has_charset(column) || column.charset == "binary" || column.collation.empty()) return;
  const std::string old_charset = column.charset;
  set_collation(column, collation, column.type == ColumnType::long_text ? characters_of(column) : 0);
  if (!labels_survive(column.labels, old_charset, column.charset)) column.labels.clear();
}

uint32_t ColumnResolver::characters_of(const Column& column) const {
  constexpr uint32_t of_numbers_and_times = 26;
  if (column.type == ColumnType::json || column.type == ColumnType::geometry) return UINT32_MAX;
  if (!is_text(column.type) && !is_bytes(column.type)) return of_numbers_and_times;
  // The server divides even the length of a VARCHAR, which counts characters already.
  const uint32_t width = column.collation.empty() ? 1 : dialect_->charsets->collation(column.collation).character_bytes;
  return std::max(column.length / width, 1U);
}

void ColumnResolver::set_collation(ColumnDefinition& column, const std::string& collation,
                                   uint64_t least_characters) const {
  const Collation& found = dialect_->charsets->collation(collation);
  column.charset = found.charset;
  column.collation = found.name;
  fit_length(column, least_characters, found.character_bytes);
  if (column.charset == "binary" && is_text(column.type)) make_binary(column);
}

void ColumnResolver::settle_labels(ColumnDefinition& column, const std::vector<size_t>& byte_labels) const {
  std::vector<std::string>& labels = column.labels;
  const bool binary = column.charset == "binary";
  for (const size_t index : byte_labels) {
    labels[index] = dialect_->charsets->charset(binary ? "utf8mb4" : column.charset)->to_utf8(labels[index]);
  }
  if (binary) {
    column.labels_in_doubt = false;
    return;
  }
  if (!exceeds_utf8mb3(column.charset) && !column.labels_in_doubt && !std::ranges::all_of(labels, is_ascii)) {
    labels = dialect_->stored_as(labels, column.charset);
  }
  for (std::string& label : labels) label.erase(label.find_last_not_of(' ') + 1);
  column.labels_in_doubt =
      column.labels_in_doubt && exceeds_utf8mb3(column.charset) &&
      std::ranges::any_of(labels, [](const std::string& label) { return label.find('?') != std::string::npos; });
}

}  // namespace millrace
