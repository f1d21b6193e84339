#include <fmt/format.h>

#include <algorithm>

#include "cli/usage/texts.h"

// Each script finds the command among the words typed so far. It then offers the values of the option before the
// cursor, or else what that command takes.

namespace millrace {
namespace {

/// All three shells read this alike, as long as the text has no backslash.
std::string in_quotes(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return word + '\'';
}

std::string paths_of(const CommandOutline& program, std::string_view separator) {
  std::vector<std::string> paths;
  for (const CommandOutline* command : program.family()) paths.push_back(in_quotes(command->path));
  return fmt::format("{}", fmt::join(paths, separator));
}

bool takes_files(const CommandOutline& command) {
  return std::ranges::any_of(command.options, [](const auto& each) { return each.is_positional && each.takes_file; });
}

/// The arms of a `case` on the command and the word before the cursor, which set `choices` and `files`.
std::string value_cases(const CommandOutline& program) {
  std::string arms;
  for (const CommandOutline* command : program.family()) {
    for (const OptionOutline& option : command->options) {
      if (!option.takes_value) continue;
      std::vector<std::string> patterns;
      // Only a command's first argument has choices.
      if (option.is_positional && !option.choices.empty())
        patterns.push_back(in_quotes(command->path + ' ' + command->name));
      for (const std::string& flag : option.flags) patterns.push_back(in_quotes(command->path + ' ' + flag));
      if (patterns.empty()) continue;
      arms += fmt::format("    {}) choices=({}) files={} ;;\n", fmt::join(patterns, " | "),
                          fmt::join(option.choices, " "), option.takes_file ? "yes" : "");
    }
  }
  return arms;
}

/// The arms of a `case` on the command, which set `choices`, `flags` and `files`. With `described`, each word is
/// followed by a colon and its help.
std::string command_cases(const CommandOutline& program, bool described) {
  const auto offer = [&](const std::string& word, const std::string& help) {
    return described ? in_quotes(word + ':' + help) : word;
  };
  std::string arms;
  for (const CommandOutline* command : program.family()) {
    std::vector<std::string> names(command->commands.size());
    std::ranges::transform(command->commands, names.begin(),
                           [&](const CommandOutline& each) { return offer(each.name, each.summary); });
    std::vector<std::string> flags;
    for (const OptionOutline& option : command->options) {
      for (const std::string& flag : option.flags) flags.push_back(offer(flag, option.help));
    }
    arms += fmt::format("    {}) choices=({}) flags=({}) files={} ;;\n", in_quotes(command->path),
                        fmt::join(names, " "), fmt::join(flags, " "), takes_files(*command) ? "yes" : "");
  }
  return arms;
}

std::string for_bash(const CommandOutline& program) {
  return fmt::format(R"(# Completion for bash, made by `millrace completion bash`.
_millrace() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} command=millrace each files=
  local -a choices=() flags=()
  # Bash makes three words of --option=value.
  [[ $before != = ]] || before=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $word != = ]] || word=
  for each in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $each" in {}) command+=" $each" ;; esac
  done
  case $command in
{}  esac
  case "$command $before" in
{}  esac
  [[ $word != -* ]] || choices=("${{flags[@]}}") files=
  [[ -z $files ]] || compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen ${{files:+-f}} -W "${{choices[*]}}" -- "$word")
}}
complete -F _millrace millrace
)",
                     paths_of(program, " | "), command_cases(program, false), value_cases(program));
}

std::string for_zsh(const CommandOutline& program) {
  return fmt::format(R"(#compdef millrace
# Completion for zsh, made by `millrace completion zsh`. Save it as _millrace in a folder of $fpath.
local before=$words[CURRENT-1] command=millrace each files= result=1
local -a choices flags
if [[ $PREFIX == --*=* ]]; then
  before=${{PREFIX%%=*}}
  compset -P 1 '*='
fi
for each in $words[2,CURRENT-1]; do
  case "$command $each" in {}) command+=" $each" ;; esac
done
case $command in
{}esac
case "$command $before" in
{}esac
[[ $PREFIX != -* ]] || choices=("$flags[@]") files=
_describe 'command, option or value' choices && result=0
[[ -n $files ]] && _files && result=0
return result
)",
                     paths_of(program, " | "), command_cases(program, true), value_cases(program));
}

std::string fish_rule(const OptionOutline& option) {
  std::string rule;
  for (const std::string& flag : option.flags)
    rule += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
  if (option.takes_value && !option.flags.empty()) rule += option.takes_file ? " -r" : " -x";
  if (option.takes_file) rule += " -F";
  if (!option.choices.empty()) rule += fmt::format(" -a '{}'", fmt::join(option.choices, " "));
  return rule + " -d " + in_quotes(option.help);
}

std::string for_fish(const CommandOutline& program) {
  std::string script = fmt::format(R"(# Completion for fish, made by `millrace completion fish`.
function __millrace_at
  set -l command millrace
  for each in (commandline -opc)[2..]
    contains -- "$command $each" {}; and set command "$command $each"
  end
  test "$command" = "$argv"
end
complete -c millrace -f
)",
                                   paths_of(program, " "));
  for (const CommandOutline* command : program.family()) {
    const std::string start = fmt::format("complete -c millrace -n '__millrace_at {}'", command->path);
    if (takes_files(*command)) script += start + " -F\n";
    for (const CommandOutline& each : command->commands)
      script += fmt::format("{} -a {} -d {}\n", start, each.name, in_quotes(each.summary));
    for (const OptionOutline& option : command->options) {
      if (!option.flags.empty() || !option.choices.empty()) script += start + fish_rule(option) + '\n';
    }
  }
  return script;
}

}  // namespace

std::string completion_script(const CommandOutline& program, std::string_view shell) {
  if (shell == "zsh") return for_zsh(program);
  return shell == "fish" ? for_fish(program) : for_bash(program);
}

}  // namespace millrace
