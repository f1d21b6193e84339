#include "config/option_value.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>

#include "config/hocon/deferred.h"
#include "config/hocon/parser.h"
#include "config/job_limits.h"
#include "config/quantity.h"
#include "config/words.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

using Texts = std::vector<std::string>;

std::optional<Texts> texts_of(const HoconNode& list) {
  Texts texts;
  for (const HoconNode* item : list.items) {
    if (item->kind != HoconKind::text && item->kind != HoconKind::quoted) return std::nullopt;
    texts.push_back(item->text);
  }
  return texts;
}

std::optional<Texts> parse_bracketed_list(std::string_view text) {
  try {
    HoconTree tree;
    const HoconNode& root = parse_hocon(fmt::format("list = {}", text), JobOrigin(), tree);
    const HoconNode& list = *root.fields[0].value;
    return root.fields.size() == 1 && list.kind == HoconKind::list ? texts_of(list) : std::nullopt;
  } catch (const Failure&) {
    return std::nullopt;
  }
}

/// An array written inside a string, or else comma-separated text.
std::optional<Texts> parse_list(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('[') && text.ends_with(']')) return parse_bracketed_list(text);
  if (static_cast<size_t>(std::ranges::count(text, ',')) > most_job_file_values) return std::nullopt;
  Texts texts;
  for (const std::string_view item : split(text, ',')) {
    if (!trimmed(item).empty()) texts.emplace_back(trimmed(item));
  }
  return texts;
}

class ValueReader {
 public:
  ValueReader(const Option& option, std::string_view spelling, const HoconNode& node, const JobOrigin& origin,
              LineNumber line)
      : option_(&option), spelling_(spelling), node_(&node), origin_(&origin), line_(line) {}

  [[nodiscard]] OptionValue read() const {
    OptionValue value{.line = line_, .spelling = std::string(spelling_)};
    switch (has_deferred(node_->text) ? OptionType::text : option_->type) {
      case OptionType::boolean: value.integer = parsed(parse_boolean, "true or false") ? 1 : 0; break;
      case OptionType::integer: value.integer = bounded(parsed(parse_integer, "a whole number")); break;
      case OptionType::number: value.number = bounded(parsed(parse_real, "a number")); break;
      case OptionType::size: value.integer = bounded(parsed(parse_size, "a size such as 64MiB")); break;
      case OptionType::duration: value.integer = bounded(parsed(parse_duration, "a duration such as 1m30s")); break;
      case OptionType::choice: value.text = choice(); break;
      case OptionType::list: value.list = list(); break;
      default: value.text = text();
    }
    return value;
  }

 private:
  template <typename Value>
  Value parsed(std::optional<Value> (*parse)(std::string_view), std::string_view expected) const {
    std::optional<Value> value = node_->kind == HoconKind::text ? parse(node_->text) : std::nullopt;
    if (!value) reject(expected);
    return *std::move(value);
  }

  template <typename Number>
  [[nodiscard]] Number bounded(Number number) const {
    if (number < static_cast<Number>(option_->least) || number > static_cast<Number>(option_->most)) {
      reject(spelled_bounds(*option_));
    }
    return number;
  }

  [[nodiscard]] std::string text() const {
    if (node_->kind != HoconKind::text) reject("text", "put it in double quotes");
    if (option_->type == OptionType::secret) require_resolved_secret(spelling_, *node_, *origin_, line_);
    return node_->text;
  }

  [[nodiscard]] std::string choice() const {
    const std::string_view typed = trimmed(node_->text);
    for (const std::string_view choice : option_->choices) {
      if (same_ignoring_case(choice, typed)) return std::string(choice);
    }
    const std::string_view nearest = nearest_name(typed, option_->choices);
    reject(alternatives(option_->choices), nearest.empty() ? "" : fmt::format("did you mean '{}'?", nearest));
  }

  [[nodiscard]] Texts list() const {
    constexpr std::string_view expected = R"(a list of texts such as ["a", "b"])";
    if (node_->kind != HoconKind::list) return parsed(parse_list, expected);
    std::optional<Texts> texts = texts_of(*node_);
    if (!texts) reject(expected);
    return *std::move(texts);
  }

  [[noreturn]] void reject(std::string_view expected, std::string_view remedy = {}) const {
    std::string cause = fmt::format("'{}' must be {}", spelling_, expected);
    if (node_->unresolved) {
      cause += ", but its ${...} has no value";
      remedy = "set that variable in the environment or with -i";
    } else if (!node_->concealed && is_plain_word(node_->text)) {
      cause += fmt::format(", not '{}'", node_->text);
    }
    origin_->reject(line_, cause, remedy.empty() ? "correct the value" : remedy);
  }

  const Option* option_;
  std::string_view spelling_;
  const HoconNode* node_;
  const JobOrigin* origin_;
  LineNumber line_;
};

}  // namespace

OptionValue read_value(const Option& option, std::string_view spelling, const HoconNode& node, const JobOrigin& origin,
                       LineNumber line) {
  return ValueReader(option, spelling, node, origin, line).read();
}

OptionValue default_value(const Option& option) {
  std::string_view text = option.fallback;
  if (text.size() > 1 && text.starts_with('"') && text.ends_with('"')) text = text.substr(1, text.size() - 2);
  if (text.empty()) return {};
  return read_value(option, option.name, {.kind = HoconKind::text, .text = std::string(text)}, {.name = "a default"},
                    0);
}

void require_resolved_secret(std::string_view name, const HoconNode& node, const JobOrigin& origin, LineNumber line) {
  if (!node.unresolved) return;
  // Only a placeholder that is the whole text is surely no piece of the secret.
  const std::string_view text = node.text;
  const std::string_view variable =
      text.starts_with("${") && text.ends_with('}') ? text.substr(2, text.size() - 3) : "";
  if (is_plain_word(variable)) {
    origin.reject(line, fmt::format("'{}' needs ${{{}}}, which has no value", name, variable),
                  fmt::format("set {0} in the environment, or pass -i {0}=VALUE", variable));
  }
  origin.reject(line, fmt::format("'{}' has a ${{...}} in it that has no value", name),
                "set that variable; if those characters are part of the secret, give it whole in a variable or a file");
}

std::string spelled_bounds(const Option& option) {
  const auto spelled = [&](int64_t bound) {
    if (option.type == OptionType::size) return spelled_size(bound);
    return option.type == OptionType::duration ? spelled_duration(bound) : std::to_string(bound);
  };
  if (option.most != std::numeric_limits<int64_t>::max()) {
    return fmt::format("from {} to {}", spelled(option.least), spelled(option.most));
  }
  return option.least == std::numeric_limits<int64_t>::min() ? "" : "at least " + spelled(option.least);
}

}  // namespace millrace
