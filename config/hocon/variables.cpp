#include "config/hocon/variables.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "config/hocon/deferred.h"
#include "config/job_limits.h"
#include "config/words.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr size_t nowhere = std::string_view::npos;

/// The first comma outside `[...]` and `"..."`, or the end.
size_t end_of_assignment(std::string_view text) {
  bool in_quotes = false;
  size_t depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') in_quotes = !in_quotes;
    if (in_quotes) continue;
    if (text[i] == '[') ++depth;
    if (text[i] == ']' && depth > 0) --depth;
    if (text[i] == ',' && depth == 0) return i;
  }
  return text.size();
}

/// The brace that closes the one before `from`.
size_t closing_brace(std::string_view text, size_t from) {
  size_t depth = 1;
  for (size_t i = from; i < text.size(); ++i) {
    if (text[i] == '{') ++depth;
    if (text[i] == '}' && --depth == 0) return i;
  }
  return nowhere;
}

}  // namespace

std::optional<std::string_view> from_environment(std::string_view name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing in the program changes the environment.
  const char* value = std::getenv(std::string(name).c_str());
  if (value == nullptr) return std::nullopt;
  return value;
}

bool is_table_placeholder(std::string_view name) {
  constexpr std::array<std::string_view, 9> placeholders = {"database_name",    "schema_name",     "table_name",
                                                            "schema_full_name", "table_full_name", "primary_key",
                                                            "unique_key",       "field_names",     "partition_keys"};
  return std::ranges::find(placeholders, name) != placeholders.end();
}

Variables::Variables(std::span<const std::string> arguments, Environment environment) : environment_(environment) {
  for (std::string_view rest : arguments) {
    if (has_deferred(rest)) throw Failure(Fault::usage, "an argument of -i has the character zero", "remove it");
    for (;;) {
      const size_t end = end_of_assignment(rest);
      define(rest.substr(0, end));
      if (end == rest.size()) break;
      rest.remove_prefix(end + 1);
    }
  }
}

std::vector<std::string> Variables::names() const {
  std::vector<std::string> names;
  names.reserve(given_.size());
  for (const auto& [name, value] : given_) names.push_back(name);
  return names;
}

void Variables::define(std::string_view assignment) {
  const size_t equals = assignment.find('=');
  const std::string_view name = trimmed(assignment.substr(0, equals));
  if (equals == nowhere || name.empty()) {
    throw Failure(Fault::usage, "an argument of -i is not name=value",
                  R"(write -i name=value; a value that has commas needs its own double quotes: -i 'name="a,b"')");
  }
  if (is_table_placeholder(name)) {
    throw Failure(Fault::usage, fmt::format("-i cannot set '{}': the name is reserved for sinks to fill in", name),
                  "give the variable another name");
  }
  std::string_view value = assignment.substr(equals + 1);
  if (value.size() > 1 && value.starts_with('"') && value.ends_with('"')) value = value.substr(1, value.size() - 2);
  given_[std::string(name)] = value;
}

std::optional<std::string_view> Variables::given(std::string_view name) const {
  const auto found = given_.find(name);
  if (found == given_.end()) return std::nullopt;
  return found->second;
}

bool Variables::defers(std::string_view name) const {
  return environment_ == Environment::deferred && can_defer(name) && !given(name);
}

std::optional<std::string> Variables::for_unquoted(std::string_view name, bool optional) const {
  if (defers(name)) {
    return deferred_text(
        {.kind = optional ? TextPiece::Kind::optional : TextPiece::Kind::required, .text = std::string(name)});
  }
  const auto value = environment_ == Environment::read ? from_environment(name) : std::nullopt;
  return std::optional<std::string>(value ? value : given(name));
}

Variables::Expansion Variables::expand(std::string_view quoted, size_t limit) const {
  Expansion result;
  expand_into(result, quoted, limit, 0);
  return result;
}

void Variables::expand_into(Expansion& result, std::string_view quoted, size_t limit, size_t depth) const {
  while (depth < most_nesting && result.text.size() <= limit) {
    const size_t open = quoted.find("${");
    const size_t name_end = open == nowhere ? nowhere : quoted.find_first_of(":{}$", open + 2);
    if (name_end == nowhere) break;
    if (quoted[name_end] != ':' && quoted[name_end] != '}') {
      result.text += quoted.substr(0, name_end);
      quoted.remove_prefix(name_end);
      continue;
    }
    const size_t close = closing_brace(quoted, name_end);
    if (close == nowhere) break;

    result.text += quoted.substr(0, open);
    expand_one(result, quoted.substr(open, close + 1 - open), limit, depth);
    quoted.remove_prefix(close + 1);
  }
  result.text += quoted;
}

void Variables::expand_one(Expansion& result, std::string_view written, size_t limit, size_t depth) const {
  const std::string_view inside = written.substr(2, written.size() - 3);
  const size_t colon = inside.find(':');
  const bool has_default = colon != nowhere;
  const std::string_view name = trimmed(inside.substr(0, colon));
  if (name.empty() || is_table_placeholder(name)) {
    result.text += written;
    return;
  }
  if (defers(name)) {
    TextPiece piece{.kind = has_default ? TextPiece::Kind::required : TextPiece::Kind::quoted,
                    .text = std::string(name)};
    if (has_default) {
      Expansion fallback;
      expand_into(fallback, trimmed(inside.substr(colon + 1)), limit, depth + 1);
      piece.fallback = std::move(fallback.text);
    }
    result.text += deferred_text(piece);
    result.substituted = true;
    return;
  }
  const auto value = given(name) || environment_ == Environment::deferred ? given(name) : from_environment(name);
  if (value && !(has_default && value->empty())) {
    result.text += *value;
    result.substituted = true;
  } else if (has_default) {
    expand_into(result, trimmed(inside.substr(colon + 1)), limit, depth + 1);
  } else {
    result.text += written;
    result.unresolved = true;
  }
}

}  // namespace millrace
