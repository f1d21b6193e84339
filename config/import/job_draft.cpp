#include "config/import/job_draft.h"

#include <fmt/core.h>

#include <algorithm>

#include "codecs/text/json_text.h"
#include "codecs/text/unicode.h"
#include "config/words.h"
#include "model/failure.h"

namespace millrace {
namespace {

std::string on_one_line(std::string_view text) {
  std::string line = valid_utf8(text);
  std::ranges::replace_if(line, [](char c) { return static_cast<unsigned char>(c) < ' '; }, '?');
  return line;
}

void append_comments(std::string_view title, const auto& lines, std::string& out) {
  if (lines.empty()) return;
  out += fmt::format("# {}\n", title);
  for (const std::string& line : lines) out += fmt::format("#   {}\n", on_one_line(line));
}

void append_block(const JobDraft::Block& block, std::string_view indent, std::string& out) {
  out += fmt::format("{}{} {{\n", indent, block.name);
  for (const std::string& line : block.lines) out += fmt::format("{}  {}\n", indent, line);
  out += fmt::format("{}}}\n", indent);
}

bool is_name_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

/// No job file can hold that character.
bool escapes_zero(std::string_view hocon) {
  for (size_t at = hocon.find('\\'); at != std::string_view::npos; at = hocon.find('\\', at + 2)) {
    if (hocon.substr(at).starts_with("\\u0000")) return true;
  }
  return false;
}

}  // namespace

std::string hocon_text(std::string_view text) {
  std::string pieces;
  // Texts side by side are joined after substitution.
  for (size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    pieces += json_string(text.substr(0, start + 1));
    text.remove_prefix(start + 1);
  }
  return pieces + json_string(text);
}

const Option* ImportRules::source_option(std::string_view source, std::string_view name) const {
  const auto& options = (*std::ranges::find(grammar->sources, source, &BlockDeclaration::name))->options;
  const auto found = std::ranges::find_if(options, [&](const Option& option) {
    return option.name == name || std::ranges::count(option.aliases, name) != 0 ||
           (option.support != Support::implemented && is_under(name, option.name));
  });
  return found == options.end() ? nullptr : &*found;
}

void JobDraft::Block::set(std::string_view option, std::string_view value) {
  const bool plain = std::ranges::all_of(option, [](char c) { return is_name_letter(c) || c == '.' || c == '-'; });
  std::string line = fmt::format("{} = {}", plain ? std::string(option) : hocon_text(option), value);
  if (escapes_zero(line)) {
    throw Failure(Fault::usage, fmt::format("the text for '{}' holds the character zero", on_one_line(option)),
                  "remove it");
  }
  lines.push_back(std::move(line));
}

std::string JobDraft::variable(std::string_view hint, std::string_view meaning) {
  std::string name(hint);
  std::ranges::replace_if(name, std::not_fn(is_name_letter), '_');
  variables_.insert(fmt::format("{}: {}", name, meaning));
  return "${" + name + '}';
}

void JobDraft::lose(std::string_view setting, std::string_view why) {
  losses_.push_back(on_one_line(fmt::format("{}: {}", setting, why)));
}

void JobDraft::spare(std::string_view setting) {
  spared_.emplace_back(setting);
}

void JobDraft::note(std::string text) {
  notes_.push_back(std::move(text));
}

std::string JobDraft::text() const {
  std::string out;
  append_comments("Not carried over:", losses_, out);
  append_comments("Take note:", notes_, out);
  append_comments("Set these in the environment, or with -i:", variables_, out);
  append_comments("Not needed:", spared_, out);
  if (!env.lines.empty()) append_block(env, "", out);
  out += "source {\n";
  append_block(source, "  ", out);
  out += "}\nsink {\n";
  for (const Block& sink : sinks) append_block(sink, "  ", out);
  return out + "}\n";
}

}  // namespace millrace
