#include "cli/usage/outline.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "config/words.h"
#include "model/text.h"

namespace millrace {
namespace {

/// CLI11 spells a type with choices as `NAME:{a,b}`.
std::vector<std::string_view> choices_in(std::string_view type) {
  const size_t start = type.find(":{");
  if (start == std::string_view::npos) return {};
  return split(type.substr(start + 2, type.size() - start - 3), ',');
}

OptionOutline outline_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const std::string value = type.substr(0, type.find(":{"));
  const std::vector<std::string_view> choices = choices_in(type);
  OptionOutline outline{.help = option.get_description(),
                        .heading = option.get_positional() ? "Arguments" : option.get_group(),
                        .choices = {choices.begin(), choices.end()},
                        .is_positional = option.get_positional(),
                        .takes_value = option.get_items_expected_max() > 0,
                        .takes_file = value.find("FILE") != std::string::npos || value == "DIR"};
  for (const std::string& name : option.get_snames()) outline.flags.push_back('-' + name);
  for (const std::string& name : option.get_lnames()) outline.flags.push_back("--" + name);
  const std::string flags = fmt::format("{}", fmt::join(outline.flags, ", "));
  if (!choices.empty()) outline.help += ": " + alternatives(choices);
  if (outline.is_positional) {
    outline.label = option.get_name(true) + (option.get_expected_max() > 1 ? "..." : "");
    if (!flags.empty()) outline.help += fmt::format(" (also as {})", flags);
  } else {
    outline.label = outline.takes_value ? fmt::format("{} {}", flags, value) : flags;
  }
  if (outline.takes_value && !option.get_default_str().empty())
    outline.help += fmt::format(" (default: {})", option.get_default_str());
  return outline;
}

std::string path_of(const CLI::App& command) {
  return command.get_parent() == nullptr ? command.get_name()
                                         : path_of(*command.get_parent()) + ' ' + command.get_name();
}

}  // namespace

std::vector<const CommandOutline*> CommandOutline::family() const {
  std::vector<const CommandOutline*> all{this};
  for (const CommandOutline& command : commands) std::ranges::copy(command.family(), std::back_inserter(all));
  return all;
}

CommandOutline outline_of(const CLI::App& command) {
  const bool is_nested = command.get_parent() != nullptr && command.get_parent()->get_parent() != nullptr;
  CommandOutline outline{.name = command.get_name(),
                         .path = path_of(command),
                         .summary = command.get_description(),
                         .heading = is_nested ? "Commands" : command.get_group()};
  for (const CLI::App* each : command.get_subcommands({})) outline.commands.push_back(outline_of(*each));

  std::string arguments;
  bool has_options = false;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group().empty()) continue;
    const std::string& label = outline.options.emplace_back(outline_of(*option)).label;
    // A command with others below it cannot require its own arguments, since those do without them.
    const bool is_required = option->get_required() || !outline.commands.empty();
    if (option->get_positional()) {
      arguments += is_required ? ' ' + label : fmt::format(" [{}]", label);
    } else if (option != command.get_help_ptr()) {
      has_options = true;
    }
  }
  std::ranges::stable_sort(outline.options, {}, [](const OptionOutline& option) {
    return std::tuple(!option.is_positional, option.heading != "Options", option.label == "-h, --help");
  });
  if (!arguments.empty() || outline.commands.empty())
    outline.forms.push_back(arguments + (has_options ? " [OPTIONS]" : ""));
  if (!outline.commands.empty()) outline.forms.emplace_back(" COMMAND ...");

  const std::string footer = command.get_footer();
  for (const std::string_view line : split(footer, '\n')) {
    if (!line.empty()) outline.notes.emplace_back(line);
  }
  return outline;
}

}  // namespace millrace
