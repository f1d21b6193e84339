#include "config/document/document_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "codecs/ddl/names.h"
#include "codecs/text/json_text.h"
#include "config/hocon/deferred.h"
#include "config/hocon/variables.h"
#include "config/import/job_draft.h"
#include "config/words.h"

namespace millrace {
namespace {

using Kind = TextPiece::Kind;
using Shape = DocumentOption::Shape;
using Options = std::span<const DocumentOption>;

constexpr size_t line_width = 100;

bool takes_columns(const DocumentOption& set) {
  return set.option->name == "topic" && set.option->type == OptionType::text;
}

std::string settled(std::string_view text, const ColumnNames& is_column) {
  std::string whole;
  for (TextPiece& piece : pieces_of(text)) {
    if (piece.fallback) piece.fallback = settled(*piece.fallback, is_column);
    if (piece.kind == Kind::quoted && is_column && is_column(piece.text)) piece = {.text = "${" + piece.text + '}'};
    if (piece.kind == Kind::quoted) piece.kind = Kind::required;
    whole += deferred_text(piece);
  }
  return whole;
}

/// As it stands inside quotes.
std::string inside_quotes(std::string_view text) {
  std::string whole;
  for (const TextPiece& piece : pieces_of(text)) {
    if (piece.kind == Kind::literal) {
      whole += piece.text;
    } else {
      whole += fmt::format("${{{}{}}}", piece.text, piece.fallback ? ':' + inside_quotes(*piece.fallback) : "");
    }
  }
  return whole;
}

/// Whether substitution leaves every `${...}` in the text as it is.
bool survives_substitution(std::string_view text, const ColumnNames& is_column) {
  for (size_t open = text.find("${"); open != std::string_view::npos; open = text.find("${", open + 2)) {
    const size_t end = text.find_first_of("${}", open + 2);
    if (end == std::string_view::npos || text[end] != '}') return false;
    const std::string_view name = text.substr(open + 2, end - open - 2);
    const bool names_a_column = is_column && can_defer(name) && is_column(name);
    if (!names_a_column && !is_table_placeholder(name.substr(0, name.find(':')))) return false;
  }
  return true;
}

std::string literal_text(std::string_view text, const ColumnNames& is_column, bool stands_alone) {
  if (!survives_substitution(text, is_column)) return hocon_text(text);
  const bool reads_better_raw = stands_alone && text.find_first_of("\\\"") != std::string_view::npos &&
                                text.find(R"(""")") == std::string_view::npos &&
                                std::ranges::none_of(text, [](unsigned char byte) { return byte < ' '; });
  return reads_better_raw ? fmt::format(R"("""{}""")", text) : json_string(text);
}

std::string value_text(std::string_view text, const ColumnNames& is_column = {}) {
  if (!has_deferred(text)) return literal_text(text, is_column, true);
  std::string whole;
  for (const TextPiece& piece : pieces_of(text)) {
    if (piece.kind == Kind::literal) {
      whole += literal_text(piece.text, is_column, false);
    } else if (piece.fallback) {
      whole += json_string(inside_quotes(deferred_text(piece)));
    } else {
      whole += fmt::format("${{{}{}}}", piece.kind == Kind::optional ? "?" : "", piece.text);
    }
  }
  return whole;
}

std::string key_text(const std::string& key) {
  return is_plain_word(key) && is_ascii(key) ? key : json_string(key);
}

bool needs_no_quotes(const DocumentOption& set) {
  const OptionType type = set.option->type;
  const bool is_text = type == OptionType::text || type == OptionType::secret || type == OptionType::path;
  return set.key.empty() && !is_text && is_plain_word(set.text);
}

class Printer {
 public:
  explicit Printer(const ColumnNames& is_column) : is_column_(&is_column) {}

  [[nodiscard]] std::string section(std::string_view name, std::span<const DocumentBlock> blocks) const {
    std::vector<std::string> lines;
    for (const DocumentBlock& block : blocks) {
      lines.push_back(fmt::format("{} {}", block.declaration->name, tall("{}", fields(block.options, 4), 2)));
    }
    return lines.empty() ? "" : fmt::format("\n{} {}\n", name, tall("{}", lines, 0));
  }

  [[nodiscard]] std::string env(const DocumentBlock& block) const {
    return fmt::format("env {}\n", tall("{}", fields(block.options, 2), 0));
  }

 private:
  /// A line for each part. `indent` is that of the line on which the brackets open.
  static std::string tall(std::string_view brackets, const std::vector<std::string>& parts, size_t indent) {
    if (parts.empty()) return std::string(brackets);
    std::string text = {brackets[0], '\n'};
    for (const std::string& part : parts) text.append(indent + 2, ' ').append(part).append("\n");
    return text.append(indent, ' ') + brackets[1];
  }

  /// On one line if that fits after `taken` more columns.
  static std::string fitted(std::string_view brackets, const std::vector<std::string>& parts, size_t indent,
                            size_t taken) {
    const std::string_view space = brackets == "{}" && !parts.empty() ? " " : "";
    const std::string flat = fmt::format("{0}{1}{2}{1}{3}", brackets[0], space, fmt::join(parts, ", "), brackets[1]);
    const bool fits = indent + taken + flat.size() <= line_width && flat.find('\n') == std::string::npos;
    return fits ? flat : tall(brackets, parts, indent);
  }

  /// Nothing may follow a bare value on its line if its key sounds like a secret.
  static bool can_share_a_line(Options options) {
    return std::ranges::none_of(
        options, [](const DocumentOption& set) { return set.shape != Shape::text && names_a_secret(set.key); });
  }

  static std::string object(Options options, const std::vector<std::string>& parts, size_t indent, size_t taken) {
    return can_share_a_line(options) ? fitted("{}", parts, indent, taken) : tall("{}", parts, indent);
  }

  [[nodiscard]] std::vector<std::string> fields(Options options, size_t indent) const {
    std::vector<std::string> lines;
    while (!options.empty()) {
      const DocumentOption& first = options.front();
      if (!first.is_map_entry()) {
        lines.push_back(field(key_text(first.name()), first, indent));
        options = options.subspan(1);
        continue;
      }
      const auto end = std::ranges::find_if(options, [&](const auto& set) { return set.option != first.option; });
      const Options entries(options.begin(), end);
      std::vector<std::string> parts;
      for (const DocumentOption& entry : entries) parts.push_back(field(key_text(entry.key), entry, indent + 2));
      const std::string_view name = first.option->name;
      lines.push_back(fmt::format("{} {}", name, object(entries, parts, indent, name.size() + 1)));
      options = options.subspan(entries.size());
    }
    return lines;
  }

  [[nodiscard]] std::string field(const std::string& key, const DocumentOption& set, size_t indent) const {
    const std::string start = key + " = ";
    if (set.shape == Shape::null) return start + "null";
    if (set.shape == Shape::text) {
      return start +
             (needs_no_quotes(set) ? set.text : value_text(set.text, takes_columns(set) ? *is_column_ : ColumnNames()));
    }
    std::vector<std::string> parts;
    parts.reserve(set.items.size() + set.blocks.size());
    for (const std::string& item : set.items) parts.push_back(value_text(item));
    for (const DocumentBlock& inner : set.blocks) {
      parts.push_back(object(inner.options, fields(inner.options, indent + 4), indent + 2, 0));
    }
    return start + (set.blocks.empty() ? fitted("[]", parts, indent, start.size()) : tall("[]", parts, indent));
  }

  const ColumnNames* is_column_;
};

}  // namespace

void settle_quoted_variables(DocumentBlock& block, const ColumnNames& is_column) {
  block.for_each_option([&](DocumentOption& set) {
    if (has_deferred(set.text)) set.text = settled(set.text, takes_columns(set) ? is_column : ColumnNames());
    for (std::string& item : set.items) {
      if (has_deferred(item)) item = settled(item, {});
    }
  });
}

std::string document_text(const JobDocument& document, const ColumnNames& is_column) {
  const Printer printer(is_column);
  return printer.env(document.env) + printer.section("source", {&document.source, 1}) +
         printer.section("transform", document.transforms) + printer.section("sink", document.sinks);
}

}  // namespace millrace
