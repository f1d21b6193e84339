#include "node/alerts/alert.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/failure.h"

namespace millrace {
namespace {

Json checked_rules(const Json& rules) {
  if (!rules.is_object()) throw Failure(Fault::usage, "rules is not an object");
  const Json known = AlertRules().json();
  Json checked = Json::object();
  for (const auto& [name, value] : rules.items()) {
    if (!known.contains(name)) {
      throw Failure(Fault::usage, "no alert rule is called " + name,
                    "use failure, lag_seconds, headroom_seconds or comparison");
    }
    if (value.is_null()) continue;
    const bool is_switch = known[name].is_boolean();
    if (is_switch ? !value.is_boolean() : !value.is_number() || value.get<double>() < 0) {
      throw Failure(Fault::usage, fmt::format("rules.{} has a wrong value", name),
                    is_switch ? "give true or false" : "give a number of seconds, or 0 for no such alert");
    }
    checked[name] = value;
  }
  return checked;
}

Json checked_contacts(const Json& contacts, const std::vector<std::string>& known) {
  if (!contacts.is_array()) throw Failure(Fault::usage, "contacts is not a list of names");
  for (const Json& name : contacts) {
    if (name.is_string() && std::ranges::count(known, name.get<std::string>()) > 0) continue;
    throw Failure(Fault::usage, "no contact is called " + json_text(name),
                  known.empty() ? "declare it under alerts.contacts in the node's file"
                                : fmt::format("choose from {}", fmt::join(known, ", ")));
  }
  return contacts;
}

}  // namespace

std::string_view name_of(AlertKind kind) {
  static constexpr std::array<std::string_view, alert_kinds.size()> names{"failure", "lag", "headroom", "comparison"};
  return names[static_cast<size_t>(kind)];
}

AlertRules AlertRules::with(const Json& overrides) const {
  const Json rules = overrides.value("rules", Json::object());
  return {rules.value("failure", failure), rules.value("lag_seconds", lag_seconds),
          rules.value("headroom_seconds", headroom_seconds), rules.value("comparison", comparison),
          overrides.value("contacts", contacts)};
}

Json AlertRules::json() const {
  return {{"failure", failure},
          {"lag_seconds", lag_seconds},
          {"headroom_seconds", headroom_seconds},
          {"comparison", comparison}};
}

Json checked_overrides(const Json& request, const std::vector<std::string>& known_contacts) {
  Json overrides = Json::object();
  for (const auto& [name, value] : request.items()) {
    // A reply may be edited and sent back.
    if (value.is_null() || name == "firing" || name == "recent" || name == "defaults") continue;
    if (name != "rules" && name != "contacts") {
      throw Failure(Fault::usage, "alerts have no setting called " + name, "give rules, contacts or both");
    }
    overrides[name] = name == "rules" ? checked_rules(value) : checked_contacts(value, known_contacts);
  }
  return overrides;
}

std::string spell_seconds(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace millrace
