#include "node/explore/explore_routes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "config/words.h"
#include "connectors/job.h"
#include "connectors/preview.h"
#include "model/text.h"
#include "node/definitions/data_sources.h"
#include "node/explore/option_catalog.h"
#include "node/jobs/job_book.h"
#include "node/operations/owned_job.h"
#include "node/raw_json.h"

namespace millrace {
namespace {

size_t limit_of(const Json& body, size_t fallback, size_t most) {
  const Json limit = body.value("limit", Json(fallback));
  if (limit.is_number_unsigned()) return std::min(limit.get<size_t>(), most);
  throw Failure(Fault::usage, "'limit' must be a whole number", "correct it");
}

/// Null counts as absent.
std::string text_member(const Json& body, const char* name) {
  return body.value(name, Json()).is_null() ? "" : body[name].get<std::string>();
}

size_t choice_of(const Json& body, const char* name, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, text_member(body, name));
  if (found != choices.end()) return static_cast<size_t>(found - choices.begin());
  throw Failure(Fault::usage, fmt::format("'{}' must be {}", name, alternatives(choices)), "choose one");
}

HttpResponse render(const NodeParts& node, const HttpRequest& request) {
  const JobDefinition draft = node.book->draft(request.json());
  return json_response({{"name", draft.name}, {"text", draft.text}, {"document", node.definitions->document(draft)}});
}

HttpResponse test_connection(const NodeParts& node, const HttpRequest& request) {
  const Json body = request.json();
  try {
    const std::string detail = node.definitions->data_sources().trial(text_member(body, "name"), body).test();
    return json_response({{"ok", true}, {"detail", detail}, {"remedy", ""}});
  } catch (const Failure& failure) {
    return json_response({{"ok", false}, {"detail", failure.cause()}, {"remedy", failure.remedy()}});
  }
}

HttpResponse list_objects(const NodeParts& node, const HttpRequest& request) {
  // In the order of ObjectKind.
  constexpr std::array<std::string_view, 4> lists = {"databases", "tables", "columns", "topics"};
  constexpr std::array<std::string_view, 2> sides = {"source", "sink"};
  const Json body = request.json();
  ObjectQuery query{.kind = static_cast<ObjectKind>(choice_of(body, "list", lists)),
                    .database = text_member(body, "database"),
                    .table = text_member(body, "table")};
  const std::string job = text_member(body, "job");
  const size_t limit = limit_of(body, 1000, SIZE_MAX);
  const ServerBlock server =
      node.definitions->server(body.value("block", Json()), sides.at(choice_of(body, "side", sides)),
                               job.empty() ? std::nullopt : std::optional(node.book->get(job).definition));
  if (query.database.empty()) query.database = body["block"].value("/options/keyspace"_json_pointer, "");

  const std::string filter = lower_case(text_member(body, "filter"));
  Json items = Json::array();
  size_t total = 0;
  for (const ListedObject& object : server.list(query)) {
    if (lower_case(object.name).find(filter) == std::string::npos || ++total > limit) continue;
    Json& item = items.emplace_back(Json{{"name", object.name}});
    if (query.kind != ObjectKind::columns) continue;
    item.update(Json{{"type", object.type}, {"nullable", object.nullable}, {"key", object.key}});
  }
  return json_response({{"items", std::move(items)}, {"total", total}});
}

std::string record_json(const PreviewedChange& change) {
  Json about = Json::object();
  for (const auto& [name, text] : {std::pair("position", change.position), std::pair("database", change.table.database),
                                   std::pair("table", change.table.table), std::pair("operation", change.operation)}) {
    if (!text.empty()) about[name] = text;
  }
  std::string source = with_member(json_text(about), "row", change.row);
  // The parser would let a byte-order mark pass, and stop at a zero byte.
  const bool is_json =
      change.record.starts_with('{') && change.record.find('\0') == std::string::npos && Json::accept(change.record);
  if (!change.record.empty())
    source = with_member(source, "record", is_json ? change.record : json_text(change.record));
  std::vector<std::string> mapped;
  mapped.reserve(change.mapped.size());
  for (const MappedChange& each : change.mapped) {
    const Json head = {{"sink", each.sink}, {"table", each.table}, {"operation", each.operation}};
    mapped.push_back(with_member(json_text(head), "row", each.row));
  }
  return with_member(fmt::format(R"({{"source":{},"mapped":[{}]}})", source, fmt::join(mapped, ",")), "error",
                     change.error.empty() ? "" : json_text(change.error));
}

HttpResponse preview_draft(const NodeParts& node, const HttpRequest& request) {
  const Json body = request.json();
  const SampleRequest wanted{.table = text_member(body, "table"), .records = limit_of(body, 10, 100)};
  const Job job(node.definitions->load(node.book->draft(body)));
  std::vector<std::string> records;
  for (const PreviewedChange& change : preview(job, wanted)) records.push_back(record_json(change));
  return {200, "application/json", fmt::format(R"({{"records":[{}]}})", fmt::join(records, ","))};
}

}  // namespace

void add_explore_routes(Router& router, const NodeParts& node) {
  const auto add = [&](const char* method, const char* path,
                       HttpResponse (*answer)(const NodeParts&, const HttpRequest&)) {
    router.add(method, std::string("/api/v1") + path,
               [node, answer](const HttpRequest& request) { return answer(node, request); });
  };
  add("GET", "/options", [](const NodeParts& parts, const HttpRequest&) {
    return json_response(option_catalog(parts.definitions->confinement()));
  });
  add("POST", "/drafts/render", render);
  // Calls that wait for a silent server must leave room for all others.
  constexpr std::ptrdiff_t most_asking = 24;
  router.add("POST", "/api/v1/drafts/objects", with_limit(most_asking, std::bind_front(list_objects, node)));
  router.add("POST", "/api/v1/drafts/preview", with_limit(most_asking, std::bind_front(preview_draft, node)));
  router.add("POST", "/api/v1/connections/test", with_limit(most_asking, std::bind_front(test_connection, node)));
  add("GET", "/connections", [](const NodeParts& parts, const HttpRequest&) {
    return json_response(parts.definitions->data_sources().list());
  });
  add("PUT", "/connections/{name}", [](const NodeParts& parts, const HttpRequest& request) {
    return json_response(parts.definitions->data_sources().save(request.parameter("name"), request.json()));
  });
  add("DELETE", "/connections/{name}", [](const NodeParts& parts, const HttpRequest& request) {
    parts.definitions->data_sources().remove(request.parameter("name"));
    return json_response(Json::object());
  });
}

}  // namespace millrace
