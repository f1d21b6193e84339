#include "node/explore/option_catalog.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "config/declaring.h"
#include "config/env_block.h"
#include "config/wiring.h"
#include "connectors/job.h"
#include "node/definitions/confinement.h"
#include "node/definitions/secrets.h"
#include "node/definitions/server_access.h"

namespace millrace {
namespace {

std::string_view type_of(const Option& option) {
  // In the order of OptionType.
  constexpr std::array<std::string_view, 13> names = {"text",   "secret",     "path",     "boolean", "integer",
                                                      "number", "size",       "duration", "choice",  "list",
                                                      "map",    "conditions", "blocks"};
  // An address is shown, once its password has moved to an option of its own.
  return secrecy_of(option) == Secrecy::address ? "text" : names.at(static_cast<size_t>(option.type));
}

Json options_json(const std::vector<Option>& options) {
  Json list = Json::array();
  for (const Option& option : options) {
    if (option.support != Support::implemented) continue;
    const bool unbounded = option.most == std::numeric_limits<int64_t>::max();
    const bool bottomless = option.least == std::numeric_limits<int64_t>::min();
    list.push_back({{"name", option.name},
                    {"type", type_of(option)},
                    {"default", option.fallback},
                    {"help", option.help},
                    {"choices", option.choices},
                    {"required", option.required},
                    {"least", bottomless ? Json() : Json(option.least)},
                    {"most", unbounded ? Json() : Json(option.most)},
                    {"members", options_json(option.members)}});
  }
  return list;
}

Json declaration_json(const BlockDeclaration& block, const std::vector<Option>& shared = {}) {
  std::vector<Option> options = block.options;
  std::ranges::copy_if(shared, std::back_inserter(options),
                       [&](const Option& option) { return !declares(block, option.name); });
  Json declaration = {{"name", block.name}, {"help", block.help}, {"options", options_json(options)}};
  const std::string_view kind = connection_kind_of(block);
  if (kind.empty()) return declaration;
  declaration["connection_kind"] = kind;
  for (Json& option : declaration["options"]) {
    option["of_connection"] = declares(connection_declaration(kind), option["name"].get<std::string>());
  }
  return declaration;
}

Json plugins_json(const std::vector<const BlockDeclaration*>& plugins, const std::vector<Option>& shared) {
  Json list = Json::array();
  for (const BlockDeclaration* plugin : plugins) list.push_back(declaration_json(*plugin, shared));
  return list;
}

}  // namespace

Json option_catalog(const Confinement& confinement) {
  Json connections = Json::object();
  for (const std::string_view kind : connection_kinds) {
    connections[std::string(kind)] = declaration_json(connection_declaration(kind));
  }
  const std::vector<std::string> folders(confinement.folders().begin(), confinement.folders().end());
  return {{"env", declaration_json(env_declaration())},
          {"sources", plugins_json(job_grammar().sources, source_wiring_options())},
          {"transforms", plugins_json(job_grammar().transforms, transform_wiring_options())},
          {"sinks", plugins_json(job_grammar().sinks, sink_wiring_options())},
          {"connections", connections},
          {"allow", {{"env", confinement.variables()}, {"paths", folders}}}};
}

}  // namespace millrace
