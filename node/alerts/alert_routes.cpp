#include "node/alerts/alert_routes.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "node/alerts/transport.h"
#include "node/jobs/job_book.h"

namespace millrace {
namespace {

Json alerts_of(const NodeParts& node, const JobRecord& job, const AlertRules& defaults) {
  const StoredAlerts stored = read_alerts(node.cluster->records(), job, defaults);
  return {{"rules", stored.rules.json()},
          {"contacts", stored.rules.contacts},
          {"defaults", defaults.json()},
          {"firing", stored.alerts.firing_json()},
          {"recent", stored.alerts.recent_json()}};
}

Json set_alerts(const NodeParts& node, const HttpRequest& request, const AlertRules& defaults) {
  const JobRecord job = node.book->get(request.parameter("name"));
  if (!write_overrides(node.cluster->records(), job, checked_overrides(request.json(), defaults.contacts))) {
    throw HttpRefusal(409, "the job has changed meanwhile", "send the request again");
  }
  return alerts_of(node, job, defaults);
}

Json contacts_of(const AlertSettings& settings) {
  Json contacts = Json::array();
  for (const Contact& contact : settings.contacts) {
    contacts.push_back({{"name", contact.name}, {"kind", contact.addresses.empty() ? "webhook" : "email"}});
  }
  return contacts;
}

Json test_contact(const AlertSettings& settings, const std::string& name, const std::string& node) {
  const auto contact = std::ranges::find(settings.contacts, name, &Contact::name);
  if (contact == settings.contacts.end()) {
    throw HttpRefusal(404, "no contact is called " + name, "declare it under alerts.contacts in the node's file");
  }
  const Notice notice{"no job", "test", true, milliseconds_now(), "someone has asked whether alerts get here"};
  try {
    send_notices(*contact, {&notice, 1}, node);
    return {{"ok", true}, {"detail", "the message was taken"}, {"remedy", ""}};
  } catch (const Failure& failure) {
    return {{"ok", false}, {"detail", failure.cause()}, {"remedy", failure.remedy()}};
  }
}

}  // namespace

void add_alert_routes(Router& router, const NodeParts& node, const Alerter& alerter) {
  const AlertSettings* const settings = &alerter.settings();
  router.add("GET", "/api/v1/jobs/{name}/alerts", [=](const HttpRequest& request) {
    return json_response(alerts_of(node, node.book->get(request.parameter("name")), settings->rules));
  });
  router.add("PUT", "/api/v1/jobs/{name}/alerts",
             [=](const HttpRequest& request) { return json_response(set_alerts(node, request, settings->rules)); });
  router.add("GET", "/api/v1/contacts", [=](const HttpRequest&) { return json_response(contacts_of(*settings)); });
  router.add("POST", "/api/v1/contacts/{name}/test", [=](const HttpRequest& request) {
    return json_response(test_contact(*settings, request.parameter("name"), node.file->id));
  });
  const HttpRequest own{.method = "GET", .target = "/api/v1/units/alerts"};
  const HttpHandler here = [&alerter](const HttpRequest&) { return json_response(alerter.firing()); };
  router.add(own.method, own.target, here);
  router.add("GET", "/api/v1/alerts", [=](const HttpRequest&) {
    auto firing = node.cluster->from_owners({}, own, here).get<Json::array_t>();
    std::ranges::sort(firing, std::greater(), [](const Json& alert) { return alert.at("since_at").get<int64_t>(); });
    return json_response(firing);
  });
}

}  // namespace millrace
