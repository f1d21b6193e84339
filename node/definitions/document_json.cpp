#include "node/definitions/document_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "config/declaring.h"
#include "config/env_block.h"
#include "config/hocon/deferred.h"
#include "config/job_limits.h"
#include "config/quantity.h"
#include "config/words.h"
#include "connectors/job.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

using Kind = TextPiece::Kind;
using Shape = DocumentOption::Shape;

Json text_json(const std::string& text) {
  if (!has_deferred(text)) return text;
  if (text == kept_secret()) return {{"secret", "kept"}};
  Json parts = Json::array();
  for (const TextPiece& piece : pieces_of(text)) {
    Json& part = parts.emplace_back(piece.text);
    if (piece.kind != Kind::literal) part = {{"variable", piece.text}};
    if (piece.kind == Kind::optional) part["optional"] = true;
    if (piece.fallback) part["default"] = text_json(*piece.fallback);
  }
  return parts.size() == 1 ? parts[0] : Json{{"parts", parts}};
}

Json value_json(const DocumentOption& set) {
  if (set.shape == Shape::null) return nullptr;
  if (set.shape != Shape::text) {
    Json list = Json::array();
    for (const std::string& item : set.items) list.push_back(text_json(item));
    for (const DocumentBlock& inner : set.blocks) list.push_back(options_json(inner));
    return list;
  }
  if (has_deferred(set.text) || set.option->support != Support::implemented) return text_json(set.text);
  // JavaScript would round a larger one.
  constexpr int64_t largest_exact = int64_t{1} << 53;
  const OptionType type = set.option->type;
  if (type == OptionType::boolean) return set.text == "true";
  if (type == OptionType::number) return *parse_real(set.text);
  if (type == OptionType::integer && *parse_integer(set.text) <= largest_exact) return *parse_integer(set.text);
  return set.text;
}

Json block_json(const DocumentBlock& block) {
  return {{"plugin", block.declaration->name}, {"options", options_json(block)}};
}

Json blocks_json(const std::vector<DocumentBlock>& blocks) {
  Json list = Json::array();
  for (const DocumentBlock& block : blocks) list.push_back(block_json(block));
  return list;
}

[[noreturn]] void reject(LineNumber line, std::string_view cause, std::string_view remedy) {
  JobOrigin{.name = std::string(JsonBlocks::origin_name)}.reject(line, cause, remedy);
}

void require_object(const Json& value, std::string_view what, std::vector<std::string_view> members, LineNumber line) {
  if (!value.is_object()) reject(line, fmt::format("{} must be an object", what), "correct it");
  for (const auto& [name, member] : value.items()) {
    if (members.empty() || std::ranges::find(members, name) != members.end()) continue;
    reject(line, fmt::format("{} is no member of {}", HoconField{.key = name}.shown_key(), what),
           "use " + alternatives(members));
  }
}

std::string checked(std::string text, LineNumber line) {
  if (has_deferred(text)) reject(line, "text cannot hold the character zero", "remove it");
  return text;
}

bool stands_for_text(const Json& value) {
  return value.is_object() && (value.contains("variable") || value.contains("secret") || value.contains("parts"));
}

std::string text_of(const Json& value, LineNumber line, size_t depth) {
  if (value.is_string()) return checked(value.get_ref<const std::string&>(), line);
  if (value.is_number() || value.is_boolean()) return value.dump();
  if (value == Json{{"secret", "kept"}}) return kept_secret();
  const bool may_nest = value.is_object() && depth < most_nesting / 2;
  if (may_nest && value.size() == 1 && value.contains("parts") && value["parts"].is_array()) {
    std::string whole;
    for (const Json& part : value["parts"]) whole += text_of(part, line, depth + 1);
    return whole;
  }
  if (!may_nest || !value.contains("variable") || !value["variable"].is_string()) {
    reject(line, "a value is neither text, a variable nor a kept secret",
           R"(write "text", {"variable":"NAME"} or {"secret":"kept"})");
  }
  require_object(value, "a variable", {"variable", "optional", "default"}, line);
  TextPiece piece{.kind = Kind::required, .text = value["variable"]};
  if (!can_defer(piece.text)) reject(line, "a variable's name is malformed", "use letters, digits and _");
  if (value.contains("default")) {
    piece.fallback = text_of(value["default"], line, depth + 1);
  } else if (value.value("optional", false)) {
    piece.kind = Kind::optional;
  }
  return deferred_text(piece);
}

}  // namespace

Json options_json(const DocumentBlock& block) {
  Json options = Json::object();
  // Names are unique already, and looking each up would take quadratic time.
  auto& members = options.get_ref<Json::object_t&>();
  for (const DocumentOption& set : block.options) {
    if (!set.is_map_entry()) {
      members.emplace_back(set.name(), value_json(set));
      continue;
    }
    if (members.empty() || members.back().first != set.option->name) {
      members.emplace_back(set.option->name, Json::object());
    }
    members.back().second.get_ref<Json::object_t&>().emplace_back(set.key, value_json(set));
  }
  return options;
}

Json document_json(const JobDocument& document) {
  return {{"env", options_json(document.env)},
          {"source", block_json(document.source)},
          {"transforms", blocks_json(document.transforms)},
          {"sinks", blocks_json(document.sinks)}};
}

const BlockDeclaration& plugin_of(const Json& block, std::string_view section) {
  require_object(block, fmt::format("a {}", section), {"plugin", "connection", "options"}, 0);
  const JobGrammar& grammar = job_grammar();
  const auto& others = section == "sink" ? grammar.sinks : grammar.transforms;
  std::vector<std::string_view> names;
  for (const BlockDeclaration* plugin : section == "source" ? grammar.sources : others) {
    if (same_ignoring_case(plugin->name, block.value("plugin", ""))) return *plugin;
    names.push_back(plugin->name);
  }
  reject(0, fmt::format("the plugin of a {} must be {}", section, alternatives(names)), "use one of those");
}

LineNumber JsonBlocks::line_for(std::string title) {
  titles_.push_back(std::move(title));
  return static_cast<LineNumber>(titles_.size());
}

void JsonBlocks::naming_blocks(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Failure& failure) {
    const std::vector<std::string_view> parts = split(failure.cause(), ':');
    const size_t line = parts.size() > 2 && parts[0] == origin_name ? parse_number<size_t>(parts[1]).value_or(0) : 0;
    if (line == 0 || line > titles_.size()) throw;
    throw Failure(failure.fault(), titles_[line - 1] + failure.cause().substr(parts[0].size() + parts[1].size() + 1),
                  failure.remedy());
  }
}

const HoconNode& JsonBlocks::document(const Json& document, const OptionsOf& options_of) {
  require_object(document, "a document", {"env", "source", "transforms", "sinks"}, 0);
  if (!document.contains("source")) reject(0, "the job has no source", "add one");
  const Json none = Json::array();
  const auto list = [&](const char* name) -> const Json& { return document.contains(name) ? document[name] : none; };
  const LineNumber line = line_for("env");
  HoconNode& root = make(HoconKind::object, line);
  root.add({"env", line, &block(document.value("env", Json::object()), env_declaration(), line)});
  root.add({"source", line, &section("source", Json::array({document["source"]}), options_of)});
  root.add({"transform", line, &section("transform", list("transforms"), options_of)});
  root.add({"sink", line, &section("sink", list("sinks"), options_of)});
  return root;
}

HoconNode& JsonBlocks::section(std::string_view name, const Json& blocks, const OptionsOf& options_of) {
  if (!blocks.is_array()) reject(0, fmt::format("{}s must be a list", name), "correct it");
  HoconNode& node = make(HoconKind::object, 0);
  for (const Json& each : blocks) {
    const BlockDeclaration& plugin = plugin_of(each, name);
    const std::string number = blocks.size() > 1 ? fmt::format(" {}", node.fields.size() + 1) : "";
    const LineNumber line = line_for(fmt::format("{}{} ({})", name, number, plugin.name));
    node.add({std::string(plugin.name), line, &block(options_of(each, plugin, line), plugin, line)});
  }
  return node;
}

HoconNode& JsonBlocks::block(const Json& options, const BlockDeclaration& declaration, LineNumber line) {
  return object(options, declaration.options, line);
}

HoconNode& JsonBlocks::object(const Json& options, const std::vector<Option>& declared, LineNumber line) {
  require_object(options, "a block's options", {}, line);
  HoconNode& node = make(HoconKind::object, line);
  for (const auto& [name, given] : options.items()) {
    const auto found = std::ranges::find(declared, name, &Option::name);
    node.add({checked(name, line), line, &option(given, found == declared.end() ? nullptr : &*found, line)});
  }
  return node;
}

HoconNode& JsonBlocks::option(const Json& given, const Option* declared, LineNumber line) {
  if (declared != nullptr && declared->type == OptionType::blocks && given.is_array()) {
    HoconNode& list = make(HoconKind::list, line);
    for (const Json& item : given) list.items.push_back(&object(item, declared->members, line));
    return list;
  }
  // A map's own keys may be `variable` or `secret`.
  return declared != nullptr && is_map(*declared) && given.is_object() ? object(given, {}, line)
                                                                       : value(given, line, 0);
}

HoconNode& JsonBlocks::value(const Json& given, LineNumber line, size_t depth) {
  if (depth > most_nesting / 2) reject(line, "a value is nested too deeply", "flatten it");
  if (given.is_null()) return make(HoconKind::null, line);
  if (given.is_primitive() || stands_for_text(given)) return make(HoconKind::text, line, text_of(given, line, 0));
  HoconNode& node = make(given.is_array() ? HoconKind::list : HoconKind::object, line);
  for (auto item = given.begin(); item != given.end(); ++item) {
    HoconNode& inner = value(*item, line, depth + 1);
    if (given.is_array()) {
      node.items.push_back(&inner);
    } else {
      node.add({checked(item.key(), line), line, &inner});
    }
  }
  return node;
}

HoconNode& JsonBlocks::make(HoconKind kind, LineNumber line, std::string text) {
  if (tree_.size() >= most_job_file_values) {
    reject(line, fmt::format("the job has more than the limit of {} values", most_job_file_values),
           "select tables by pattern, or split the job");
  }
  return tree_.make(kind, line, std::move(text));
}

}  // namespace millrace
