#include "config/document/job_document.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "config/binder.h"
#include "config/declaring.h"
#include "config/hocon/deferred.h"
#include "config/hocon/parser.h"
#include "config/job_text.h"
#include "config/quantity.h"
#include "config/words.h"

namespace millrace {
namespace {

using Shape = DocumentOption::Shape;

DocumentBlock block_of(const BlockDeclaration* declaration, const BoundBlock& bound);

std::string spelled(const Option& option, const OptionValue& value) {
  switch (option.type) {
    case OptionType::boolean: return value.integer != 0 ? "true" : "false";
    case OptionType::integer: return std::to_string(value.integer);
    case OptionType::number: return fmt::format("{}", value.number);
    case OptionType::size: return spelled_size(value.integer);
    case OptionType::duration: return spelled_duration(value.integer);
    default: return value.text;
  }
}

DocumentOption option_of(const Option& option, const OptionValue& value) {
  DocumentOption set{.option = &option, .line = value.line};
  if (has_deferred(value.text)) {
    set.text = value.text;
  } else if (option.type == OptionType::list) {
    set.shape = Shape::list;
    set.items = value.list;
  } else if (option.type == OptionType::blocks) {
    set.shape = Shape::blocks;
    for (const auto& inner : value.blocks) set.blocks.push_back(block_of(nullptr, *inner));
  } else {
    set.text = spelled(option, value);
  }
  return set;
}

/// Nothing says which of another engine's settings are secrets, so only values that cannot be one are kept.
std::string harmless_value(const MapEntry& entry) {
  const bool is_quantity = parse_real(entry.value) || parse_boolean(entry.value);
  const bool harmless = entry.key.empty() || (is_quantity && !names_a_secret(entry.key));
  return harmless && is_plain_word(entry.value) ? entry.value : "unused";
}

void add_entries(const Option& option, const OptionValue& value, DocumentBlock& block) {
  std::set<std::string_view> keys;
  for (size_t i = 0; i < value.map.size(); ++i) {
    const MapEntry& entry = value.map[i];
    if (!keys.insert(entry.key).second) continue;
    DocumentOption set{.option = &option, .key = entry.key, .line = value.map_lines[i]};
    if (option.support == Support::foreign) {
      set.text = harmless_value(entry);
    } else if (option.type == OptionType::map || entry.items.size() == 1) {
      set.text = entry.value;
    } else {
      set.shape = entry.items.empty() ? Shape::null : Shape::list;
      set.items = entry.items;
    }
    block.options.push_back(std::move(set));
  }
}

DocumentBlock block_of(const BlockDeclaration* declaration, const BoundBlock& bound) {
  DocumentBlock block{.declaration = declaration, .line = bound.line};
  for (const Option* option : *bound.options) {
    const auto found = bound.values.find(option);
    if (found == bound.values.end()) continue;
    if (option->support == Support::foreign || is_map(*option)) {
      add_entries(*option, found->second, block);
    } else {
      block.options.push_back(option_of(*option, found->second));
    }
  }
  return block;
}

JobDocument document_of(const JobBlocks& blocks) {
  const auto converted = [](const JobBlocks::Block& block) { return block_of(block.declaration, *block.bound); };
  JobDocument document{.env = converted(blocks.env), .source = converted(blocks.source)};
  std::ranges::transform(blocks.transforms, std::back_inserter(document.transforms), converted);
  std::ranges::transform(blocks.sinks, std::back_inserter(document.sinks), converted);
  return document;
}

HoconNode& node_of(const DocumentBlock& block, HoconTree& tree);

HoconNode& node_of(const DocumentOption& set, HoconTree& tree) {
  const auto text_node = [&](const std::string& text) {
    HoconNode& node = tree.make(HoconKind::text, set.line, text);
    // The document was checked when it was read, so only what a variable held can be at fault now.
    node.concealed = true;
    return &node;
  };
  if (set.shape == Shape::text) return *text_node(set.text);
  HoconNode& node = tree.make(set.shape == Shape::null ? HoconKind::null : HoconKind::list, set.line);
  for (const std::string& item : set.items) node.items.push_back(text_node(item));
  for (const DocumentBlock& inner : set.blocks) node.items.push_back(&node_of(inner, tree));
  return node;
}

HoconNode& node_of(const DocumentBlock& block, HoconTree& tree) {
  HoconNode& node = tree.make(HoconKind::object, block.line);
  for (const DocumentOption& set : block.options) {
    node.add({.key = set.name(), .line = set.line, .value = &node_of(set, tree)});
  }
  return node;
}

std::shared_ptr<const BoundBlock> bind_alone(const BlockDeclaration& declaration, const HoconNode& block,
                                             const JobOrigin& origin) {
  return Binder(origin, {}).values_of({std::string(declaration.name), declaration.options}, block.fields, block.line);
}

}  // namespace

std::string DocumentOption::name() const {
  return key.empty() ? std::string(option->name) : fmt::format("{}.{}", option->name, key);
}

bool DocumentOption::is_map_entry() const {
  return !key.empty() && option->support == Support::implemented;
}

bool DocumentOption::operator==(const DocumentOption& other) const {
  return std::tie(option, key, shape, text, items, blocks) ==
         std::tie(other.option, other.key, other.shape, other.text, other.items, other.blocks);
}

const DocumentOption* DocumentBlock::find(std::string_view option, std::string_view key) const {
  const auto found = std::ranges::find_if(
      options, [&](const DocumentOption& set) { return set.option->name == option && set.key == key; });
  return found == options.end() ? nullptr : &*found;
}

std::string DocumentBlock::text(std::string_view option) const {
  const DocumentOption* set = find(option);
  return set == nullptr ? "" : set->text;
}

void DocumentBlock::set(std::string_view option, std::string text, LineNumber at) {
  const std::vector<Option>& declared = declaration->options;
  const auto rank = [&](std::string_view name) { return std::ranges::find(declared, name, &Option::name); };
  const auto own = rank(option);
  std::erase_if(options, [&](const DocumentOption& each) { return each.option == &*own; });
  const auto later =
      std::ranges::find_if(options, [&](const DocumentOption& each) { return rank(each.option->name) > own; });
  options.insert(later, {.option = &*own, .line = at, .text = std::move(text)});
}

void DocumentBlock::for_each_option(const std::function<void(DocumentOption&)>& visit) {
  for (DocumentOption& each : options) {
    visit(each);
    for (DocumentBlock& inner : each.blocks) inner.for_each_option(visit);
  }
}

bool DocumentBlock::operator==(const DocumentBlock& other) const {
  return declaration == other.declaration && options == other.options;
}

std::vector<DocumentBlock*> JobDocument::blocks() {
  std::vector<DocumentBlock*> all = {&env, &source};
  for (DocumentBlock& block : transforms) all.push_back(&block);
  for (DocumentBlock& block : sinks) all.push_back(&block);
  return all;
}

JobDocument parse_document(std::string_view text, std::span<const std::string> variables, const JobOrigin& origin,
                           const JobGrammar& grammar) {
  HoconTree tree;
  const Variables given(variables, Variables::Environment::deferred);
  return document_of(
      read_job_blocks(substitute(parse_hocon(text, origin, tree), given, origin, tree), origin, grammar));
}

JobDocument read_document(const HoconNode& root, const JobOrigin& origin, const JobGrammar& grammar) {
  return document_of(read_job_blocks({.root = &root}, origin, grammar));
}

DocumentBlock read_block(const BlockDeclaration& declaration, const HoconNode& block, const JobOrigin& origin) {
  return block_of(&declaration, *bind_alone(declaration, block, origin));
}

JobFile job_of(const JobDocument& document, const JobOrigin& origin, const JobGrammar& grammar) {
  HoconTree tree;
  HoconNode& root = tree.make(HoconKind::object, 1);
  const auto add_section = [&](std::string name, std::span<const DocumentBlock> blocks) {
    HoconNode& section = tree.make(HoconKind::object, 1);
    for (const DocumentBlock& block : blocks) {
      section.add({.key = std::string(block.declaration->name), .line = block.line, .value = &node_of(block, tree)});
    }
    root.add({.key = std::move(name), .line = 1, .value = &section});
  };
  root.add({.key = "env", .line = 1, .value = &node_of(document.env, tree)});
  add_section("source", {&document.source, 1});
  add_section("transform", document.transforms);
  add_section("sink", document.sinks);
  return read_job({.root = &root}, origin, {}, grammar);
}

Settings settings_of(const DocumentBlock& block, const JobOrigin& origin) {
  HoconTree tree;
  return Settings(bind_alone(*block.declaration, node_of(block, tree), origin));
}

}  // namespace millrace
