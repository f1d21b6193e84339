#include "cli/usage/guidance.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/commands.h"
#include "cli/usage/texts.h"
#include "config/words.h"
#include "model/failure.h"
#include "node/version.h"

namespace millrace {
namespace {

std::string see_help(const CommandOutline& command) {
  return fmt::format("see `{} --help`", command.path);
}

std::vector<std::string_view> command_names(const CommandOutline& parent) {
  std::vector<std::string_view> names(parent.commands.size());
  std::ranges::transform(parent.commands, names.begin(), &CommandOutline::name);
  return names;
}

/// The word is not repeated, since a stray one may be a password.
Failure stray_word(const CommandOutline& command, std::string_view word) {
  std::vector<std::string_view> known;
  std::string_view lack = "takes no more arguments";
  if (word.starts_with('-')) {
    lack = "has no such option";
    word = word.substr(0, word.find('='));
    for (const OptionOutline& option : command.options)
      known.insert(known.end(), option.flags.begin(), option.flags.end());
  } else if (!command.commands.empty()) {
    lack = "has no such command";
    known = command_names(command);
  }
  const std::string_view meant = nearest_name(word, known);
  return {Fault::usage, fmt::format("`{}` {}", command.path, lack),
          meant.empty() ? see_help(command) : fmt::format("did you mean `{}`?", meant)};
}

Failure mistake(const CLI::App& program, const CLI::ParseError& error) {
  const CLI::App* named = &program;
  // Words that a command has left over explain more than what it then lacks.
  while (named->remaining_size() == 0 && !named->get_subcommands().empty()) named = named->get_subcommands().front();
  const CommandOutline command = outline_of(*named);
  for (const std::string& word : named->remaining()) {
    if (word != "--") return stray_word(command, word);
  }
  for (const CLI::Option* option : named->get_options()) {
    if (option->get_required() && option->empty() && error.get_name() == "RequiredError")
      return {Fault::usage, fmt::format("`{}` needs {}", command.path, option->get_name(true)), see_help(command)};
  }
  if (named->get_require_subcommand_min() > 0) {
    return {Fault::usage, fmt::format("`{}` needs a command: {}", command.path, alternatives(command_names(command))),
            see_help(command)};
  }
  return {Fault::usage, error.what(), see_help(command)};
}

void help_command(const CommandOutline& program, const std::vector<std::string>& words) {
  const CommandOutline* command = &program;
  for (const std::string& word : words) {
    const auto found = std::ranges::find(command->commands, word, &CommandOutline::name);
    if (found == command->commands.end()) throw stray_word(*command, word);
    command = &*found;
  }
  print(help_text(*command));
}

}  // namespace

void set_up_help(CLI::App& program) {
  program.set_help_flag("-h,--help", "Print this help");
  program.set_version_flag("--version", "millrace " + release_version(), "Print the version");
  program.formatter_fn(
      [](const CLI::App* command, const std::string&, CLI::AppFormatMode) { return help_text(outline_of(*command)); });
}

void add_help_commands(CLI::App& program) {
  const auto words = std::make_shared<std::vector<std::string>>();
  program.add_subcommand("help", "Print a command's options and examples, as its --help does")
      ->callback([&program, words] { help_command(outline_of(program), *words); })
      ->add_option("COMMAND", *words, "Such as verify, or state set");

  program.add_subcommand("man", "Print the manual page, in roff")
      ->footer("Example:\n  millrace man | man -l -")
      ->callback([&program] { print(man_page(outline_of(program), release_version())); });

  const auto shell = std::make_shared<std::string>();
  program.add_subcommand("completion", "Print a script that completes commands and options in a shell")
      ->footer("The package installs all three.\nExample:\n  source <(millrace completion bash)")
      ->callback([&program, shell] { print(completion_script(outline_of(program), *shell)); })
      ->add_option("SHELL", *shell, "The shell")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}));
}

void parse_and_run(CLI::App& program, int argc, char** argv) {
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    program.exit(request);
  } catch (const CLI::ParseError& error) {
    throw mistake(program, error);
  }
}

}  // namespace millrace
