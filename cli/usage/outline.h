#pragma once

#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): the library's
class App;
}

namespace millrace {

/// An argument or an option, as a reader needs it.
struct OptionOutline {
  /// Such as `JOB` or `-i, --variable NAME=VALUE`.
  std::string label;
  std::string help;
  /// `Arguments`, `Options`, or the name of a group that several commands share.
  std::string heading;
  /// Each spelling, with its dashes.
  std::vector<std::string> flags;
  std::vector<std::string> choices;
  bool is_positional = false;
  bool takes_value = false;
  bool takes_file = false;
};

/// What the parser's declaration says of a command. Help, the manual page and completion are made from this alone.
struct CommandOutline {
  std::string name;
  /// All the words that call it: `millrace state set`.
  std::string path;
  std::string summary;
  /// What its parent lists it under.
  std::string heading;
  /// What may follow the path, a line for each way to call it.
  std::vector<std::string> forms;
  /// Those of one heading are neighbours.
  std::vector<OptionOutline> options;
  std::vector<CommandOutline> commands;
  /// Each is a heading if it ends in a colon, is shown as it stands if it is indented, and else is a paragraph.
  std::vector<std::string> notes;

  /// This command and all below it, parents first.
  [[nodiscard]] std::vector<const CommandOutline*> family() const;
};

/// Leaves out what is hidden. An option takes a file if its type's name has FILE or DIR in it.
CommandOutline outline_of(const CLI::App& command);

}  // namespace millrace
