#include "config/reference.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "config/env_block.h"
#include "config/option_value.h"
#include "config/wiring.h"

namespace millrace {
namespace {

constexpr std::string_view introduction = R"(# Options reference

Every option of a job file, and of a [node's](node.md). [Job files](job-files.md) explains the syntax and how each type is written.
`millrace reference` prints this page from the options' declarations; do not edit it by hand.
)";

std::string as_code(std::span<const std::string_view> words, std::string_view prefix = {}) {
  std::string text;
  for (const std::string_view word : words) text += fmt::format("{}`{}{}`", text.empty() ? "" : ", ", prefix, word);
  return text;
}

std::string row(std::initializer_list<std::string_view> cells) {
  std::string text = "|";
  for (const std::string_view cell : cells) {
    text += ' ';
    for (const char letter : cell) text += letter == '|' ? "\\|" : std::string(1, letter == '\n' ? ' ' : letter);
    text += " |";
  }
  return text + '\n';
}

std::string names_cell(const Option& option, std::string_view prefix) {
  const std::string name = as_code({&option.name, 1}, prefix);
  return option.aliases.empty() ? name : fmt::format("{} (also {})", name, as_code(option.aliases, prefix));
}

std::string with_bounds(std::string_view type, const Option& option) {
  const std::string bounds = spelled_bounds(option);
  return bounds.empty() || bounds == "at least 0" ? std::string(type) : fmt::format("{}, {}", type, bounds);
}

std::string type_cell(const Option& option) {
  switch (option.type) {
    case OptionType::text: return "text";
    case OptionType::secret: return "secret";
    case OptionType::path: return "path";
    case OptionType::boolean: return "boolean";
    case OptionType::integer: return with_bounds("integer", option);
    case OptionType::number: return with_bounds("number", option);
    case OptionType::size: return with_bounds("size", option);
    case OptionType::duration: return with_bounds("duration", option);
    case OptionType::choice: return as_code(option.choices);
    case OptionType::list: return "list";
    case OptionType::map:
    case OptionType::conditions: return "map";
    case OptionType::blocks: return "list of blocks";
  }
  return {};
}

std::string default_cell(const Option& option) {
  if (option.required) return "required";
  return option.fallback.empty() ? "" : as_code({&option.fallback, 1});
}

std::string rows(std::span<const Option> options, Support support, std::string_view prefix = {}) {
  std::string text;
  for (const Option& option : options) {
    const std::string names = names_cell(option, prefix);
    if (option.support == support && support == Support::implemented) {
      text += row({names, type_cell(option), default_cell(option), option.help});
    } else if (option.support == support) {
      text += row({names, option.help});
    }
    text += rows(option.members, support, fmt::format("{}{}[].", prefix, option.name));
  }
  return text;
}

std::string table(std::string_view head, std::string_view body) {
  return body.empty() ? "" : fmt::format("\n{}{}", head, body);
}

}  // namespace

std::string reference_section(std::string_view title, std::string_view help, std::span<const Option> options) {
  return fmt::format("\n## {}\n\n{}\n", title, help) +
         table("| Option | Type | Default | Meaning |\n|---|---|---|---|\n", rows(options, Support::implemented)) +
         table("| Accepted without effect, as are keys under it | Why |\n|---|---|\n",
               rows(options, Support::foreign)) +
         table("| Refused | Why |\n|---|---|\n", rows(options, Support::refused));
}

std::string reference_page(const JobGrammar& grammar) {
  std::string page(introduction);
  page += reference_section("`env`", env_declaration().help, env_declaration().options);
  for (const BlockDeclaration* source : grammar.sources) {
    page += reference_section(fmt::format("Source `{}`", source->name), source->help, source->options);
  }
  page += reference_section("Every source", "Beside its own options, a source takes these.", source_wiring_options());
  for (const BlockDeclaration* transform : grammar.transforms) {
    page += reference_section(fmt::format("Transform `{}`", transform->name), transform->help, transform->options);
  }
  page += reference_section("Every transform", "Beside its own options, a transform takes these.",
                            transform_wiring_options());
  for (const BlockDeclaration* sink : grammar.sinks) {
    page += reference_section(fmt::format("Sink `{}`", sink->name), sink->help, sink->options);
  }
  return page + reference_section("Every sink", "Beside its own options, a sink takes these.", sink_wiring_options());
}

}  // namespace millrace
