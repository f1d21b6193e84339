#include "config/binder.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "config/declaring.h"
#include "config/job_limits.h"
#include "config/option_value.h"
#include "config/words.h"

namespace millrace {
namespace {

/// The first of the option's name and other spellings that passes `test`; empty when none does.
template <typename Test>
std::string_view spelling_that(const Option& option, const Test& test) {
  if (test(option.name)) return option.name;
  const auto alias = std::ranges::find_if(option.aliases, test);
  return alias == option.aliases.end() ? std::string_view() : *alias;
}

/// Whether the file may put any keys under the option's name.
bool is_open_ended(const Option& option) {
  return is_map(option) || option.support != Support::implemented;
}

/// Redpanda Connect writes an unset path or duration as "".
bool means_unset(const Option& option, const HoconNode& node) {
  const bool may_be_blank = option.type == OptionType::path || option.type == OptionType::duration;
  return node.kind == HoconKind::null || (may_be_blank && node.kind == HoconKind::text && node.text.empty());
}

bool same_value(const OptionValue& left, const OptionValue& right) {
  return left.text == right.text && left.integer == right.integer && left.number == right.number &&
         left.list == right.list && left.blocks.empty() && right.blocks.empty();
}

std::string_view without_full_stop(std::string_view sentence) {
  return sentence.substr(0, sentence.size() - (sentence.ends_with('.') ? 1 : 0));
}

}  // namespace

BlockRules::BlockRules(std::string block_name, std::span<const Option> own, std::span<const Option> shared)
    : name(std::move(block_name)) {
  std::vector<const Option*> all;
  for (const Option& option : own) all.push_back(&option);
  for (const Option& option : shared) {
    if (std::ranges::find(own, option.name, &Option::name) == own.end()) all.push_back(&option);
  }
  options = std::make_shared<const std::vector<const Option*>>(std::move(all));
}

const Option* BlockRules::find(std::string_view spelling) const {
  const auto found = std::ranges::find_if(*options, [&](const Option* option) {
    return !spelling_that(*option, [&](std::string_view one) { return one == spelling; }).empty();
  });
  return found == options->end() ? nullptr : *found;
}

std::vector<std::string_view> BlockRules::spellings() const {
  std::vector<std::string_view> all;
  for (const Option* option : *options) all.push_back(option->name);
  for (const Option* option : *options) all.insert(all.end(), option->aliases.begin(), option->aliases.end());
  return all;
}

/// Gathers the values of one block.
class Binder::Block {
 public:
  Block(Binder& binder, const BlockRules& rules, LineNumber line)
      : binder_(&binder), rules_(&rules), bound_{.origin = binder.origin_, .line = line, .options = rules.options} {}

  /// `prefix` is the keys of the objects around `fields`, each with a dot after it.
  void take(std::span<const HoconField> fields, const std::string& prefix) {
    for (const HoconField& field : fields) take(field, prefix);
  }

  std::shared_ptr<const BoundBlock> finish() {
    for (const Option* option : *rules_->options) {
      if (option->required) require(*option);
    }
    return std::make_shared<const BoundBlock>(std::move(bound_));
  }

 private:
  void take(const HoconField& field, const std::string& prefix) {
    const std::string name = prefix + field.key;
    const Option* option = rules_->find(name);
    if (field.value->kind == HoconKind::object && is_group(name)) {
      take(field.value->fields, name + '.');
    } else if (option != nullptr) {
      set(*option, name, {}, field);
    } else if (!set_in_open_ended(name, field)) {
      reject_unknown(field, prefix);
    }
  }

  [[nodiscard]] bool is_group(std::string_view prefix) const {
    return std::ranges::any_of(*rules_->options, [&](const Option* option) {
      return !spelling_that(*option, [&](std::string_view one) { return is_under(one, prefix); }).empty();
    });
  }

  /// Takes a key such as `kafka.config.acks`.
  bool set_in_open_ended(std::string_view name, const HoconField& field) {
    for (const Option* option : *rules_->options) {
      const std::string_view head = spelling_that(*option, [&](std::string_view one) { return is_under(name, one); });
      if (head.empty() || !is_open_ended(*option)) continue;
      set(*option, head, std::string(name.substr(head.size() + 1)), field);
      return true;
    }
    return false;
  }

  /// `key` is what follows the option's own name, if anything.
  void set(const Option& option, std::string_view spelling, const std::string& key, const HoconField& field) {
    const bool is_condition = option.type == OptionType::conditions && !key.empty();
    if (!is_condition && means_unset(option, *field.value)) return;
    if (option.support == Support::refused) {
      reject(field.line, fmt::format("'{}' is not supported: {}", spelling, without_full_stop(option.help)),
             "remove it");
    }
    if (option.support == Support::foreign) {
      const std::string name = is_plain_word(key) ? fmt::format("{}.{}", spelling, key) : std::string(spelling);
      binder_->foreign_options_.push_back(
          {.place = bound_.origin->place(field.line), .name = name, .reason = std::string(option.help)});
      OptionValue& value = bound_.values.try_emplace(&option, OptionValue{.line = field.line}).first->second;
      value.map.push_back({.key = key, .value = field.value->text});
      value.map_lines.push_back(field.line);
    } else if (is_map(option)) {
      bound_.values.try_emplace(&option, OptionValue{.line = field.line});
      add_entries(option, key, field);
    } else if (option.type == OptionType::blocks) {
      store(option, read_blocks(option, spelling, field));
    } else {
      store(option, read_value(option, spelling, *field.value, *bound_.origin, field.line));
    }
  }

  void store(const Option& option, const OptionValue& value) {
    const auto [entry, fresh] = bound_.values.try_emplace(&option, value);
    const OptionValue& earlier = entry->second;
    if (fresh || same_value(earlier, value)) return;
    reject(value.line,
           fmt::format("'{}' is the same option as '{}' on line {}, but has another value", value.spelling,
                       earlier.spelling, earlier.line),
           "keep one of them");
  }

  OptionValue read_blocks(const Option& option, std::string_view spelling, const HoconField& field) {
    const auto is_block = [](const HoconNode* item) { return item->kind == HoconKind::object; };
    if (field.value->kind != HoconKind::list || !std::ranges::all_of(field.value->items, is_block)) {
      reject(field.line, fmt::format("'{}' must be a list of blocks", spelling),
             fmt::format("write {} = [{{ ... }}, {{ ... }}]", spelling));
    }
    const BlockRules rules(std::string(spelling), option.members);
    OptionValue value{.line = field.line, .spelling = std::string(spelling)};
    for (const HoconNode* item : field.value->items)
      value.blocks.push_back(binder_->values_of(rules, item->fields, item->line));
    return value;
  }

  void add_entries(const Option& option, const std::string& key, const HoconField& field) {
    const HoconNode& node = *field.value;
    if (key.size() > most_name_bytes || entries_.size() >= most_map_entries) {
      reject(field.line,
             fmt::format("'{}' is past the limit of {} entries, or of {} bytes a key", option.name, most_map_entries,
                         most_name_bytes),
             "shorten it");
    }
    // Whoever reads the map would name an unknown key in a message.
    if (field.concealed && node.kind != HoconKind::object && field.key.find('.') == std::string::npos) {
      reject(field.line, "what follows an unquoted secret may be part of it", "put the secret in double quotes");
    }
    if (node.kind == HoconKind::object) {
      for (const HoconField& inner : node.fields)
        add_entries(option, key.empty() ? inner.key : key + '.' + inner.key, inner);
    } else if (key.empty()) {
      reject(field.line, fmt::format("'{}' must be a block of keys and values", option.name),
             fmt::format("write {} {{ key = value }}", option.name));
    } else if (node.kind != HoconKind::null || option.type == OptionType::conditions) {
      MapEntry entry{.key = key, .value = entry_text(key, field), .place = bound_.origin->place(field.line)};
      if (option.type == OptionType::conditions) entry.items = entry_items(field);
      add_entry(option, std::move(entry), field);
    }
  }

  [[nodiscard]] std::vector<std::string> entry_items(const HoconField& field) const {
    if (field.value->kind == HoconKind::text) return {field.value->text};
    std::vector<std::string> items;
    items.reserve(field.value->items.size());
    for (const HoconNode* item : field.value->items) items.push_back(item->text);
    if (items.empty() && field.value->kind == HoconKind::list) {
      reject(field.line, field.shown_key() + " has an empty list, which nothing matches", "give it a value");
    }
    return items;
  }

  /// A list becomes comma-separated text, as Java properties spell one.
  [[nodiscard]] std::string entry_text(std::string_view key, const HoconField& field) const {
    if (names_a_secret(key)) require_resolved_secret(key, *field.value, *bound_.origin, field.line);
    std::string text = field.value->text;
    std::string_view comma;
    for (const HoconNode* item : field.value->items) {
      if (item->kind != HoconKind::text)
        reject(field.line, field.shown_key() + " must be text", "put it in double quotes");
      text.append(std::exchange(comma, ",")).append(item->text);
    }
    return text;
  }

  void add_entry(const Option& option, MapEntry entry, const HoconField& field) {
    std::vector<MapEntry>& map = bound_.values[&option].map;
    const auto [known, fresh] = entries_.try_emplace({&option, entry.key}, map.size());
    if (fresh) {
      map.push_back(std::move(entry));
      bound_.values[&option].map_lines.push_back(field.line);
    } else if (const MapEntry& earlier = map[known->second]; earlier.value != entry.value) {
      reject(field.line,
             fmt::format("{} in '{}' has another value at {}", field.shown_key(), option.name, earlier.place),
             "keep one of them");
    }
  }

  void require(const Option& option) const {
    const auto found = bound_.values.find(&option);
    if (found == bound_.values.end()) {
      reject(bound_.line, fmt::format("{} needs the option '{}'", rules_->name, option.name), "add it");
    }
    const OptionValue& value = found->second;
    if ((option.type == OptionType::text && value.text.empty()) ||
        (option.type == OptionType::list && value.list.empty())) {
      reject(value.line, fmt::format("'{}' is empty", value.spelling), "give it a value");
    }
  }

  [[noreturn]] void reject_unknown(const HoconField& field, const std::string& prefix) const {
    const std::string name = prefix + field.key;
    if (is_group(name)) {
      const std::vector<std::string_view> all = rules_->spellings();
      const auto example = std::ranges::find_if(all, [&](std::string_view one) { return is_under(one, name); });
      reject(field.line, fmt::format("'{}' is a group of options, and takes no value itself", name),
             fmt::format("set one of them, such as '{}'", *example));
    }
    reject(field.line, fmt::format("{} is not an option of {}", field.shown_key(prefix), rules_->name),
           advice(field, prefix));
  }

  [[nodiscard]] std::string advice(const HoconField& field, const std::string& prefix) const {
    const std::string name = prefix + field.key;
    std::vector<std::string_view> names = rules_->spellings();
    if (field.value->kind == HoconKind::object) {
      for (const std::string_view one : rules_->spellings()) names.push_back(one.substr(0, one.rfind('.')));
    }
    if (!prefix.empty() && rules_->find(field.key) != nullptr) {
      return fmt::format("move it out of '{}'", prefix.substr(0, prefix.size() - 1));
    }
    const std::string_view nearest = nearest_name(name, names);
    const bool nests = field.value->kind == HoconKind::object && !field.value->fields.empty();
    const std::string home = binder_->home_of(nests ? name + '.' + field.value->fields[0].key : name);
    if (!nearest.empty()) return fmt::format("did you mean '{}'?{}{}", nearest, home.empty() ? "" : " If not, ", home);
    if (field.concealed) return "put the secret in double quotes";
    return home.empty() ? "remove it; `millrace reference` lists the options" : home;
  }

  [[noreturn]] void reject(LineNumber line, std::string_view cause, std::string_view remedy) const {
    bound_.origin->reject(line, cause, remedy);
  }

  Binder* binder_;
  const BlockRules* rules_;
  BoundBlock bound_;
  /// Where each key is in its option's map.
  std::map<std::pair<const Option*, std::string>, size_t> entries_;
};

Binder::Binder(JobOrigin origin, std::vector<BlockRules> neighbours)
    : origin_(std::make_shared<const JobOrigin>(std::move(origin))), neighbours_(std::move(neighbours)) {}

std::shared_ptr<const BoundBlock> Binder::values_of(const BlockRules& rules, std::span<const HoconField> fields,
                                                    LineNumber line) {
  Block block(*this, rules, line);
  block.take(fields, {});
  return block.finish();
}

std::string Binder::home_of(std::string_view spelling) const {
  std::vector<std::string_view> homes;
  for (const BlockRules& rules : neighbours_) {
    const bool has_it = std::ranges::any_of(rules.spellings(), [&](std::string_view one) {
      return one == spelling || (is_under(spelling, one) && is_open_ended(*rules.find(one)));
    });
    if (has_it) homes.push_back(rules.name);
  }
  return homes.empty() ? "" : "move it to " + alternatives(homes);
}

}  // namespace millrace
