#include <fmt/core.h>

#include <cctype>
#include <map>
#include <utility>

#include "cli/usage/texts.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr std::string_view ending = R"(.SH FILES
The Debian package has these; other installations have them under their prefix.
.TP
.I /etc/millrace/node.conf
The node that the systemd unit
.B millrace
runs.
.TP
.I /usr/share/doc/millrace/
The manual. Start with README.md.
.TP
.I /usr/share/millrace/grafana/
A dashboard, and alert rules for Prometheus.
)";

/// Text that roff prints as it is, and that can be pasted into a shell.
std::string escaped(std::string_view text) {
  std::string roff = text.starts_with('.') ? R"(\&)" : "";
  for (const char c : text) {
    switch (c) {
      case '\\': roff += R"(\e)"; break;
      case '-': roff += R"(\-)"; break;
      case '\'': roff += R"(\(aq)"; break;
      case '`': roff += R"(\(ga)"; break;
      case '~': roff += R"(\(ti)"; break;
      default: roff += c;
    }
  }
  return roff;
}

std::string section(std::string title) {
  for (char& c : title) c = static_cast<char>(std::toupper(c));
  return fmt::format(".SH {}\n", escaped(title));
}

std::string entry(const OptionOutline& option) {
  return fmt::format(".TP\n.B {}\n{}.\n", escaped(option.label), escaped(option.help));
}

/// With `as_sections`, their headings are the page's.
std::string notes_of(const CommandOutline& command, bool as_sections) {
  std::string roff;
  for (const std::string& note : command.notes) {
    if (note.starts_with(' ')) {
      roff += fmt::format(".EX\n{}\n.EE\n", escaped(note));
    } else if (as_sections && note.ends_with(':')) {
      roff += section(note.substr(0, note.size() - 1));
    } else {
      roff += fmt::format(".PP\n{}\n", escaped(note));
    }
  }
  return roff;
}

/// By heading, and then by label.
using SharedOptions = std::map<std::string, std::map<std::string, std::string>>;

/// Options of a group go to `shared`, so that the page has them once.
std::string subsection(const CommandOutline& command, SharedOptions& shared) {
  std::string roff =
      fmt::format(".SS {}\n{}.\n", escaped(command.path + command.forms.front()), escaped(command.summary));
  std::string_view group;
  for (const OptionOutline& option : command.options) {
    if (option.is_positional || option.heading == "Options") {
      if (option.label != "-h, --help") roff += entry(option);
      continue;
    }
    shared[option.heading][option.label] = entry(option);
    if (std::exchange(group, option.heading) != option.heading)
      roff += fmt::format(".PP\nIt also takes the {}, below.\n", lower_case(group));
  }
  return roff + notes_of(command, false);
}

}  // namespace

std::string man_page(const CommandOutline& program, std::string_view version) {
  std::string roff = fmt::format(".TH MILLRACE 1 \"\" \"{} {}\"\n.nr HY 0\n.nh\n.ad l\n", program.name, version);
  roff += fmt::format(".SH NAME\n{} \\- {}\n.SH SYNOPSIS\n", program.name, escaped(program.summary));
  for (const std::string& form : program.forms) roff += fmt::format(".B {}\n{}\n", program.name, trimmed(form));
  roff += ".SH DESCRIPTION\n" + notes_of(program, true) + ".SH OPTIONS\n";
  for (const OptionOutline& option : program.options) roff += entry(option);

  roff += ".SH COMMANDS\n";
  SharedOptions shared;
  for (const CommandOutline* command : program.family()) {
    if (command != &program) roff += subsection(*command, shared);
  }
  for (const auto& [heading, entries] : shared) {
    roff += section(heading);
    for (const auto& [label, text] : entries) roff += text;
  }
  return roff.append(ending);
}

}  // namespace millrace
