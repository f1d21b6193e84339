#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/usage/texts.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr size_t width = 80;
/// A longer label gets a line of its own.
constexpr size_t longest_label = 20;

/// `text` after `start`, with each further line indented as far.
std::string wrapped(std::string start, std::string_view text) {
  const size_t margin = start.size();
  std::string lines;
  std::string line = std::move(start);
  for (const std::string_view word : split(text, ' ')) {
    if (line.size() > margin && line.size() + 1 + word.size() > width)
      lines += std::exchange(line, std::string(margin, ' ')) + '\n';
    line.append(line.size() > margin ? " " : "").append(word);
  }
  return lines + line + '\n';
}

struct Row {
  std::string_view heading;
  std::string_view label;
  std::string_view help;
};

std::string table(const std::vector<Row>& rows) {
  size_t column = 0;
  for (const Row& row : rows) {
    if (row.label.size() <= longest_label) column = std::max(column, row.label.size());
  }
  std::string text;
  std::string_view heading;
  for (const Row& row : rows) {
    if (std::exchange(heading, row.heading) != row.heading) text += fmt::format("\n{}:\n", heading);
    const bool fits = row.label.size() <= column;
    if (!fits) text += fmt::format("  {}\n", row.label);
    text += wrapped(fmt::format("  {:{}}  ", fits ? row.label : "", column), row.help);
  }
  return text;
}

}  // namespace

std::string help_text(const CommandOutline& command) {
  std::string text = wrapped("", command.summary + '.') + '\n';
  for (const std::string& form : command.forms)
    text += fmt::format("{} {}{}\n", &form == command.forms.data() ? "Usage:" : "   or:", command.path, form);

  std::vector<Row> rows;
  rows.reserve(command.commands.size() + command.options.size());
  for (const CommandOutline& each : command.commands) rows.push_back({each.heading, each.name, each.summary});
  for (const OptionOutline& option : command.options) rows.push_back({option.heading, option.label, option.help});
  text += table(rows);

  for (const std::string& note : command.notes) text += note.starts_with(' ') ? note + '\n' : '\n' + wrapped("", note);
  return text;
}

}  // namespace millrace
