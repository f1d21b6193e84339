#include "node/jobs/hosted_unit.h"
#include "node/jobs/job_book.h"
#include "node/jobs/lineage.h"
#include "node/operations/owned_job.h"
#include "node/operations/request_body.h"
#include "node/operations/routes.h"
#include "operations/checking.h"
#include "operations/positions.h"
#include "operations/skipping.h"
#include "state/state_folder.h"

namespace millrace {
namespace {

constexpr std::ptrdiff_t most_at_work = 12;

HttpResponse check_against(const Job& job, const std::filesystem::path& folder) {
  return json_response(check_job(job, StateFolder::peek(folder, job.file().name)));
}

/// A draft that would change a job is checked against that job's state.
HttpResponse check_draft(const NodeParts& node, const HttpRequest& request) {
  const JobDefinition draft = node.book->draft(request.json());
  const std::optional<JobRecord> stored = node.cluster->job(draft.name);
  const auto here = [&](const HttpRequest&) {
    const Job job(node.definitions->load(draft));
    return stored ? check_against(job, node.host->folder_of(*stored)) : json_response(check_job(job, {}));
  };
  if (!stored) return here(request);
  try {
    return node.cluster->at_owner(draft.name, request, here);
  } catch (const Failure& failure) {
    // The draft may be what mends a job that no node can take.
    if (failure.fault() != Fault::transient) throw;
  }
  return here(request);
}

using Change = std::function<Json(const std::filesystem::path& state_folder)>;

/// The whole job, which `work` is given, takes the position back from the parts. They must not go on meanwhile.
Json with_parts_paused(const NodeParts& node, const JobRecord& job, const Change& work) {
  const bool runs = job.wish == JobWish::run;
  const auto go_on = [&] {
    if (runs && node.book->get(job.name()).wish == JobWish::pause) node.book->ask(job.name(), JobWish::run);
  };
  Json result;
  try {
    if (runs) pause_and_wait(node, job.name());
    result = work(node.host->folder_of(job));
  } catch (const std::exception&) {
    go_on();
    throw;
  }
  go_on();
  return result;
}

HttpResponse while_stopped(const OwnedJob& owned, const Change& work) {
  Json result;
  owned.unit->while_stopped([&] { result = work(owned.folder()); });
  return json_response(result);
}

Lineage lineage_of(const NodeParts& node, const OwnedJob& owned) {
  return {node.cluster->records(), node.file->clustered ? node.definitions : nullptr, owned.record, *owned.job};
}

HttpResponse change_marks(const NodeParts& node, const OwnedJob& owned, const Change& change) {
  const Change work = [&](const auto& folder) {
    Json result = change(folder);
    lineage_of(node, owned).note_choice(StateFolder::peek(folder, owned.record.name()));
    return result;
  };
  if (owned.unit->name().part.empty()) return while_stopped(owned, work);
  return json_response(with_parts_paused(node, owned.record, work));
}

HttpResponse set(const NodeParts& node, const OwnedJob& owned, const HttpRequest& request) {
  const RequestBody body(request.json(), {"sink", "gtid", "file", "pos", "timestamp", "offsets", "from"});
  const std::string sink = body.text("sink").value_or("");
  const std::optional<std::string> from = body.text("from");
  const PositionChoice choice{body.text("gtid"), body.text("file"), body.whole("pos"), body.whole("timestamp"),
                              body.text("offsets")};
  const auto given = {choice.gtids.has_value(), choice.file.has_value(), choice.timestamp.has_value(),
                      choice.offsets.has_value(), from.has_value()};
  if (std::ranges::count(given, true) > 1 || (choice.offset && !choice.file)) {
    throw Failure(Fault::usage, "that is not one position",
                  "give one of gtid, file (with or without pos), timestamp, offsets and from");
  }
  return change_marks(node, owned, [&](const auto& folder) {
    if (!from) return set_state(*owned.job, folder, sink, choice);
    lineage_of(node, owned).recall_replaced_sinks(StateFolder(folder, owned.record.name()).marks());
    return take_state_over(*owned.job, folder, sink, *from);
  });
}

HttpResponse reset(const NodeParts& node, const OwnedJob& owned, const HttpRequest& request) {
  // A sink that was named in the body would otherwise stand for all.
  const RequestBody body(request.json(), {});
  return change_marks(node, owned,
                      [&](const auto& folder) { return reset_state(*owned.job, folder, request.parameter("sink")); });
}

HttpResponse copy_again(const NodeParts& node, const OwnedJob& owned, const HttpRequest& request) {
  const RequestBody body(request.json(), {"sink", "tables"});
  const std::string sink = body.text("sink").value_or("");
  const std::vector<std::string> tables = body.texts("tables");
  HttpResponse response =
      change_marks(node, owned, [&](const auto& folder) { return resnapshot(*owned.job, folder, sink, tables); });
  const std::string& name = owned.record.name();
  if (node.book->get(name).wish == JobWish::finished) node.book->ask(name, JobWish::run);
  return response;
}

/// A spread job stops only while it runs whole, so its one unit has what to skip.
HttpResponse skip_stop(const OwnedJob& owned, const HttpRequest& /*request*/) {
  return while_stopped(owned, [&](const auto& folder) { return Json{{"skipped", skip(*owned.job, folder)}}; });
}

}  // namespace

void add_state_routes(Router& router, const NodeParts& node) {
  const auto add = [&](const char* method, const std::string& path, OwnerHandler work) {
    router.add(method, "/api/v1/jobs/{name}" + path, with_limit(most_at_work, at_owner(node, std::move(work))));
  };
  router.add("POST", "/api/v1/drafts/check", with_limit(most_at_work, std::bind_front(check_draft, node)));
  add("POST", "/check",
      [](const OwnedJob& owned, const HttpRequest&) { return check_against(*owned.job, owned.folder()); });
  add("GET", "/state", [](const OwnedJob& owned, const HttpRequest& request) {
    return json_response(show_state(*owned.job, owned.folder(), request.parameter("entries") == "true"));
  });
  add("PUT", "/state", std::bind_front(set, node));
  add("DELETE", "/state", std::bind_front(reset, node));
  add("POST", "/resnapshot", std::bind_front(copy_again, node));
  add("POST", "/skip", skip_stop);
}

}  // namespace millrace
